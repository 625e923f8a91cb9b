import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import skeletal_learning as sl
from shapes import box, ellipsoid, joined, motion, moved, polydata, torus, voxelised, write_mesh
from skeletal_learning.geometry.arrays import dot, norm, unit
from skeletal_learning.geometry.cleaning import closed_parts, count_handles, is_watertight
from skeletal_learning.geometry.contour import zero_surface
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import point_array, to_polydata
from skeletal_learning.geometry.rays import contains
from skeletal_learning.geometry.sampling import random_points
from skeletal_learning.io.mesh_files import read_polydata, write_polydata
from skeletal_learning.io.storage import read_archive, write_archive
from skeletal_learning.rbf.network import RbfNetwork
from skeletal_learning.rbf.search import CentreSearch
from skeletal_learning.sample import sample_shape
from skeletal_learning.surface.loading import load_surface

# Each shape, with its numbers of surfaces and of handles.
KNOWN = {
    "sphere": (lambda: ellipsoid((10, 10, 10)), 1, 0),
    "torus": (torus, 1, 1),
    "hollow shell": (lambda: joined(ellipsoid((10, 10, 10)), ellipsoid((8.5, 8.5, 8.5))), 2, 0),
    "thin plate": (lambda: box((40, 30, 0.6)), 1, 0),
    "almost touching": (
        lambda: joined(ellipsoid((8, 8, 8)), ellipsoid((6, 6, 6), (14.4, 0, 0))),
        2,
        0,
    ),
}


def fit(mesh, **options):
    return sl.fit_rbf(polydata(mesh), space="LPS", **options)


@pytest.fixture(scope="module")
def ring():
    return fit(torus(), units=1500)


@pytest.mark.parametrize("name", KNOWN)
def test_shapes_with_known_answers(name):
    make, surfaces, handles = KNOWN[name]
    given = make().transformed(motion(1))
    shape, truth = fit(given), load_surface(polydata(given), whole=True).mesh
    parts, compared = closed_parts(shape.boundary), sl.compare(shape, polydata(given), space="LPS")
    assert is_watertight(shape.boundary.faces)
    assert (len(parts.volumes), count_handles(parts.part(0))) == (surfaces, handles)
    assert shape.boundary.volume == pytest.approx(truth.volume, rel=0.01)
    assert compared.mean < 0.01
    assert compared.hausdorff < 0.4
    rng = np.random.default_rng(0)
    probes = (
        random_points(truth, 8000, rng)
        + rng.normal(size=(8000, 3)) * np.geomspace(0.1, 1000, 8000)[:, None]
    )
    probes = probes[ClosestPoints(truth).distances(probes) > compared.hausdorff]
    assert np.array_equal(shape.value(probes) > 0, contains(truth, probes))


def stepped_ellipsoid():
    """The unsmoothed surface of a mask with thick slices."""
    voxel = np.array([0.7, 0.7, 2.5])
    places = (np.moveaxis(np.indices((60, 60, 20)), 0, -1) - [30, 30, 10]) * voxel
    inside = norm(places @ motion(1)[:3, :3] / [19, 9, 6]) < 1
    return zero_surface(inside - np.float32(0.5)).transformed(np.diag([*voxel, 1]))


def skewed_ring():
    """A round one has no longest axis, so rounding would choose its pose and its samples."""
    return torus().transformed(motion(1) @ np.diag([1.1, 1, 0.95, 1]) @ motion(2))


@pytest.mark.parametrize(
    ("make", "units"),
    [
        *[(lambda: load_surface(sample_shape()).mesh, units) for units in (40, 80, 150)],
        *[(skewed_ring, units) for units in (40, 80)],
        *[(stepped_ellipsoid, units) for units in (80, 150, 400)],
    ],
)
def test_few_units_grow_no_false_surface(make, units):
    given = make()
    shape = fit(given, units=units)
    unit_spacing = np.sqrt(given.area / units)
    distances = ClosestPoints(given)
    assert distances.distances(shape.boundary.vertices).max() < 0.4 * unit_spacing
    assert len(closed_parts(shape.boundary).volumes) == 1
    probes = given.centre + 15 * np.random.default_rng(0).normal(size=(3000, 3))
    probes = probes[distances.distances(probes) > 0.5 * unit_spacing]
    assert np.array_equal(shape.value(probes) > 0, contains(given, probes))


@pytest.mark.parametrize("name", ["torus", "almost touching"])
def test_gentle_units_get_the_guards_that_the_cloud_would_give(name, monkeypatch):
    given = KNOWN[name][0]()
    network = fit(given, units=3000).network
    assert network.on_gentle_surface().any()
    monkeypatch.setattr(RbfNetwork, "on_gentle_surface", lambda self: self.widths < 0)
    assert np.array_equal(network.guarded, fit(given, units=3000).network.guarded)


def test_value_normal_and_class_on_a_sphere():
    shape, directions = (
        fit(ellipsoid((10, 10, 10), density=10), units=1000),
        unit(np.random.default_rng(0).normal(size=(5, 40, 3))),
    )
    for radius, side in ((9.7, 1), (10, 0), (10.3, -1)):
        assert shape.value(radius * directions) == pytest.approx(
            np.full((5, 40), 10 - radius), abs=0.04
        )
        assert (shape.classify(radius * directions, band=0.15) == side).all()
    assert (
        np.degrees(np.arccos(dot(shape.normal(10 * directions), directions).clip(max=1))).mean()
        < 2.5
    )
    assert shape.classify([[0, 0, 0], [10, 0, 0], [500, 0, 0]]).tolist() == [1, 0, -1]
    assert shape.value([0, 0, 30]) == pytest.approx(-20, rel=0.02)


def test_the_value_has_no_jumps(ring):
    path = np.linspace([-30, 1, 0.5], [30, 2, 1], 60_001)
    assert np.abs(np.diff(ring.value(path))).max() < 0.02


@pytest.mark.parametrize(
    ("size", "dimensions", "listed", "count"),
    [(500, 3, 24, 7), (500, 6, 12, 1), (500, 3, 16, 2), (20, 3, 24, 7), (2, 3, 24, 7)],
)
@pytest.mark.parametrize("hinted", ["well", "badly", "not"])
def test_the_search_agrees_with_sorting_every_distance(size, dimensions, listed, count, hinted):
    rng = np.random.default_rng(0)
    centres = unit(rng.normal(size=(size, dimensions))) * rng.uniform(0.8, 1, (size, 1))
    centres[-1] = centres[0]
    sources = rng.integers(size, size=5000)
    spreads = np.geomspace(1e-3, 10, 5000)[:, None]
    points = centres[sources] + spreads * rng.normal(size=(5000, dimensions))
    hints = {"well": sources, "badly": rng.permutation(sources), "not": None}[hinted]
    near, squares = CentreSearch(centres, listed).nearest(points, count, hints)
    every = np.square(points - centres[:, None]).sum(2)
    least = np.sort(every, axis=0)[:count]
    np.testing.assert_allclose(squares, least, rtol=1e-5, atol=1e-8)
    np.testing.assert_allclose(np.take_along_axis(every, near, 0), least, rtol=1e-5, atol=1e-8)
    assert np.diff(np.sort(near, axis=0), axis=0).all()


def naive_blend(point, centres, widths, count):
    squares = np.square(point - centres).sum(1)
    *near, next_nearest = np.argsort(squares)[: count + 1]
    scaled = squares[near] / widths[near] ** 2
    weights = np.exp((scaled.min() - scaled) / 2) * (1 - squares[near] / squares[next_nearest])
    return near, weights / weights.sum(), np.sqrt(scaled.min())


def naive_value(network, point):
    """The function that version 1 of the file format means."""
    near, weights, in_widths = naive_blend(point, network.centres, network.widths, 6)
    offsets = point - network.centres[near]
    planes = weights @ (network.outputs[near, 0] + dot(network.outputs[near, 1:], offsets))
    signs = np.broadcast_to([1, -1], network.guarded.shape)[network.guarded]
    widths = np.full(len(signs), np.median(network.widths))
    near, weights, _ = naive_blend(point, network.guard_places()[network.guarded], widths, 3)
    guards = weights @ signs[near] * norm(offsets[0])
    share = np.clip((in_widths - 1.5) / 0.9, 0, 1)
    return planes + share**2 * (3 - 2 * share) * (guards - planes)


def test_a_stored_model_keeps_its_function_with_and_without_hints():
    network = sl.load(Path(__file__).parents[1] / "stored/version-1/sample.rbf.npz").network
    rng = np.random.default_rng(0)
    hints = rng.integers(len(network.centres), size=1000)
    spreads = np.geomspace(1e-3, 1, 1000)[:, None]
    points = network.centres[hints] + spreads * rng.normal(size=(1000, 3))
    expected = [naive_value(network, point) for point in points]
    assert network(points) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert network(points, hints) == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_a_moved_and_scaled_copy_is_the_moved_and_scaled_function(shape):
    matrix, first = motion(2, 0.01), fit(shape, units=1500)
    transform_points, refitted = (
        first.transformed(matrix),
        fit(shape.transformed(matrix), units=1500),
    )
    probes = shape.vertices * 1.02
    assert transform_points.value(moved(probes, matrix)) == pytest.approx(
        0.01 * first.value(probes), abs=1e-6
    )
    assert sl.compare(transform_points, refitted).mean < 0.01 * 0.005
    assert transform_points.error.mean == pytest.approx(refitted.error.mean, rel=0.1)
    assert first.transformed(motion(2, mirror=True)).boundary.volume == pytest.approx(
        first.boundary.volume
    )
    with pytest.raises(sl.InputError, match="rigid"):
        first.transformed(np.diag([1, 2, 1, 1]))


def test_a_tolerance_sets_the_size(shape):
    loose, tight = (fit(shape, tolerance=each) for each in (0.1, 0.01))
    assert loose.units < tight.units
    assert (
        np.percentile(
            ClosestPoints(tight.to_mesh(0.1)).distances(
                random_points(shape, 3000, np.random.default_rng(0))
            ),
            99,
        )
        < 0.013
    )
    assert "not the tolerance" in fit(shape, tolerance=1e-4, units=600).notes[0]


def test_units_go_where_the_error_is():
    shape = fit(box((20, 20, 20)), units=2000)
    centres = np.sort(np.abs(moved(shape.network.centres, shape.matrix)))
    assert np.mean(centres[:, 1] > 9) > 1.2 * (1 - 0.9**2)


def test_spacing_sets_the_meshs_resolution(ring):
    assert len(ring.to_mesh(0.25).faces) == pytest.approx(
        16 * len(ring.to_mesh(1.0).faces), rel=0.1
    )
    for spacing in (0, 1e-4):
        with pytest.raises(sl.InputError, match="spacing"):
            ring.to_polydata(spacing)


def test_a_label_map_on_an_oblique_grid_that_cuts_the_shape(ring):
    mask, matrix = voxelised(torus(), motion(3, mirror=True)[:3, :3] * [0.6, 0.8, 2])
    labels = ring.to_labelmap((30, *mask.shape[1:]), matrix)
    centres = moved(np.indices(labels.shape).reshape(3, -1).T, matrix)
    assert np.array_equal(labels.ravel(), ring.value(centres) > 0)
    assert np.sum(labels != mask[:30]) < 0.01 * labels.sum()
    assert not ring.transformed(motion(0, 1) @ motion(0, 1)).to_labelmap((5, 5, 5), matrix).any()


@pytest.mark.parametrize("normals", ["outward", "inward", "none"])
def test_point_clouds(normals, tmp_path):
    mesh = torus()
    points = random_points(mesh, 6000, np.random.default_rng(0))
    given = unit(mesh.area_vectors[ClosestPoints(mesh)(points)[1]]) * (
        -1 if normals == "inward" else 1
    )
    arrays = {} if normals == "none" else {"Normals": given}
    write_polydata(tmp_path / "a.vtk", to_polydata(points, np.arange(6000)[:, None], arrays))
    shape = sl.fit_rbf(tmp_path / "a.vtk")
    assert shape.boundary.volume == pytest.approx(mesh.volume, rel=0.01)
    assert count_handles(shape.boundary) == 1
    assert sl.compare(shape, polydata(mesh), space="LPS").mean < 0.02
    assert sl.fit_rbf(points, normals=arrays.get("Normals")).value(points) == pytest.approx(
        shape.value(points)
    )


def test_holes_are_closed_in_meshes_and_in_clouds():
    sphere = ellipsoid((10, 10, 10))
    holed = sphere.subset(sphere.vertices[sphere.faces.T][..., 2].max(0) < 9.3)
    for shape in (
        fit(holed, units=2000),
        sl.fit_rbf(random_points(holed, 5000, np.random.default_rng(0))),
    ):
        assert is_watertight(shape.boundary.faces)
        assert shape.boundary.volume == pytest.approx(sphere.volume, rel=0.02)


def test_the_papers_recipe_describes_a_star_shaped_body_less_well():
    body = ellipsoid((12, 10, 8))
    paper, ours = (
        sl.compare(fit(body, units=3000, **each), polydata(body), space="LPS").mean
        for each in ({"recipe": sl.Recipe.paper()}, {})
    )
    assert 5 * ours < paper < 0.3


def test_labelled_points_train_a_classifier():
    rng = np.random.default_rng(0)
    classes = rng.integers(-1, 2, 6000)
    points = unit(rng.normal(size=(6000, 3))) * (10 - 0.5 * classes[:, None])
    assert (
        np.mean(
            sl.fit_rbf_to_classes(points[:3600], classes[:3600], 0.5, units=150).classify(
                points[3600:]
            )
            == classes[3600:]
        )
        > 0.99
    )


def test_a_saved_model_is_the_same_function(ring, tmp_path):
    ring.to_space("RAS").save(tmp_path / "a.rbf.npz")
    loaded, probes = (
        sl.load(tmp_path / "a.rbf.npz"),
        np.random.default_rng(0).normal(size=(2000, 3)) * 10,
    )
    assert np.array_equal(loaded.value(probes), ring.value(probes))
    assert (loaded.units, loaded.space, loaded.shell) == (ring.units, "LPS", ring.shell)
    header, arrays = read_archive(tmp_path / "a.rbf.npz", "RBF model", 1)
    write_archive(
        tmp_path / "a.rbf.npz", "RBF model", 1, header, {**arrays, "widths": arrays["widths"][1:]}
    )
    with pytest.raises(sl.InputError, match="damaged"):
        sl.load(tmp_path / "a.rbf.npz")


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.ones((99, 3)), "distinct"),
        (np.full((99, 3), np.nan), "finite"),
        (torus().vertices * [1, 1, 0], "flat"),
    ],
)
def test_unusable_clouds_are_refused(points, message):
    with pytest.raises(sl.InputError, match=message):
        sl.fit_rbf(points)


def test_compare_measures_both_ways():
    result = sl.compare(
        polydata(ellipsoid((10, 10, 10))),
        polydata(joined(ellipsoid((9, 9, 9)), ellipsoid((2, 2, 2), (20, 0, 0)))),
    )
    assert (result.a_to_b.mean, result.a_to_b.max, result.b_to_a.max) == pytest.approx(
        (1, 1, 12), abs=0.02
    )
    assert result.b_to_a.mean == pytest.approx((81 * 1 + 4 * 10.07) / 85, rel=0.03)


def test_icp_undoes_any_rigid_motion(shape):
    result = sl.compare(polydata(shape.transformed(motion(4))), polydata(shape), align=True)
    assert result.hausdorff < 0.01
    assert result.matrix == pytest.approx(np.linalg.inv(motion(4)), abs=0.05)


def test_compare_minds_spaces(srep):
    assert sl.compare(srep.to_space("RAS"), srep).hausdorff < 1e-6
    with pytest.raises(sl.InputError, match="space"):
        sl.compare(srep, polydata(srep.boundary))


def test_the_commands(run, shape, tmp_path):
    path = write_mesh(tmp_path / "a.vtk", shape)
    code = "import sys; sys.modules['torch'] = None; from skeletal_learning.cli.main import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", code, "rbf", path, "--units", "900", "-o", tmp_path], check=True
    )
    assert json.loads((tmp_path / "a.rbf.json").read_text())["error_mm"]["mean"] < 0.02
    grown = write_mesh(
        tmp_path / "b.vtk", Mesh(shape.vertices + 0.5 * shape.vertex_normals, shape.faces)
    )
    assert run("compare", tmp_path / "a.rbf.npz", grown, "-o", tmp_path)[0] == 0
    assert json.loads((tmp_path / "a_to_b.compare.json").read_text())["b_to_a_mm"][
        "mean"
    ] == pytest.approx(0.5, abs=0.02)
    assert np.median(
        point_array(read_polydata(tmp_path / "a_to_b.distance.vtk")[0], "Distance")
    ) == pytest.approx(0.5, abs=0.02)
    assert norm(load_surface(tmp_path / "a.rbf.vtk").mesh.centre - shape.centre) < 0.02
