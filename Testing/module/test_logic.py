import nibabel
import numpy as np
import pytest
import slicer
import vtk

import skeletal_learning as sl
from host.views import ThreeDView
from shapes import gap, motion, moved, polydata, voxelised, write_nifti
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.results import KINDS, write_result
from skeletal_learning.surface.loading import load_surface
from SkeletalLearningLib.source import Source

RAS = np.diag([-1.0, -1, 1, 1])


def distance(points, mesh):
    points = np.reshape(points, (-1, 3))
    return norm(ClosestPoints(mesh)(points)[0] - points).mean()


def test_a_model_gives_model_nodes_on_it(scene, logic, shape):
    model = scene.add_model(polydata(shape), "Left")
    nodes = logic.fit_srep(model).nodes
    assert [node.GetName() for node in nodes.values()] == [f"Left {role}" for role in nodes]
    assert all(node.IsA("vtkMRMLModelNode") for role, node in nodes.items() if role != "measures")
    assert distance(slicer.util.arrayFromModelPoints(nodes["boundary"]), shape) < 0.05
    assert nodes["sheet"].GetDisplayNode().GetActiveScalarName() == "Thickness"
    assert model.GetDisplayNode().GetOpacity() < 0.5


@pytest.mark.parametrize("kind", ["model", "segment", "label"])
def test_results_follow_a_mirroring_parent_transform(scene, logic, shape, tmp_path, kind):
    node = scene.add_label_map(write_nifti(tmp_path / "a.nii", *voxelised(shape.transformed(RAS))))
    node = {
        "model": lambda: scene.add_model(polydata(shape), "a"),
        "segment": lambda: scene.add_segmentation(node),
    }.get(kind, lambda: node)()
    scene.put_under(node, motion(2, mirror=True))
    shown = logic.fit_srep(node)
    assert shown.result.volume == pytest.approx(shape.volume, rel=0.04)
    assert shown.nodes["boundary"].GetParentTransformNode() is node.GetParentTransformNode()
    assert (
        distance(
            moved(
                slicer.util.arrayFromModelPoints(shown.nodes["boundary"]), motion(2, mirror=True)
            ),
            shape.transformed(motion(2, mirror=True)),
        )
        < 0.15
    )


def test_a_saved_result_loads_back_onto_its_node(scene, logic, shape, tmp_path):
    placed = shape.transformed(motion(4))
    srep = logic.fit_srep(scene.add_model(polydata(placed), "a")).result
    write_result(srep, KINDS["srep"].files(tmp_path, "a", {}))
    assert distance(sl.load(tmp_path / "a.srep.json").to_space("RAS").tips, placed) < 0.03
    assert (
        distance(
            slicer.util.arrayFromModelPoints(
                scene.models.AddModel(str(tmp_path / "a.boundary.vtk"))
            ),
            placed,
        )
        < 0.05
    )


@pytest.mark.parametrize(("qform", "sform"), [(0, 2), (1, 0), (1, 1), (1, 2), (2, 4), (0, 0)])
def test_a_label_file_gives_the_surface_that_slicer_shows(scene, shape, tmp_path, qform, sform):
    mask, matrix = voxelised(shape, motion(1, mirror=True)[:3, :3] * [0.8, 1, 1.4])
    image = nibabel.Nifti1Image(mask.astype(np.uint8), None)
    image.set_qform(motion(3) @ matrix, qform)
    image.set_sform(matrix, sform)
    nibabel.save(image, tmp_path / "a.nii")
    segmentation, shown = (
        scene.add_segmentation(scene.add_label_map(tmp_path / "a.nii")),
        vtk.vtkPolyData(),
    )
    scene.segmentations.GetSegmentClosedSurfaceRepresentation(
        segmentation, segmentation.GetSegmentation().GetNthSegmentID(0), shown, True
    )
    theirs = from_polydata(shown)
    assert distance(from_polydata(Source.of(segmentation).surface()).vertices, theirs) < 1e-3
    ours = load_surface(tmp_path / "a.nii").mesh
    assert len(ours.vertices) == len(theirs.vertices)
    assert distance(moved(ours.vertices, RAS), theirs) < 1e-3


def test_a_second_fit_updates_its_own_nodes_only(scene, logic, shape):
    model, namesake = (
        scene.add_model(polydata(shape), "a"),
        scene.add_model(polydata(shape), "a sheet"),
    )
    first = logic.fit_srep(model).nodes
    count = scene.mrml.GetNumberOfNodes()
    second = logic.fit_srep(model, lines=12).nodes
    assert second == first
    assert scene.mrml.GetNumberOfNodes() == count
    assert second["crest spokes"].GetPolyData().GetNumberOfLines() == 12
    assert gap(slicer.util.arrayFromModelPoints(namesake), shape.vertices) == 0


@pytest.mark.parametrize("knows_its_scan", [False, True])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_node_and_its_file_agree_on_whether_the_border_cuts_it(
    scene, logic, shape, tmp_path, is_cut, knows_its_scan
):
    mask, matrix = voxelised(shape)
    path = write_nifti(tmp_path / "a.nii", mask[: 3 * len(mask) // 4] if is_cut else mask, matrix)
    label_map = scene.add_label_map(path)
    segmentation = scene.add_segmentation(label_map)
    if knows_its_scan:
        segmentation.SetReferenceImageGeometryParameterFromVolumeNode(label_map)
    storage = segmentation.CreateDefaultStorageNode()
    storage.SetFileName(str(tmp_path / "a.seg.nrrd"))
    assert storage.WriteData(segmentation)
    fits = [logic.fit_srep(node).result for node in (label_map, segmentation)]
    for srep in [*fits, sl.fit_srep(path), sl.fit_srep(tmp_path / "a.seg.nrrd")]:
        assert [finding.code for finding in srep.findings] == (["input.border"] if is_cut else [])


def test_several_segments_or_labels_are_joined(scene, logic, shape, tmp_path):
    mask, matrix = voxelised(shape)
    halves = 1 + (np.arange(len(mask)) > len(mask) / 2)[:, None, None]
    label_map = scene.add_label_map(
        write_nifti(tmp_path / "a.nii", (mask * halves).astype("u1"), matrix)
    )
    segmentation = scene.add_segmentation(label_map)
    ids = list(segmentation.GetSegmentation().GetSegmentIDs())
    for shown in (
        logic.fit_srep(segmentation, segment=ids),
        logic.fit_srep(label_map, label=[1, 2]),
    ):
        assert shown.result.volume == pytest.approx(shape.volume, rel=0.04)
        assert len(shown.record.source.key.split(" + ")) == 2


def test_export_replaces_only_the_same_objects_files(scene, logic, shape, tmp_path):
    first, second = (logic.fit_srep(scene.add_model(polydata(shape), "a")).record for _ in range(2))
    assert logic.export(first, tmp_path) == logic.export(first, tmp_path)
    with pytest.raises(FileExistsError):
        logic.export(second, tmp_path)
    assert all(path.exists() for path in logic.export(second, tmp_path, overwrite=True))


def test_empty_inputs_are_named(scene, logic):
    segmentation = scene.mrml.AddNewNodeByClass("vtkMRMLSegmentationNode", "Organs")
    for name in ("Liver", "Spleen"):
        segmentation.GetSegmentation().AddEmptySegment("", name)
    with pytest.raises(sl.InputError, match="'Nothing' is empty"):
        logic.fit_srep(scene.mrml.AddNewNodeByClass("vtkMRMLModelNode", "Nothing"))
    with pytest.raises(sl.InputError, match="'Liver', 'Spleen'"):
        logic.fit_srep(segmentation)
    with pytest.raises(sl.InputError, match="'Spleen' is empty"):
        logic.fit_srep(segmentation, "Spleen")


@pytest.mark.usefixtures("opengl")
def test_slicers_3d_view_shows_the_sheet_and_each_kind_of_spoke(scene, logic, shape):
    view = ThreeDView(scene)
    nodes = logic.fit_srep(scene.add_model(polydata(shape), "a")).nodes
    view.look_from((0.8, -0.45, 0.75), (0, 0, 1), zoom=1.5)
    before = view.capture()
    for role in ("up spokes", "down spokes", "crest spokes", "sheet"):
        nodes[role].SetDisplayVisibility(False)
        after = view.capture()
        assert (before != after).any(-1).sum() > 100, role
        before = after
    view.close()
