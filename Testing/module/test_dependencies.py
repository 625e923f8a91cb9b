"""Packages are installed on first use, with consent. pip itself is replaced here, so nothing is downloaded."""

import os
import subprocess
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pytest
import slicer

from host.application import CANCEL, click
from SkeletalLearningLib import dependencies


@pytest.fixture
def pip(user, monkeypatch):
    """A Slicer without torch and threadpoolctl."""
    pip = SimpleNamespace(absent={"torch", "threadpoolctl"}, calls=[], pins="")

    def install(requirements):
        pip.calls.append(requirements)
        pip.pins = Path(
            url2pathname(urlparse(os.environ["PIP_CONSTRAINT"].split()[-1]).path)
        ).read_text()
        pip.absent -= {each.partition(">")[0] for each in requirements}

    pip.install = install
    monkeypatch.setattr(
        dependencies,
        "_version",
        lambda name, real=dependencies._version: None if name in pip.absent else real(name),
    )
    monkeypatch.setattr(
        slicer.util, "pip_install", lambda requirements: pip.install(requirements.split())
    )
    return pip


FITS_AND_REVIEW = """
import sys, tempfile
sys.modules.update(dict.fromkeys(
    "filelock jinja2 matplotlib nibabel nrrd openpyxl pandas psutil threadpoolctl".split()
))
from host import application, pythonqt, scene, widgets
folder = tempfile.TemporaryDirectory()
kept = scene.Scene(folder.name)
application.install(kept)
widget = application.open_panel()
ui = widget.panel.ui
ui.pointsCheckBox.checked = ui.rbfCheckBox.checked = ui.thicknessCheckBox.checked = True
ui.unitsSpinBox.value = 200
ui.exportPath.currentPath = folder.name
ui.studyOutputPath.currentPath = str(application.MODULE.parent / "Testing/stored/version-1/study")
for button in (ui.sampleButton, ui.applyButton, ui.exportButton, ui.openStudyButton, ui.nextButton):
    application.click(button)
assert ui.verdictLabel.text.count("\\n") == 3
assert "torch" not in sys.modules
widget.cleanup()
widgets.release()
assert not application.user.messages + pythonqt.faults, application.user.messages + pythonqt.faults
"""


def test_every_fit_and_an_open_study_import_only_what_slicer_bundles():
    subprocess.run(
        [sys.executable, "-c", FITS_AND_REVIEW],
        check=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )


@pytest.fixture
def started(widget, ui, monkeypatch):
    """The jobs that got as far as starting, of a panel that is ready to fine-tune."""
    from SkeletalLearningLib.process import Job

    def start(job):
        job.running = False
        jobs.append(job)

    jobs = []
    monkeypatch.setattr(Job, "start", start)
    ui.tuneInputPath.currentPath = "in"
    ui.tuneOutputPath.currentPath = "out"
    return jobs


def test_fitting_and_exporting_install_nothing(pip, ui, user, tmp_path):
    pip.absent |= set(dependencies.STATISTICS)
    ui.exportPath.currentPath = str(tmp_path)
    for button in (ui.sampleButton, ui.applyButton, ui.exportButton):
        click(button)
    assert "A good fit" in ui.verdictLabel.text
    assert (pip.calls, user.messages) == ([], [])


@pytest.mark.parametrize(
    ("command", "further"),
    [
        ("cohort a --device=auto", set()),
        ("thickness a", set()),
        ("demo", set()),
        ("demo --study", {"matplotlib", "pandas"}),
        ("stats a", {"matplotlib", "pandas"}),
        ("cohort a --device=mps", {"torch"}),
        ("fit a --device cuda:1", {"torch"}),
        ("train", {"torch"}),
    ],
)
def test_each_command_asks_only_for_what_it_needs(command, further):
    assert set(dependencies.for_command(command.split())) == {*dependencies.FILES, *further}


def test_slicersalt_gets_torch_from_pip_after_asking_with_numpy_and_vtk_pinned(
    pip, ui, user, started
):
    before = os.environ.get("PIP_CONSTRAINT")
    click(ui.tuneButton)
    assert len(user.messages) == len(started) == 1
    assert "threadpoolctl, torch" in user.messages[0]
    assert pip.calls == [["threadpoolctl>=3.1", "torch>=2.2"]]
    assert f"numpy=={np.__version__}\n" in pip.pins
    assert "vtk==" in pip.pins
    assert os.environ.get("PIP_CONSTRAINT") == before


@pytest.mark.usefixtures("started")
def test_the_pytorch_extension_is_used_where_it_exists(pip, ui, monkeypatch):
    def install_torch(askConfirmation, torchVersionRequirement):
        pip.install([f"torch{torchVersionRequirement}"])

    extension = SimpleNamespace(
        PyTorchUtilsLogic=lambda: SimpleNamespace(installTorch=install_torch),
        __spec__=ModuleSpec("", None),
    )
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    click(ui.tuneButton)
    assert pip.calls == [["torch>=2.2"], ["threadpoolctl>=3.1"]]


def test_a_second_click_during_an_install_starts_no_second_pip(pip, ui, user, started):
    def install_while_clicked(requirements, install=pip.install):
        click(ui.tuneButton)
        install(requirements)

    pip.install = install_while_clicked
    click(ui.tuneButton)
    assert len(pip.calls) == len(started) == 1
    assert "being installed" in user.messages[-1]


def test_under_testing_an_install_is_not_declined(pip, monkeypatch):
    monkeypatch.setattr(slicer.app, "testingEnabled", lambda: True)
    dependencies.ensure(dependencies.FILES)
    assert pip.calls == [["threadpoolctl>=3.1"]]


@pytest.mark.parametrize(("numpy", "installs"), [("2.0.2", 0), ("1.26.4", 1)])
def test_an_intel_mac_with_numpy_2_is_told_why_it_cannot_fine_tune(
    pip, ui, user, started, monkeypatch, numpy, installs
):
    version = dependencies._version
    monkeypatch.setattr(
        dependencies, "_version", lambda name: numpy if name == "numpy" else version(name)
    )
    monkeypatch.setattr(
        dependencies, "platform", SimpleNamespace(system=lambda: "Darwin", machine=lambda: "x86_64")
    )
    click(ui.tuneButton)
    assert len(pip.calls) == len(started) == installs
    assert ("Intel Macs" in user.messages[0]) == (not installs)


def test_a_refusal_or_a_failure_leaves_a_usable_panel(pip, ui, user, started):
    def offline(requirements):
        raise subprocess.CalledProcessError(1, "pip")

    user.answer, agreed, working = CANCEL, user.answer, pip.install
    click(ui.tuneButton)
    assert "Nothing was installed" in user.messages[-1]
    assert pip.calls == []
    user.answer, pip.install = agreed, offline
    click(ui.tuneButton)
    assert "could not be installed" in user.messages[-1]
    pip.install = working
    click(ui.tuneButton)
    assert len(started) == 1
