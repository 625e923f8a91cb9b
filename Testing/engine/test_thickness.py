"""Local thickness, regional thickness and profiles, on shapes whose values are known."""

import json

import numpy as np
import pytest
from scipy import ndimage

import skeletal_learning as sl
from shapes import (
    box,
    ellipsoid,
    joined,
    motion,
    polydata,
    remeshed,
    torus,
    voxelised,
    write_mesh,
    write_nifti,
    write_nrrd,
)
from skeletal_learning.geometry import balls
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.contour import zero_surface
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.sampling import Samples
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.local_thickness.spreading import at_vertices
from skeletal_learning.srep.grid import Grid
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection
from skeletal_learning.training.generator import random_shape
from studies import records


def measured(mesh):
    return sl.thickness(polydata(mesh), space="LPS")


@pytest.mark.parametrize(
    ("mesh", "known"),
    [
        (torus(), 8),
        (ellipsoid([7, 7, 7]), 14),
        (box((40, 25, 3)), 3),
        (box((90, 80, 1)), 1),
        (box((6, 6, 6)), 6),
    ],
    ids=["ring", "ball", "plate", "foil", "cube"],
)
def test_known_shapes_have_their_thickness_and_keep_most_of_it_at_their_corners(mesh, known):
    values = measured(remeshed(mesh).transformed(motion(1))).values
    assert values.max() == pytest.approx(known, rel=0.05)
    assert values.min() > 0.7 * known


def test_a_wall_of_varying_thickness_is_followed_on_both_of_its_sides():
    cavity = ellipsoid([16.5] * 3, (1.5, 0, 0), density=12)
    found = measured(
        joined(ellipsoid([20] * 3, density=12), Mesh(cavity.vertices, cavity.faces[:, ::-1]))
    )
    vertices = found.boundary.vertices
    known = 20 - norm(vertices) + norm(vertices - [1.5, 0, 0]) - 16.5
    assert np.percentile(np.abs(found.values / known - 1), 99) < 0.04
    figures = found.measures()
    # The thickness is nearly uniform between 2 and 5 over the area.
    expected = [3.5, 3 / 12**0.5, 2.15, 3.5, 4.85, 4 * np.pi * (20**2 + 16.5**2)]
    assert list(figures.values()) == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize(("major", "minor", "slices"), [(16, 6, 2.0), (25, 2.5, 1.5)])
def test_a_voxel_staircase_is_averaged_out(major, minor, slices):
    mask, matrix = voxelised(torus(major, minor).transformed(motion(2)), np.diag([1, 1, slices]))
    found = measured(zero_surface(mask - 0.5).transformed(matrix))
    assert np.median(found.values) == pytest.approx(2 * minor, rel=0.07)
    assert found.values == pytest.approx(2 * minor, rel=0.2)
    assert [finding.code for finding in found.findings] == ["input.staircase"]


def test_a_pinhole_is_filled_but_a_lumen_is_not():
    mask = voxelised(ellipsoid((16, 12, 9)))[0]
    whole = measured(zero_surface(mask - 0.5))
    mask[len(mask) // 2, mask.shape[1] // 2] = False
    pierced = measured(zero_surface(mask - 0.5))
    assert pierced.measures()["mean_mm"] == pytest.approx(whole.measures()["mean_mm"], rel=0.02)
    assert "input.pinholes" in [finding.code for finding in pierced.findings]
    x, y, z = np.indices((27, 27, 80)) - np.reshape([13, 13, 39.5], (3, 1, 1, 1))
    radii = np.hypot(x, y)
    tube = measured(zero_surface(np.min([11.2 - radii, radii - 1.2, 38 - np.abs(z)], axis=0)))
    assert np.median(tube.values) == pytest.approx(10, rel=0.03)


@pytest.mark.parametrize("family", ["arch", "tube"])
def test_no_ball_grows_outside_from_a_fold_in_the_surface(family):
    folded, points = random_shape(np.random.default_rng(9010), Grid(), family)
    thickest = sl.SRep.of(Grid(), points).thickness.max()
    assert measured(folded).values.max() < thickest


def test_a_ball_whose_centre_lies_in_a_pinhole_is_still_inside():
    points = np.moveaxis(np.indices([45] * 3), 0, -1) - 22
    bead = zero_surface(np.minimum(20 - norm(points), norm(points[..., :2]) - 1.5))
    centres = np.array([[22.0, 22, 22], [22, 22, 23], [22, 22, 70]])
    assert balls.are_inside(bead, centres, 18).tolist() == [True, True, False]


def test_a_slope_is_followed_between_the_balls_and_a_step_is_not_overshot():
    mesh = ellipsoid((10, 10, 10), density=14)
    samples = Samples.of(mesh, 500)
    known = samples.points, samples.normals
    sloped = at_vertices(mesh, *known, 20 + samples.points[:, 0], spacing=1.6)
    assert np.median(np.abs(sloped - 20 - mesh.vertices[:, 0])) < 0.06
    stepped = at_vertices(mesh, *known, 9 + np.sign(samples.points[:, 0]), spacing=1.6)
    assert (stepped.min(), stepped.max()) == (8, 10)


def test_a_thin_plate_beside_a_large_ball_stays_thin():
    plate = box((30, 30, 1.5))
    found = measured(joined(ellipsoid([10] * 3, (15, 15, 11.5)), plate))
    assert found.values[found.boundary.vertices[:, 2] < 1].max() == pytest.approx(1.5, rel=0.05)


@pytest.mark.parametrize(
    ("mesh", "slack"), [(torus(0.7, 0.2), 0.01), (ellipsoid((1, 0.8, 0.01)), 0.0005)]
)
def test_searching_nearby_finds_the_same_balls(monkeypatch, mesh, slack):
    samples = Samples.of(mesh, 5000)
    arguments = samples.points[::5], -samples.normals[::5], samples.points, slack
    direct = balls.grow_balls(*arguments)[0]
    monkeypatch.setattr(balls, "DIRECT", 0)
    assert balls.grow_balls(*arguments)[0] == pytest.approx(direct, rel=0.01)


def test_the_command_gives_means_by_region_and_its_file_loads(run, tmp_path):
    mesh = joined(torus(12, 2), ellipsoid([5] * 3, (0, 0, 12)))
    labels = np.ones((40, 40, 30), np.uint8)
    labels[..., 15:] = 7
    names = {
        "Segment0_Name": "ring",
        "Segment0_LabelValue": "1",
        "Segment0_Layer": "0",
        "Segment1_Name": "ball, round",
        "Segment1_LabelValue": "7",
        "Segment1_Layer": "0",
    }
    regions = write_nrrd(
        tmp_path / "r.seg.nrrd", labels, affine(np.eye(3), [-20, -20, -10]), **names
    )
    assert (
        run(
            "thickness", write_mesh(tmp_path / "a.vtk", mesh), "--regions", regions, "-o", tmp_path
        )[0]
        == 0
    )
    rows = records(tmp_path / "a.thickness.csv")
    assert [float(rows[name]["mean_mm"]) for name in ("ring", "ball, round")] == pytest.approx(
        [4, 10], rel=0.03
    )
    assert float(rows["ball, round"]["area_mm2"]) == pytest.approx(100 * np.pi, rel=0.02)
    loaded = sl.load(tmp_path / "a.thickness.vtk")
    assert loaded.regional_measures()["ring"] == pytest.approx(
        json.loads((tmp_path / "a.thickness.json").read_text())["regions"]["ring"], rel=1e-4
    )
    assert loaded.transformed(motion(0, scale=2)).measures()["mean_mm"] == pytest.approx(
        2 * loaded.measures()["mean_mm"]
    )
    far = write_nifti(tmp_path / "far.nii.gz", labels, affine(np.eye(3), [500, 0, 0]))
    with pytest.raises(sl.InputError, match=r"no label of far\.nii\.gz touches"):
        sl.thickness(tmp_path / "a.vtk", regions=far)


def test_joined_labels_each_get_their_thickness(tmp_path):
    """A slab whose one half is 4 mm thick and whose other is 6."""
    x, y, z = np.indices((100, 50, 24)) / 2 - np.array([24.75, 12.25, 5.75])[:, None, None, None]
    mask = (np.abs(z) < 2.5 + np.tanh(x / 2) / 2) & ((x / 23) ** 4 + (y / 11) ** 4 < 1)
    labels = (mask * np.where(x < 0, 3, 8)).astype(np.uint8)
    paths = [
        write_nifti(tmp_path / f"{name}.nii.gz", labels, np.diag([0.5, 0.5, 0.5, 1]))
        for name in "ab"
    ]
    srep = sl.fit_srep(paths[0], label=[3, 8])
    assert srep.regional_thickness == pytest.approx({"3": 4.1, "8": 5.8}, rel=0.07)
    srep.save(tmp_path / "a.srep.json")
    assert sl.load(tmp_path / "a.srep.json").measures() == pytest.approx(srep.measures())
    assert sl.thickness(paths[0], label=[3, 8]).regional_measures()["8"][
        "median_mm"
    ] == pytest.approx(6, rel=0.05)
    sl.fit_cohort(paths, tmp_path / "study", label=[3, 8])
    assert float(
        records(tmp_path / "study/measures.csv")["b"]["thickness_mm_of_3"]
    ) == pytest.approx(4.1, rel=0.07)


def test_the_profiles_of_an_ellipsoid_are_its_own():
    a, b, c = 24, 10, 4
    srep = sl.fit_srep(polydata(ellipsoid([a, b, c])))
    profiles = srep.profiles()
    x = srep.sheet[:13, 0, 0]
    assert profiles["position_mm"] == pytest.approx(a - x * np.sign(x[0]), abs=0.2)
    # The largest circle in an ellipse with semi-axes a and s, at x, has radius s sqrt(1 - x^2 / (a^2 - s^2)).
    for name, semi_axis in (("width_mm", b), ("thickness_mm", c)):
        known = 2 * semi_axis * np.sqrt(1 - x**2 / (a**2 - semi_axis**2))
        assert profiles[name] == pytest.approx(known, rel=0.05)


@pytest.mark.parametrize("kind", ["level set", "probability", "cut"])
def test_a_graded_image_places_the_surface_within_its_voxels(tmp_path, kind):
    centre = np.array([8.3, 7.6, 8.1])
    distances = norm(np.moveaxis(np.indices((17, 17, 17)), 0, -1) - centre) - 5.3
    values, level = (distances, 0) if kind != "probability" else (1 / (1 + np.exp(distances)), 0.5)
    path = write_nifti(
        tmp_path / "a.nii.gz", values[:, :, : 12 if kind == "cut" else None].astype("f4"), np.eye(4)
    )
    surface = load_surface(path, Selection(threshold=level))
    vertices = surface.mesh.vertices
    assert np.abs(norm(vertices[vertices[:, 2] <= 11] - centre) - 5.3).max() < 0.04
    assert [finding.code for finding in surface.findings] == (
        ["input.border"] if kind == "cut" else []
    )
    assert vertices[:, 2].max() == pytest.approx(11.5 if kind == "cut" else 13.4, abs=0.05)


def test_a_threshold_on_labels_is_the_same_as_their_mask(tmp_path):
    mask, matrix = voxelised(ellipsoid([12, 8, 5]))
    labels = mask * (
        1 + ndimage.distance_transform_cdt(mask) * 9 + np.arange(len(mask))[:, None, None]
    )
    by_level = load_surface(
        write_nifti(tmp_path / "a.nii.gz", labels.astype(np.uint8), matrix),
        Selection(threshold=0.5),
    )
    assert by_level.mesh.volume == pytest.approx(
        load_surface(write_nifti(tmp_path / "b.nii.gz", mask, matrix)).mesh.volume
    )
