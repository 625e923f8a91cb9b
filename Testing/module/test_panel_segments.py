"""All segments at once, the live update, and transforms."""

import numpy as np
import pytest
import slicer
import vtk

import skeletal_learning as sl
from host.application import application, click, wait_for
from host.pythonqt import unwrap
from shapes import ellipsoid, motion, polydata, torus
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.polydata import from_polydata
from SkeletalLearningLib.placement import between

node = slicer.util.getNode


def legends():
    models = slicer.util.getNodesByClass("vtkMRMLModelNode")
    nodes = filter(None, map(slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode, models))
    return [legend.GetTitleText() for legend in nodes if legend.GetVisibility()]


def in_world(model):
    return from_polydata(between(model.GetPolyData(), model.GetParentTransformNode(), None))


def column(table, title):
    index = table.GetColumnIndex(title)
    return [table.GetCellText(row, index) for row in range(table.GetNumberOfRows())]


def idle():
    from PySide6.QtCore import QDeadlineTimer

    from SkeletalLearningLib.live import PAUSE_MS

    wait_for(QDeadlineTimer(3 * PAUSE_MS).hasExpired)


@pytest.fixture
def organs(scene, ui, two_labels):
    segmentation = scene.add_segmentation(two_labels)
    for index, name in enumerate(["Slab", "Bean"]):
        segmentation.GetSegmentation().GetNthSegment(index).SetName(name)
    ui.inputSelector.setCurrentNode(segmentation)
    return segmentation


def test_all_segments_go_into_one_table_under_one_legend(ui, user, organs):
    organs.GetSegmentation().AddEmptySegment("", "Liver")
    for button in (ui.allCheckBox, ui.thicknessCheckBox, ui.applyButton):
        click(button)
    wait_for(lambda: ui.applyButton.text == "Apply")
    table = node("Segmentation measures")
    assert column(table, "Segment") == ["Slab", "Bean", "Liver"]
    assert column(table, "Verdict") == ["good", "good", "failed"]
    assert column(table, "Remarks")[2] == "'Liver' is empty"
    lengths = column(table, "Length (mm)")[:2]
    assert list(map(float, lengths)) == pytest.approx([46, 16], abs=1.5)
    assert max(map(len, lengths)) <= len("46.1")
    assert 5 < float(column(table, "Local thickness, mean (mm)")[1]) < 8.5
    assert unwrap(ui.measuresView).rowCount() == 3
    assert legends() == ["Thickness (mm)"]
    coloured = [
        node(f"{name} {role}") for name in ("Slab", "Bean") for role in ("sheet", "thickness map")
    ]
    assert len({model.GetDisplayNode().GetScalarRange() for model in coloured}) == 1
    slicer.mrmlScene.RemoveNode(coloured[0])
    assert legends() == ["Thickness (mm)"]
    assert user.messages == []


@pytest.mark.parametrize("how", ["cancel", "close the scene", "delete the input"])
def test_fitting_all_segments_can_be_stopped(ui, scene, user, organs, how):
    click(ui.allCheckBox)
    click(ui.applyButton)
    assert ui.applyButton.text == "Cancel"
    {
        "cancel": lambda: click(ui.applyButton),
        "close the scene": scene.mrml.Clear,
        "delete the input": lambda: scene.mrml.RemoveNode(organs),
    }[how]()
    idle()
    assert (ui.applyButton.text, user.messages) == ("Apply", [])
    assert scene.mrml.GetFirstNodeByName("Bean sheet") is None


def test_thickness_is_mapped_on_a_shape_that_has_no_srep(ui, scene, tmp_path):
    ui.inputSelector.setCurrentNode(scene.add_model(polydata(torus(12, 3)), "Ring"))
    for button in (ui.srepCheckBox, ui.thicknessCheckBox, ui.applyButton):
        click(button)
    values = slicer.util.arrayFromModelPointData(node("Ring thickness map"), "Thickness")
    assert values.mean() == pytest.approx(6, rel=0.05)
    ui.exportPath.currentPath = str(tmp_path)
    click(ui.exportButton)
    assert sl.load(tmp_path / "Ring.thickness.vtk").values == pytest.approx(values)


def erase(segmentation, share):
    """Clear a share of the first segment's voxels, in the way that the Segment Editor does."""
    key = segmentation.GetSegmentation().GetNthSegmentID(0)
    image = slicer.vtkOrientedImageData()
    segmentation.GetBinaryLabelmapRepresentation(key, image)
    voxels = vtk.util.numpy_support.vtk_to_numpy(image.GetPointData().GetScalars())
    voxels = voxels.reshape(image.GetDimensions()[::-1])
    xs = np.nonzero(voxels)[2]
    voxels[..., : int(np.quantile(xs, share)) + 1] = 0
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    assert logic.SetBinaryLabelmapToSegment(image, segmentation, key, logic.MODE_REPLACE)


def test_the_srep_follows_edits_once_ticked_and_never_piles_up(
    widget, ui, scene, user, organs, monkeypatch
):
    fits = []
    fit = widget.logic.fit
    monkeypatch.setattr(
        widget.logic, "fit", lambda *args, **options: fits.append(fit(*args, **options))
    )
    erase(organs, 0.01)
    idle()
    assert fits == []
    click(ui.liveToggle)
    widget.enter()
    before = in_world(node("Slab boundary")).volume
    for _ in range(4):
        erase(organs, 0.05)
        application.processEvents()
    idle()
    assert len(fits) == 2
    assert 0.6 < in_world(node("Slab boundary")).volume / before < 0.9
    scene.segmentations.ClearSegment(organs, organs.GetSegmentation().GetNthSegmentID(0))
    idle()
    assert "'Slab' is empty" in ui.verdictLabel.text
    assert scene.mrml.GetFirstNodeByName("Slab sheet") is None
    assert user.messages == []


@pytest.mark.parametrize("how", ["untick", "close the scene"])
def test_the_live_update_stops_with_an_edit_still_due(ui, scene, how):
    model = scene.add_model(polydata(ellipsoid((8, 6, 4))), "a")
    ui.inputSelector.setCurrentNode(model)
    click(ui.liveToggle)
    boundary = node("a boundary")
    model.SetAndObservePolyData(polydata(ellipsoid((12, 6, 4))))
    wait_for(lambda: in_world(boundary).volume > 1100, 20)
    last = boundary.GetPolyData()
    model.SetAndObservePolyData(polydata(ellipsoid((16, 6, 4))))
    click(ui.liveToggle) if how == "untick" else scene.mrml.Clear()
    idle()
    assert boundary.GetPolyData() is last
    assert not ui.liveToggle.checked


def test_results_follow_their_inputs_transform_and_are_exported_there(
    scene, logic, shape, tmp_path
):
    def assert_on_the_input():
        closest = ClosestPoints(in_world(model))
        assert closest.distances(in_world(boundary).vertices[::20]).mean() < 0.05
        logic.export(boundary, tmp_path)
        tips = sl.load(tmp_path / "a.srep.json").to_space("RAS").tips
        assert closest.distances(tips.reshape(-1, 3)).mean() < 0.05

    model = scene.add_model(polydata(shape), "a")
    transform = scene.put_under(model, motion(1))
    boundary = logic.fit_srep(model).nodes["boundary"]
    transform.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(motion(2)))
    assert_on_the_input()
    model.SetAndObserveTransformNodeID(None)
    assert_on_the_input()
    scene.put_under(model, motion(3))
    assert_on_the_input()
    model.HardenTransform()
    assert_on_the_input()
    scene.put_under(model, np.diag([2.0, 1, 1, 1]))
    with pytest.raises(sl.InputError, match="stretched"):
        logic.export(boundary, tmp_path)
