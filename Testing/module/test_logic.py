import nibabel
import numpy as np
import pytest
import slicer

import skeletal_learning as sl
from host.views import ThreeDView
from shapes import gap, motion, moved, polydata, voxelised, write_nifti
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.srep.outputs import write_outputs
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
    assert (
        distance(
            slicer.util.arrayFromModelPoints(shown.nodes["boundary"]),
            shape.transformed(motion(2, mirror=True)),
        )
        < 0.15
    )


def test_a_saved_result_loads_back_onto_its_node(scene, logic, shape, tmp_path):
    placed = shape.transformed(motion(4))
    srep = logic.fit_srep(scene.add_model(polydata(placed), "a")).result
    write_outputs(srep, tmp_path, "a", {})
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
    theirs = from_polydata(
        Source.of(scene.add_segmentation(scene.add_label_map(tmp_path / "a.nii"))).surface()
    )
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
