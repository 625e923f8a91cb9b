"""Reviewing a study, and its statistics."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import slicer
from pandas import read_csv
from PySide6.QtCore import Qt

import skeletal_learning as sl
from bones import bone_mesh, study_of
from examples import blocks
from host.application import CANCEL, MODULE, click, wait_for
from host.pythonqt import unwrap
from people import shape_of
from shapes import polydata, subject, voxelised, write_mesh, write_nifti
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.sample import dent_depths
from SkeletalLearningLib import dependencies
from studies import write_table

node = slicer.util.getNode


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Six label maps in two groups, a mesh, and a file that cannot be read."""
    folder = tmp_path_factory.mktemp("finished")
    names = [write_nifti(folder / f"s{i}.nii.gz", *voxelised(subject(i))).name for i in range(6)]
    names.append(write_mesh(folder / "s6.vtk", subject(6)).name)
    (folder / "broken.vtk").write_text("nothing")
    rows = [[name, "ab"[i % 2], 60 + i * i] for i, name in enumerate([*names, "broken.vtk"])]
    write_table(folder / "cases.csv", ["path", "group", "age at scan"], *rows)
    sl.fit_cohort(folder / "cases.csv", folder / "study", jobs=1)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished / "study", tmp_path / "study")


@pytest.fixture
def opened(ui, folder):
    ui.studyOutputPath.currentPath = str(folder)
    click(ui.openStudyButton)
    return folder


def listed(ui, column=0):
    table = unwrap(ui.casesTable)
    return [table.item(row, column).text() for row in range(table.rowCount())]


def choose(ui, name):
    unwrap(ui.casesTable).selectRow(listed(ui).index(name))


def shown_models():
    models = slicer.util.getNodesByClass("vtkMRMLModelNode")
    return [model.GetName() for model in models if model.GetDisplayVisibility()]


@pytest.mark.usefixtures("opened")
def test_the_cases_sort_and_filter(ui):
    assert listed(ui)[0] == "broken"
    choose(ui, "s3")
    header = unwrap(ui.casesTable).horizontalHeader()
    header.setSortIndicator(3, Qt.SortOrder.AscendingOrder)
    errors = list(map(float, listed(ui, 3)[:-1]))
    assert errors == sorted(errors)
    header.setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    assert listed(ui)[:2] == ["s6", "s5"]
    click(ui.nextButton)
    assert ui.caseLabel.text.startswith("s2:")
    ui.caseFilter.text = "FAILED"
    assert listed(ui) == ["broken"]
    assert not ui.excludeButton.enabled


def test_stepping_shows_one_case_over_its_label_map_and_installs_nothing(
    ui, scene, user, folder, monkeypatch
):
    monkeypatch.setattr(dependencies, "_version", lambda name: None)
    slices = scene.mrml.AddNewNodeByClass("vtkMRMLSliceCompositeNode")
    ui.studyOutputPath.currentPath = str(folder)
    click(ui.openStudyButton)
    click(ui.nextButton)
    assert "Its input is not shown" in ui.caseLabel.text
    assert not ui.acceptButton.enabled
    choose(ui, "s1")
    count = scene.mrml.GetNumberOfNodes()
    choose(ui, "s6")
    assert "s6" in shown_models()
    choose(ui, "s2")
    assert scene.mrml.GetNumberOfNodes() == count
    assert {name.split()[0] for name in shown_models()} == {"s2"}
    assert scene.mrml.GetNodeByID(slices.GetLabelVolumeID()).GetName() == "s2"
    points = slicer.util.arrayFromModelPoints(node("s2 boundary")) * [-1, -1, 1]
    assert ClosestPoints(subject(2)).distances(points).mean() < 0.15
    scene.mrml.Clear()
    assert not ui.reviewFrame.visible
    assert user.messages == []


def test_decisions_are_saved_with_the_study_and_survive_a_rerun(ui, user, finished, opened):
    def rerun():
        study = sl.fit_cohort(finished / "cases.csv", opened, jobs=1)
        click(ui.openStudyButton)
        return {result.case.id: result for result in study.results}

    before = {result.case.id: result for result in sl.load(opened).results}
    for name, button in (
        ("s0", ui.acceptButton),
        ("s1", ui.excludeButton),
        ("s2", ui.reorientButton),
    ):
        choose(ui, name)
        click(button)
    assert ui.pendingLabel.text.startswith("2 decisions")
    ui.formulaText.text = "group"
    user.answer = CANCEL
    click(ui.testButton)
    assert "as it is?" in user.messages[0]
    assert not ui.cancelButton.enabled

    after = rerun()
    assert [after[name].included for name in ("s0", "s1", "s2")] == [True, False, True]
    first_end = after["s2"].native.crest_tips[0]
    assert np.linalg.norm(first_end - before["s2"].native.crest_tips[0]) > 30
    decided = dict(zip(listed(ui), listed(ui, 2)))
    assert [decided[f"s{i}"] for i in range(4)] == ["accept", "exclude", "swap-ends", ""]
    assert ui.pendingLabel.text == ""
    choose(ui, "s1")
    click(ui.undoButton)
    assert ui.pendingLabel.text.startswith("1 decision ")
    assert rerun()["s1"].included
    assert ui.pendingLabel.text == ""


@pytest.mark.parametrize(
    ("content", "words"),
    [({"format_version": 3}, "upgrade"), ({"format_version": 1, "decisions": [{}]}, "damaged")],
)
def test_a_run_refuses_decisions_that_it_cannot_read(finished, folder, content, words):
    (folder / "decisions.json").write_text(json.dumps(content))
    with pytest.raises(sl.InputError, match=words):
        sl.fit_cohort(finished / "cases.csv", folder)


def test_a_study_of_format_version_1_opens(ui, user):
    ui.studyOutputPath.currentPath = str(MODULE.parent / "Testing/stored/version-1/study")
    click(ui.openStudyButton)
    click(ui.nextButton)
    assert f"{listed(ui)[0]} sheet" in shown_models()
    assert (ui.modeSlider.enabled, user.messages) == (False, [])


def test_columns_and_a_term_are_chosen_and_tested_in_the_background(ui, user, opened):
    assert not ui.testButton.enabled
    columns = unwrap(ui.columnsList)
    for row in range(columns.count()):
        columns.item(row).setSelected(True)
    assert ui.formulaText.text == "group + `age at scan`"
    ui.termSelector.currentIndex = 1
    click(ui.testButton)
    click(ui.cancelButton)
    assert not ui.mapFrame.visible
    click(ui.testButton)
    wait_for(lambda: ui.testButton.enabled)
    assert ui.findingLabel.text.startswith("The effect of age at scan in 7 cases"), ui.log.plainText
    assert ui.mapSelector.currentText == "thickness: per unit of age at scan"
    assert (shown_models(), user.messages) == (["Study map"], [])
    ui.missingText.text = sl.load(opened).included[0].case.cell("age at scan")
    click(ui.testButton)
    wait_for(lambda: ui.testButton.enabled)
    assert ui.findingLabel.text.startswith("The effect of age at scan in 6 cases"), ui.log.plainText


@pytest.mark.usefixtures("opened")
def test_the_terms_on_offer_are_the_engines(ui):
    ui.formulaText.text = "group + age + group:age + I(age*age"
    assert ui.termSelector.count == 0
    ui.formulaText.text += ")"
    offered = [unwrap(ui.termSelector).itemText(row) for row in range(ui.termSelector.count)]
    assert offered == ["group:age", "group", "age", "I(age*age)"]


def test_statistics_of_format_version_1_open_and_say_that_their_p_is_the_overall_one(logic):
    maps = logic.open_statistics(MODULE.parent / "Testing/stored/version-1/statistics")
    assert maps.names[:2] == ["thickness: b minus a", "thickness: c minus a"]
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(maps.show(maps.names[1]))
    assert legend.GetTitleText() == "Thickness (mm), overall p <= 0.05"


def test_the_logic_says_why_a_test_cannot_run(logic, user, folder):
    review = logic.open_study(folder)
    with pytest.raises(sl.InputError, match="no column 'weight'"):
        logic.run_statistics(review, "weight")
    review.exclude("s0")
    with pytest.raises(sl.InputError, match="run again"):
        logic.run_statistics(review, "group")
    with pytest.raises(sl.InputError, match="no finished test"):
        logic.open_statistics(folder)


def test_the_sample_study_from_one_click_to_its_map_means_modes_and_plot(ui, scene, user, tmp_path):
    def array(name):
        return slicer.util.arrayFromModelPointData(node("Study map"), name)

    click(ui.sampleStudyButton)
    wait_for(lambda: ui.sampleStudyButton.enabled)
    assert len(listed(ui)) == 40
    assert ui.mapSelector.currentText == "thickness: patient minus control"
    assert array("Significant effect").min() < -0.3
    assert ((array("Significant effect") != 0) == (array("p") <= 0.05)).all()
    saved = read_csv(Path(ui.studyOutputPath.currentPath).with_name("finding") / "vertices.csv")
    assert array("p") == pytest.approx(saved["thickness_p"].to_numpy())
    colours = node("Study map").GetDisplayNode().GetColorNode().GetLookupTable()
    (thinner_red, _, thinner_blue, _), (thicker_red, _, thicker_blue, _) = (
        colours.GetTableValue(end) for end in (0, 254)
    )
    assert (thinner_blue > thinner_red, thicker_red > thicker_blue) == (True, True)
    loose = np.count_nonzero(array("Significant effect"))
    ui.alphaBox.value = 0.01
    assert 0 < np.count_nonzero(array("Significant effect")) < loose
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node("Study map"))
    assert (legend.GetTitleText(), legend.GetVisibility()) == ("Thickness (mm), p <= 0.01", 1)

    click(ui.meansButton)
    assert shown_models() == ["Study mean of control", "Study mean of patient"]
    control, patient = (from_polydata(node(name).GetPolyData()).volume for name in shown_models())
    assert patient < control
    assert not legend.GetVisibility()

    study = sl.load(ui.studyOutputPath.currentPath)
    ui.modeSelector.currentIndex = 1
    ui.modeSlider.value = 2
    expected = study.modes.shape(2, 2).to_space("RAS").boundary.vertices
    assert slicer.util.arrayFromModelPoints(node("Study modes")) == pytest.approx(
        expected, abs=1e-3
    )
    for mode, position in ((0, 0), (1, 2)):
        ui.modeSelector.currentIndex = mode
        assert ui.modeSlider.value == position

    click(ui.plotButton)
    (chart,) = user.charts
    series = [chart.GetNthPlotSeriesNode(index) for index in range(2)]
    assert [own.GetName() for own in series] == ["control", "patient"]
    scores = [slicer.util.arrayFromTableColumn(own.GetTableNode(), "Mode 2 (mm)") for own in series]
    assert np.sort(np.concatenate(scores)) == pytest.approx(np.sort(study.modes.scores[:, 1]))
    click(ui.mapButton)
    assert scene.mrml.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.mrml.Clear()
    assert not ui.statisticsFrame.visible
    assert scene.mrml.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert node("Study map").GetDisplayNode().GetColorNode().GetNumberOfColors() == 255
    assert (shown_models(), user.messages) == (["Study map"], [])


def test_the_console_example_of_a_study_runs(user, finished, tmp_path, monkeypatch):
    shutil.copytree(finished / "study", tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    exec(
        blocks("slicer.md", "python")[1].replace('"cases.csv"', repr(str(finished / "cases.csv"))),
        {},
    )
    assert len(sl.load("study").data.ids) == 6
    assert (len(user.charts), shown_models()) == (1, ["Study modes"])


def test_a_study_of_two_structures_in_segmentation_files(ui, scene, logic, user, tmp_path):
    rows = []
    for index in range(6):
        label_map = scene.add_label_map(write_nifti(tmp_path / "a.nii", *voxelised(subject(index))))
        segmentation = scene.add_segmentation(label_map)
        segmentation.GetSegmentation().GetNthSegment(0).SetName("Slab")
        storage = segmentation.CreateDefaultStorageNode()
        storage.SetFileName(str(tmp_path / f"s{index}.seg.nrrd"))
        assert storage.WriteData(segmentation)
        for structure in ("one", "two"):
            rows.append([f"s{index}.seg.nrrd", f"s{index}", "Slab", structure, "abc"[index % 3]])
    table = write_table(
        tmp_path / "cases.csv", ["path", "id", "segment", "structure", "group"], *rows
    )
    study = sl.fit_cohort(table, tmp_path / "study", jobs=1)
    sl.save_statistics(tmp_path / "finding", sl.analyse(study, "group", permutations=19))
    maps = logic.open_statistics(tmp_path / "finding", "two")
    assert maps.names[:3] == [f"thickness: {b} minus {a}" for a, b in ("ab", "ac", "bc")]
    saved = read_csv(tmp_path / "finding/vertices.csv").query("structure == 'two'")
    ranges = set()
    for number, name in enumerate(maps.names[:3], 1):
        model = maps.show(name)
        ranges.add(model.GetDisplayNode().GetScalarRange())
        p = slicer.util.arrayFromModelPointData(model, "p")
        assert p == pytest.approx(saved[f"thickness_p_{number}"].to_numpy())
    assert len(ranges) == 1

    ui.studyOutputPath.currentPath = str(tmp_path / "study")
    click(ui.openStudyButton)
    assert ui.structureSelector.count == 2
    choose(ui, "two s1")
    assert node("s1").IsA("vtkMRMLSegmentationNode")
    click(ui.excludeButton)
    study = sl.fit_cohort(table, tmp_path / "study", jobs=1)
    assert ["s1" in study[name].data.ids for name in ("one", "two")] == [True, False]
    assert user.messages == []


def test_a_study_of_surfaces_is_reviewed_and_mapped(ui, user, logic, tmp_path):
    study = study_of(tmp_path, map(bone_mesh, range(6)), group="ababab")
    ui.studyOutputPath.currentPath = str(study.folder)
    click(ui.openStudyButton)
    choose(ui, "b2")
    points = slicer.util.arrayFromModelPoints(node("b2 boundary")) * [-1, -1, 1]
    assert ClosestPoints(bone_mesh(2)).distances(points).mean() < 0.05
    assert node("b2 boundary").GetDisplayNode().GetActiveScalarName() == "Thickness"
    analysis = sl.analyse(study, "group", permutations=19)
    sl.save_statistics(tmp_path / "found", analysis)
    shown = logic.open_statistics(tmp_path / "found").show("thickness", alpha=1)
    assert shown.GetPolyData().GetNumberOfPoints() == len(study.mean)
    assert len(logic.show_group_means(study, "group")) == 2
    assert user.messages == []


def test_further_questions_norms_and_one_person(ui, user, people, tmp_path, monkeypatch):
    pages = []
    monkeypatch.setattr("webbrowser.open", pages.append)
    ui.studyOutputPath.currentPath = str(shutil.copytree(people.folder, tmp_path / "study"))
    click(ui.openStudyButton)
    ui.questionsSection.collapsed = ui.normsSection.collapsed = ui.personSection.collapsed = False
    ui.formulaText.text = "group"
    ui.asymmetryCheckBox.checked = True
    ui.correctionChoice.currentIndex = 1
    ui.powerSpinBox.value = 50
    ui.classifySelector.currentText, ui.validateSelector.currentText = "group", "site"
    click(ui.testButton)
    wait_for(lambda: ui.testButton.enabled)
    assert ui.mapSelector.currentText == "thickness asymmetry: patient minus control"
    for words in ("of group in 34 pairs", "Plan on", "In site c, 3 against 8"):
        assert words in ui.findingLabel.text
    click(ui.reportButton)
    assert "correction%3Dtfce" in pages[0]

    ui.whereText.text, ui.controlsText.text, ui.allowForText.text = (
        "side=left",
        "group=control",
        "age",
    )
    click(ui.normsButton)
    wait_for(lambda: ui.normsButton.enabled)
    assert list(sl.load(ui.normsPath.currentPath).references) == ["left"]

    in_ras = shape_of(101, "left", is_patient=True).transformed(np.diag([-1, -1, 1, 1]))
    model = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLModelNode", "a patient")
    model.SetAndObservePolyData(polydata(in_ras))
    ui.inputSelector.setCurrentNode(model)
    ui.personText.text = "age=60, side=left"
    click(ui.assessButton)
    wait_for(lambda: ui.assessButton.enabled)
    assert ui.assessmentLabel.text.startswith("A patient: the centile of volume is")
    ui.zMapSelector.currentText = "displacement, where p <= 0.05"
    points = slicer.util.arrayFromModelPoints(node("Study person"))
    z = slicer.util.arrayFromModelPointData(node("Study person"), "z")
    assert np.linalg.norm(points[z < 0].mean(0) - in_ras.vertices[dent_depths().argmax()]) < 2
    click(ui.pageButton)
    assert pages[1].endswith(".html")
    assert user.messages == []
