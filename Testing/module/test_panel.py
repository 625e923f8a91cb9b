"""Clicking through the panel as a new user would."""

import pytest
import slicer
from PySide6.QtWidgets import QLabel
from scipy.ndimage import binary_dilation

import skeletal_learning as sl
from host.application import CANCEL, click, open_panel
from host.pythonqt import unwrap
from host.views import SliceView
from shapes import motion, polydata, torus
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.polydata import from_polydata


def node(name):
    return slicer.mrmlScene.GetFirstNodeByName(name)


def folder_contents(name):
    hierarchy, children = slicer.mrmlScene.GetSubjectHierarchyNode(), []
    hierarchy.GetItemChildren(hierarchy.GetItemByName(name), children)
    return [hierarchy.GetItemName(each) for each in children if hierarchy.GetItemDataNode(each)]


def test_the_sample_in_two_clicks(ui, user):
    assert not ui.applyButton.enabled
    assert "Choose an input" in ui.applyButton.toolTip
    assert not ui.resultsSection.visible
    click(ui.sampleButton)
    click(ui.applyButton)
    assert user.messages == []
    assert "A good fit" in ui.verdictLabel.text
    roles = ["sheet", "up spokes", "down spokes", "crest spokes", "boundary", "measures"]
    assert folder_contents("Sample skeleton") == [f"Sample {role}" for role in roles]
    assert (
        len(
            {
                node(f"Sample {side} spokes").GetDisplayNode().GetColor()
                for side in ("up", "down", "crest")
            }
        )
        == 3
    )
    assert (
        slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(node("Sample sheet")).GetTitleText()
        == "Thickness (mm)"
    )
    assert node("Sample measures").GetCellText(0, 0) == "Length (mm)"
    assert float(node("Sample measures").GetCellText(0, 1)) == pytest.approx(46, abs=1)


def test_every_kind_of_result_and_the_advanced_settings(ui, shape):
    click(ui.sampleButton)
    click(ui.srepCheckBox)
    assert "Tick" in ui.applyButton.toolTip
    for box in (ui.srepCheckBox, ui.pointsCheckBox, ui.rbfCheckBox):
        click(box)
    ui.linesSpinBox.value, ui.unitsSpinBox.value, ui.deviceChoice.currentIndex = 12, 700, 1
    click(ui.applyButton)
    assert node("Sample crest spokes").GetPolyData().GetNumberOfLines() == 12
    assert node("Sample point spokes").GetPolyData().GetNumberOfLines() == 100
    assert "700 units" in ui.verdictLabel.text
    count = slicer.mrmlScene.GetNumberOfNodes()
    click(ui.applyButton)
    assert slicer.mrmlScene.GetNumberOfNodes() == count

    ui.surfaceSelector.currentIndex = 1
    click(ui.errorToggle)
    assert node("Sample RBF surface").GetDisplayNode().GetActiveScalarName() == "Distance"
    assert slicer.util.arrayFromModelPointData(node("Sample RBF surface"), "Distance").mean() < 0.03
    click(ui.applyButton)
    assert not ui.errorToggle.checked
    click(ui.segmentButton)
    ui.inputSelector.setCurrentNode(node("Sample segmentation"))
    ui.pointsCheckBox.checked = ui.rbfCheckBox.checked = False
    click(ui.applyButton)
    assert from_polydata(node("Sample RBF surface boundary").GetPolyData()).volume == pytest.approx(
        shape.volume, rel=0.02
    )


def test_a_label_and_a_segment_are_chosen(ui, scene, two_labels):
    ui.inputSelector.setCurrentNode(two_labels)
    assert (ui.labelSelector.visible, ui.segmentSelector.visible, ui.labelSelector.count) == (
        True,
        False,
        2,
    )
    ui.labelSelector.currentIndex = 1
    click(ui.applyButton)
    assert from_polydata(node("aseg 53 boundary").GetPolyData()).centre == pytest.approx(
        [40, 0, 0], abs=0.2
    )
    segmentation = scene.add_segmentation(two_labels)
    second = segmentation.GetSegmentation().GetNthSegmentID(1)
    segmentation.GetSegmentation().GetSegment(second).SetName("<b>Bean</b>")
    ui.inputSelector.setCurrentNode(segmentation)
    assert ui.verdictLabel.text == ""
    ui.segmentSelector.setCurrentSegmentID(second)
    click(ui.applyButton)
    assert from_polydata(node("<b>Bean</b> boundary").GetPolyData()).centre == pytest.approx(
        [40, 0, 0], abs=0.2
    )
    assert segmentation.GetDisplayNode().GetSegmentOpacity3D(second) < 0.5
    assert ui.verdictLabel.textFormat == 0


@pytest.mark.usefixtures("opengl")
def test_results_lie_on_the_input_in_a_slice_view(ui, scene, shape):
    model = scene.add_model(polydata(shape), "a")
    scene.put_under(model, motion(3, mirror=True))
    model.GetDisplayNode().SetVisibility2D(True)
    model.GetDisplayNode().SetSliceIntersectionThickness(2)
    view = SliceView(scene, motion(3)[:3, 3], 60)
    outline = view.capture().any(-1)
    ui.inputSelector.setCurrentNode(model)
    click(ui.applyButton)
    for name in ("a", "a sheet", "a up spokes", "a down spokes", "a crest spokes"):
        node(name).SetDisplayVisibility(False)
    boundary = view.capture().any(-1)
    view.close()
    assert outline.sum() > 200
    assert binary_dilation(boundary)[outline].mean() > 0.97
    assert binary_dilation(outline)[boundary].mean() > 0.97


def test_an_empty_segment_and_a_deleted_input(ui, scene, user, tmp_path):
    segmentation = scene.mrml.AddNewNodeByClass("vtkMRMLSegmentationNode", "Organs")
    ui.inputSelector.setCurrentNode(segmentation)
    assert not ui.applyButton.enabled
    segmentation.GetSegmentation().AddEmptySegment("", "Liver")
    click(ui.applyButton)
    assert user.messages == ["'Liver' is empty."]
    click(ui.sampleButton)
    click(ui.applyButton)
    scene.mrml.RemoveNode(node("Sample"))
    assert not ui.applyButton.enabled
    assert "A good fit" in ui.verdictLabel.text
    ui.inputSelector.setCurrentNode(segmentation)
    assert ui.verdictLabel.text == ""
    unwrap(ui.recordSelector).activated.emit(ui.recordSelector.findText("Sample"))
    ui.exportPath.currentPath = str(tmp_path)
    click(ui.exportButton)
    assert sl.load(tmp_path / "Sample.srep.json").quality.verdict == "good"
    scene.mrml.RemoveNode(node("Sample boundary"))
    assert not ui.segmentButton.enabled


def test_a_failed_fit_is_explained_and_leaves_no_stale_result(ui, user):
    click(ui.sampleButton)
    click(ui.applyButton)
    node("Sample").SetAndObservePolyData(polydata(torus(30, 1)))
    ui.refineCheckBox.checked, ui.pointsCheckBox.checked = False, True
    click(ui.applyButton)
    assert "One sheet cannot describe" in user.messages[0]
    assert "No fit" in ui.verdictLabel.text
    assert "skeletal points and an RBF surface" in user.messages[0]
    assert node("Sample sheet") is None
    assert node("Sample points") is not None


def test_export_asks_before_it_replaces_files(ui, user, tmp_path):
    click(ui.sampleButton)
    click(ui.applyButton)
    assert not ui.exportButton.enabled
    ui.exportPath.currentPath = str(tmp_path)
    (tmp_path / "Sample.sheet.vtk").write_text("mine")
    user.answer = CANCEL
    click(ui.exportButton)
    assert "Replace" in user.messages[0]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_saved_scene_reopens_with_its_settings_and_exportable_results(
    widget, ui, scene, two_labels, tmp_path
):
    ui.inputSelector.setCurrentNode(two_labels)
    ui.labelSelector.currentIndex, ui.stepsSpinBox.value, ui.unitsSpinBox.value = 1, 3, 500
    ui.pointsCheckBox.checked = ui.rbfCheckBox.checked = True
    ui.exportPath.currentPath = str(tmp_path / 'é; "out" <1>')
    click(ui.applyButton)
    words, boundary = ui.verdictLabel.text, from_polydata(node("aseg 53 boundary").GetPolyData())
    assert scene.mrml.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.mrml.Clear()
    assert (ui.stepsSpinBox.value, ui.resultsSection.visible, ui.applyButton.enabled) == (
        2,
        False,
        False,
    )
    assert scene.mrml.ReadFromMRB(str(tmp_path / "scene.mrb"))
    for each in (ui, (reopened := open_panel()).panel.ui):
        assert (
            each.stepsSpinBox.value,
            each.labelSelector.currentText,
            each.verdictLabel.text,
        ) == (3, "53", words)
    reopened.cleanup()
    click(ui.exportButton)
    out = tmp_path / 'é; "out" <1>'
    assert (
        ClosestPoints(boundary)
        .distances(sl.load(out / "aseg 53.srep.json").to_space("RAS").tips.reshape(-1, 3))
        .max()
        < 1e-3
    )
    assert sl.load(out / "aseg 53.rbf.npz").value([-40, 0, 0]) > 0
    assert len(sl.load(out / "aseg 53.points.vtk").points) == 100
    assert b"Distance" in (out / "aseg 53.boundary.vtk").read_bytes()
    contents = folder_contents("aseg 53 skeleton")
    scene.mrml.RemoveNode(node("aseg 53 sheet"))
    click(ui.applyButton)
    assert sorted(folder_contents("aseg 53 skeleton")) == sorted(contents)


def test_in_slicersalt_the_fit_is_offered_as_its_native_node(ui, scene, monkeypatch):
    def salts_reader(path, file_type):
        read.append((file_type, sl.load(path)))
        return scene.mrml.AddNewNodeByClass("vtkMRMLModelNode")

    read = []
    click(ui.sampleButton)
    click(ui.applyButton)
    assert not ui.saltButton.visible
    slicer.modules.srep = object()
    monkeypatch.setattr(slicer.util, "loadNodeFromFile", salts_reader)
    click(ui.applyButton)
    click(ui.saltButton)
    assert (read[0][0], read[0][1].grid.lines) == ("SRepFile", 24)
    assert node("Sample s-rep") is not None


def test_paths_are_kept_and_stay_cleared_after_leaving_the_module(widget, ui, srep, tmp_path):
    srep.save(tmp_path / "mine.srep.json")
    ui.referencePath.currentPath = str(tmp_path / "mine.srep.json")
    click(ui.sampleButton)
    click(ui.applyButton)
    for path in (ui.srepWeightsPath, ui.exportPath):
        path.currentPath = str(tmp_path / "mine.npz")
        path.currentPath = ""
    assert not ui.exportButton.enabled
    widget.enter()
    assert ui.referencePath.currentPath == str(tmp_path / "mine.srep.json")
    assert ui.srepWeightsPath.currentPath == ""


def test_the_segment_is_named_once_and_is_kept_while_input_is_collapsed(
    ui, scene, two_labels, tmp_path
):
    segmentation = scene.add_segmentation(two_labels)
    second = segmentation.GetSegmentation().GetNthSegmentID(1)
    ui.inputSelector.setCurrentNode(segmentation)
    ui.segmentSelector.setCurrentSegmentID(second)
    titles = [label.text() for label in unwrap(ui.inputSection).findChildren(QLabel)]
    assert titles.count("Segment:") == 1
    ui.inputSection.collapsed = True
    assert ui.segmentSelector.isHidden()
    assert scene.mrml.WriteToMRB(str(tmp_path / "scene.mrb"))
    scene.mrml.Clear()
    assert scene.mrml.ReadFromMRB(str(tmp_path / "scene.mrb"))
    assert ui.segmentSelector.currentSegmentID() == second


def test_the_host_is_as_strict_as_pythonqt(ui):
    from host.pythonqt import faults

    with pytest.raises(TypeError):
        ui.applyButton.text()
    with pytest.raises(AttributeError):
        ui.applyButton.txet = "Apply"
    with pytest.raises(AttributeError):
        ui.inputSelector.setNodeTypes([])
    assert not ui.applyButton.connect("clikced()", print)
    assert "clikced" in faults.pop()
