"""The Study and Fine-tune sections, which run the engine in a child process."""

import os
import sys

import psutil
import pytest

import skeletal_learning as sl
from host import widgets
from host.application import CANCEL, click, wait_for
from host.pythonqt import unwrap
from shapes import motion, save_unusual_srep, subject, torus, voxelised, write_mesh, write_nifti


@pytest.fixture(autouse=True)
def launcher(tmp_path, monkeypatch):
    """Like the real PythonSlicer, this starts Python as its child."""
    path = tmp_path / "bin" / "PythonSlicer"
    path.parent.mkdir()
    path.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    path.chmod(0o755)
    monkeypatch.setenv("PATH", f"{path.parent}{os.pathsep}{os.environ['PATH']}")
    return path


@pytest.fixture
def study(ui, tmp_path):
    (tmp_path / "shapes").mkdir()
    for i in range(4):
        write_nifti(
            tmp_path / "shapes" / f"s{i}.nii.gz", *voxelised(subject(i).transformed(motion(i)))
        )
    assert "output folder" in ui.studyButton.toolTip
    ui.studyInputPath.currentPath, ui.studyOutputPath.currentPath = (
        str(tmp_path / "shapes"),
        str(tmp_path / "out"),
    )
    ui.studyObjectText.text = "1"
    return tmp_path


def test_the_browse_button_picks_a_folder_or_a_table(ui, tmp_path):
    (tmp_path / "cases.csv").touch()
    for kind, choice in enumerate([tmp_path, tmp_path / "cases.csv"]):
        ui.studyKindChoice.currentIndex = kind
        widgets.dialog.choice = choice
        ui.studyInputPath.browse()
        assert ui.studyInputPath.currentPath == str(choice)


def test_a_study_shows_its_table_worst_first(ui, user, study):
    write_mesh(study / "shapes" / "ring.vtk", torus())
    (study / "shapes" / "broken.vtk").write_text("nothing")
    click(ui.studyButton)
    assert not ui.studyButton.enabled
    wait_for(lambda: ui.studyButton.enabled)
    assert (ui.progressBar.value, ui.jobLabel.text) == (100, "Finished with errors: see the log.")
    assert "error: broken" in ui.log.plainText
    table = unwrap(ui.casesTable)
    assert [table.item(row, 1).text() for row in range(6)] == ["failed", "check", *["good"] * 4]
    assert user.messages == []


def test_the_panel_asks_before_a_study_is_replaced_and_passes_on_its_settings(ui, user, study):
    def run_study():
        click(ui.studyButton)
        wait_for(lambda: ui.studyButton.enabled)
        return sl.load(study / "out")

    ui.linesSpinBox.value, ui.partSpinBox.value, ui.refineCheckBox.checked = 12, 1, False
    first = run_study()
    assert (first.settings.lines, first.settings.refine, first.results[0].case.selection.part) == (
        12,
        False,
        1,
    )
    ui.studyInputPath.currentPath = str(study / "shapes" / "s0.nii.gz")
    user.answer, agreed = CANCEL, user.answer
    assert len(run_study().results) == 4
    assert "3 finished cases" in user.messages[0]
    user.answer = agreed
    assert len(run_study().results) == 1


def test_every_advanced_setting_reaches_a_job(ui, widget, study, monkeypatch):
    started = []
    monkeypatch.setattr(
        widget.panel.runner, "start", lambda arguments, then: started.append(arguments)
    )
    ui.tuneInputPath.currentPath, ui.tuneOutputPath.currentPath = "in", "out"
    ui.partSpinBox.value, ui.deviceChoice.currentIndex = 2, 2
    ui.srepWeightsPath.currentPath = str(study / "mine.npz")
    click(ui.studyButton)
    click(ui.tuneButton)
    for arguments in started:
        assert {"--part=2", "--device=cuda", f"--model={study / 'mine.npz'}"} <= set(arguments)
    assert len(started) == 2


@pytest.mark.parametrize("how", ["cancel", "close the scene"])
def test_stopping_a_job_ends_its_whole_family(ui, scene, user, study, how):
    before = set(psutil.Process().children(recursive=True))
    click(ui.studyButton)
    wait_for(lambda: len(set(psutil.Process().children(recursive=True)) - before) >= 3)
    family = set(psutil.Process().children(recursive=True)) - before
    click(ui.cancelButton) if how == "cancel" else scene.mrml.Clear()
    wait_for(
        lambda: (
            not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in family)
        ),
        10,
    )
    assert "Cancelled" in ui.jobLabel.text
    assert not ui.cancelButton.enabled
    assert not (study / "out" / "report.html").exists()
    assert user.messages == []


def test_a_job_that_cannot_start_or_is_refused_leaves_the_panel_usable(ui, study, launcher):
    ui.studyInputPath.currentPath = str(study / "absent.vtk")
    click(ui.studyButton)
    wait_for(lambda: ui.studyButton.enabled)
    assert "there is no file" in ui.log.plainText
    launcher.write_text("#!/no/such/shell\n")
    click(ui.studyButton)
    wait_for(lambda: ui.studyButton.enabled)
    assert "could not be started" in ui.log.plainText
    assert not ui.casesTable.visible


def test_fine_tuning_chooses_its_weights_for_the_next_fit(ui, user, study):
    for path in sorted((study / "shapes").iterdir()):
        save_unusual_srep(path)
    ui.tuneInputPath.currentPath, ui.tuneOutputPath.currentPath = (
        str(study / "shapes"),
        str(study / "tuned"),
    )
    ui.networkChoice.currentIndex, ui.tuneStepsSpinBox.value = 1, 15
    click(ui.tuneButton)
    wait_for(lambda: ui.tuneButton.enabled)
    assert "The error fell" in ui.jobLabel.text
    assert ui.pointsWeightsPath.currentPath == str(study / "tuned" / "points.npz")
    click(ui.sampleButton)
    click(ui.pointsCheckBox)
    click(ui.applyButton)
    assert user.messages == []
    (study / "tuned" / "points.npz").write_text("damaged")
    click(ui.applyButton)
    assert "damaged" in user.messages[0]
