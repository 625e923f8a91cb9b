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


def test_opening_the_panel_imports_no_torch():
    code = (
        "import sys, tempfile; from host import application, scene; kept = scene.Scene(tempfile.gettempdir()); "
        "application.install(); widget = application.open_panel(); application.click(widget.panel.ui.sampleButton); "
        "widget.cleanup(); assert not {'torch', 'threadpoolctl', 'nibabel', 'psutil', 'filelock'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", code],
        check=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )


def test_slicersalt_gets_torch_from_pip_after_asking_with_numpy_and_vtk_pinned(pip, ui, user):
    click(ui.sampleButton)
    assert (pip.calls, user.messages) == ([], [])
    before = os.environ.get("PIP_CONSTRAINT")
    click(ui.applyButton)
    assert len(user.messages) == 1
    assert "threadpoolctl, torch" in user.messages[0]
    assert pip.calls == [["threadpoolctl>=3.1", "torch>=2.2"]]
    assert f"numpy=={np.__version__}\n" in pip.pins
    assert "vtk==" in pip.pins
    assert os.environ.get("PIP_CONSTRAINT") == before
    assert "A good fit" in ui.verdictLabel.text


def test_the_pytorch_extension_is_used_where_it_exists(pip, ui, monkeypatch):
    def install_torch(askConfirmation, torchVersionRequirement):
        pip.install([f"torch{torchVersionRequirement}"])

    extension = SimpleNamespace(
        PyTorchUtilsLogic=lambda: SimpleNamespace(installTorch=install_torch),
        __spec__=ModuleSpec("", None),
    )
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    click(ui.sampleButton)
    click(ui.applyButton)
    assert pip.calls == [["torch>=2.2"], ["threadpoolctl>=3.1"]]


def test_an_rbf_surface_does_not_ask_for_torch(pip, ui):
    for button in (ui.sampleButton, ui.srepCheckBox, ui.rbfCheckBox, ui.applyButton):
        click(button)
    assert pip.calls == [["threadpoolctl>=3.1"]]


def test_a_refusal_or_a_failure_leaves_a_usable_panel(pip, ui, user):
    def offline(requirements):
        raise subprocess.CalledProcessError(1, "pip")

    click(ui.sampleButton)
    user.answer, agreed, working = CANCEL, user.answer, pip.install
    click(ui.applyButton)
    assert "Nothing was installed" in user.messages[-1]
    assert pip.calls == []
    user.answer, pip.install = agreed, offline
    click(ui.applyButton)
    assert "could not be installed" in user.messages[-1]
    pip.install = working
    click(ui.applyButton)
    assert "A good fit" in ui.verdictLabel.text
