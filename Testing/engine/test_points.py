import numpy as np
import pytest

import skeletal_learning as sl
from shapes import (
    branching,
    ellipsoid,
    joined,
    motion,
    moved,
    polydata,
    remeshed,
    torus,
    write_mesh,
)
from skeletal_learning.geometry.arrays import dot, norm, unit
from skeletal_learning.geometry.cleaning import is_watertight
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.rays import contains
from skeletal_learning.points.envelope import envelope
from skeletal_learning.points.medial import grow_balls
from skeletal_learning.surface.loading import load_surface


def fit(mesh, **options):
    return sl.fit_skeletal_points(polydata(mesh), space="LPS", **options)


@pytest.fixture(scope="module")
def points(shape):
    return fit(shape)


@pytest.mark.parametrize(
    "make",
    [
        torus,
        lambda: ellipsoid((20, 15, 0.6)),
        lambda: ellipsoid((9, 9, 9)),
        lambda: branching([[20, 0, 0], [-10, 14, 6], [-10, -14, 6], [0, 0, -16]]),
        lambda: joined(ellipsoid((9, 6, 4)), ellipsoid((8, 5, 4), (25, 0, 0))),
        lambda: joined(ellipsoid((12, 11, 10)), ellipsoid((7, 6, 5))),
    ],
)
def test_spheres_are_inside_and_spokes_end_on_the_surface_for_any_topology(make):
    result, mesh = fit(make()), load_surface(polydata(make()), whole=True).mesh
    closest = ClosestPoints(mesh)
    feet, faces = closest(result.tips)
    assert result.points.shape == (100, 3)
    assert contains(mesh, result.points).all()
    assert result.radii == pytest.approx(norm(closest(result.points)[0] - result.points))
    assert norm(feet - result.tips).max() < 1e-6
    assert dot(unit(result.spokes), unit(mesh.area_vectors[faces])).mean() > 0.98
    assert is_watertight(result.boundary.faces)
    assert (
        result.boundary.volume == pytest.approx(mesh.volume, rel=0.15)
        or mesh.volume < 0.02 * mesh.area**1.5
    )


def test_a_toruss_points_lie_all_round_its_core():
    result = fit(torus(12, 4))
    x, y, z = result.points.T
    assert np.hypot(np.hypot(x, y) - 12, z).mean() < 0.25
    assert np.diff(np.sort(np.arctan2(y, x))).max() < 0.3


def test_the_raw_output_is_near_the_medial_sheet(shape):
    raw = fit(shape.transformed(motion(0)), refine=False).transformed(np.linalg.inv(motion(0)))
    assert contains(shape, raw.points).all()
    assert norm(ClosestPoints(shape)(raw.points)[0] - raw.points).mean() == pytest.approx(
        raw.radii.mean(), rel=0.35
    )


@pytest.mark.parametrize("mirror", [False, True])
def test_pose_units_and_meshing_change_nothing(shape, points, mirror):
    matrix = motion(1, 0.01, mirror)
    assert (
        np.median(
            norm(
                moved(fit(remeshed(shape).transformed(matrix)).points, np.linalg.inv(matrix))
                - points.points
            )
        )
        < 0.01
    )


def test_balls_grow_as_a_naive_search_finds():
    rng = np.random.default_rng(0)
    surface, feet, inward = (
        rng.normal(size=(200, 3)),
        rng.normal(size=(40, 3)) / 3,
        unit(rng.normal(size=(40, 3))),
    )
    radii = grow_balls(feet, inward, surface, 0)[0]
    assert norm(surface - (feet + radii[:, None] * inward)[:, None]).min(1) == pytest.approx(
        radii, rel=1e-3
    )


def test_the_envelope_of_two_spheres_apart_has_their_volume():
    assert envelope(
        np.array([[0.0, 0, 0], [9, 1, 2]]), np.array([2.0, 3.0])
    ).volume == pytest.approx(35 * 4 / 3 * np.pi, rel=0.01)


def test_saving_and_loading(points, tmp_path):
    points.to_space("RAS").save(tmp_path / "a.points.vtk")
    loaded = sl.load(tmp_path / "a.points.vtk")
    assert loaded.tips == pytest.approx(points.tips)
    assert loaded.radii == pytest.approx(points.radii)
    with pytest.raises(sl.InputError, match="Radius"):
        sl.load(write_mesh(tmp_path / "b.points.vtk", torus()))


def test_the_command(run, shape, points, tmp_path):
    assert run("points", write_mesh(tmp_path / "a.vtk", shape), "-o", tmp_path)[0] == 0
    assert sl.load(tmp_path / "a.points.vtk").points == pytest.approx(points.points)
    assert load_surface(tmp_path / "a.spheres.vtk").mesh.volume == pytest.approx(
        shape.volume, rel=0.06
    )
