import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq

import skeletal_learning as sl
from shapes import (
    DATA,
    branching,
    ellipsoid,
    gap,
    motion,
    moved,
    needs_data,
    polydata,
    remeshed,
    sample,
    torus,
    voxelised,
    write_nifti,
)
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.cleaning import is_watertight
from skeletal_learning.geometry.contour import zero_surface
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.geometry.pose import Pose
from skeletal_learning.srep.assessment import assessed
from skeletal_learning.srep.grid import Grid
from skeletal_learning.srep.refinement import refine
from skeletal_learning.surface.labelmaps import mask_surface
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.model import PosedSurface
from skeletal_learning.training.generator import random_shape


def fit(mesh, **options):
    return sl.fit_srep(polydata(mesh), space="LPS", **options)


def ellipsoid_thickness(x, y, a, b, c):
    """Twice the distance from (x, y, 0) to the ellipsoid."""
    long, wide = a - c * c / a, b - c * c / b
    height = 1 - (x / long) ** 2 - (y / wide) ** 2
    if height > 0:
        return 2 * norm(np.array([a * x / long - x, b * y / wide - y, c * np.sqrt(height)]))
    t = brentq(lambda t: (a * x / (a * a + t)) ** 2 + (b * y / (b * b + t)) ** 2 - 1, -c * c, 0)
    return 2 * np.hypot(x * t / (a * a + t), y * t / (b * b + t))


@pytest.mark.parametrize("axes", [(20, 10, 5), (13, 7.3, 2.5), (20, 8, 6), (15, 12, 3)])
def test_an_ellipsoid_gets_its_medial_sheet_and_thickness(axes):
    srep = fit(ellipsoid(axes, density=8).transformed(motion(3))).transformed(
        np.linalg.inv(motion(3))
    )
    a, b, c = axes
    x, y, z = srep.sheet.reshape(-1, 3).T
    assert np.abs(z).max() < 0.01 * c
    assert srep.thickness.ravel() == pytest.approx(
        [ellipsoid_thickness(*point, *axes) for point in zip(x, y)], rel=0.02
    )
    assert np.hypot(x / (a - c * c / a), y / (b - c * c / b))[2::3].mean() == pytest.approx(
        0.9, abs=0.04
    )
    assert (srep.length, srep.width, srep.volume) == pytest.approx(
        (2 * a, 2 * b, 4 / 3 * np.pi * a * b * c), rel=0.01
    )


def test_the_same_input_gives_the_same_output(shape, srep):
    assert np.array_equal(fit(shape).tips, srep.tips)


@settings(max_examples=6)
@given(seed=st.integers(0, 1000), scale=st.sampled_from([1e-3, 1, 40]))
def test_position_units_and_meshing_change_nothing(shape, srep, seed, scale):
    copy = remeshed(shape, seed).transformed(motion(seed, scale))
    again = fit(Mesh(copy.vertices, copy.faces[:, ::-1]))
    assert (
        norm(
            moved(again.control_points, np.linalg.inv(motion(seed, scale))) - srep.control_points
        ).max()
        < 0.02
    )


def test_a_mirror_image_gets_the_mirrored_grid(shape, srep):
    mirror = motion(1, mirror=True)
    assert (
        gap(
            fit(shape.transformed(mirror), reference=srep.transformed(mirror)).control_points,
            srep.transformed(mirror).control_points,
        )
        < 0.02
    )


def test_two_voxel_grids_agree(shape, tmp_path):
    first, second = (
        sl.fit_srep(
            write_nifti(tmp_path / f"{seed}.nii.gz", *voxelised(shape, motion(seed)[:3, :3]))
        )
        for seed in (1, 2)
    )
    assert gap(first.control_points, second.control_points) < 0.5
    assert np.abs(first.thickness - second.thickness).mean() < 0.25


@pytest.mark.parametrize("turn", range(4))
def test_a_reference_decides_the_labelling(shape, srep, turn):
    reference = srep.turned(turn).interpolate(12, 3).transformed(motion(5, 2.0))
    again = fit(shape, reference=reference)
    assert gap(again.control_points, srep.turned(turn).control_points) < 1e-9
    assert again.distances == pytest.approx(srep.turned(turn).distances)
    assert again.quality.verdict == "good"


def test_a_symmetric_shape_says_that_a_reference_cannot_label_it(srep):
    assert "reference" in fit(ellipsoid((20, 10, 5)), reference=srep).quality.reason


def test_refinement_improves_on_the_network(shape, srep):
    raw = fit(shape, refine=False).quality
    assert srep.quality.mean_distance_mm < raw.mean_distance_mm < 0.15
    assert srep.quality.spoke_angle_deg < raw.spoke_angle_deg


def test_generated_shapes_that_training_never_saw_fit():
    fits = [fit(random_shape(np.random.default_rng([99, i]), Grid())[0]).quality for i in range(20)]
    assert np.mean([each.mean_distance_mm for each in fits]) < 0.003
    assert sum(each.crossed_cells + each.sheet_points_outside > 0 for each in fits) <= 1


@pytest.mark.parametrize(("lines", "steps"), [(10, 1), (26, 3)])
def test_other_grid_sizes(shape, srep, lines, steps):
    other = fit(shape, lines=lines, steps=steps)
    assert other.thickness.shape == (lines, steps + 1)
    assert other.quality.verdict == "good"
    assert other.volume == pytest.approx(srep.volume, rel=0.02)


def test_the_boundary_is_closed_and_passes_through_the_tips(srep):
    assert is_watertight(srep.boundary.faces)
    assert (
        norm(
            ClosestPoints(srep.boundary)(srep.tips.reshape(-1, 3))[0] - srep.tips.reshape(-1, 3)
        ).max()
        < 1e-9
    )


def test_a_denser_grid_keeps_the_shape_and_identical_spine_copies(srep):
    dense = srep.interpolate(96, 8)
    assert dense.tips[::4, :9:4] == pytest.approx(srep.up_tips)
    assert dense.thickness[::4, ::4] == pytest.approx(srep.thickness)
    assert dense.volume == pytest.approx(srep.volume, rel=0.005)
    assert np.array_equal(dense.tips[1:, 0], dense.tips[:0:-1, 0])


def test_quality_measures_the_distance_both_ways(shape, srep):
    boundary = srep.boundary_polydata()
    assert [boundary.GetPointData().GetArrayName(i) for i in range(2)] == ["Thickness", "Distance"]
    there = norm(ClosestPoints(shape)(from_polydata(boundary).vertices)[0] - srep.boundary.vertices)
    back = norm(ClosestPoints(srep.boundary)(shape.vertices)[0] - shape.vertices)
    assert srep.distances == pytest.approx(there)
    assert srep.quality.from_surface_mean_mm == pytest.approx(back.mean(), rel=0.3)
    assert srep.quality.surface_volume_mm3 == pytest.approx(shape.volume)


def test_scaling_drops_a_quality_that_no_longer_holds(srep):
    assert srep.transformed(motion(0)).quality == srep.quality
    assert srep.transformed(motion(0, 2.0)).quality is None
    with pytest.raises(sl.InputError, match="space"):
        replace(srep, space=None).to_space("RAS")


@pytest.mark.parametrize(
    "make",
    [
        torus,
        lambda: torus(8, 6),
        lambda: branching([[20, 0, 0], [-12, 14, 0], [-12, -14, 0]], 6),
        lambda: branching([[22, 0, 0], [-22, 0, 0], [0, 14, 0]]),
        lambda: branching([[20, 0, 0], [-10, 14, 6], [-10, -14, 6], [0, 0, -16]]),
    ],
)
def test_what_one_sheet_cannot_describe_is_never_good(make):
    quality = fit(make()).quality
    assert quality.verdict != "good"
    assert "one sheet" in quality.reason
    assert "a study of surfaces" in quality.reason


def test_a_staircase_and_a_pinhole_are_no_reason_for_doubt():
    mask, matrix = voxelised(sample(), np.diag([0.6, 0.6, 2]))
    assert fit(zero_surface(mask - 0.5).transformed(matrix)).quality.verdict == "good"
    mask = voxelised(ellipsoid((40, 25, 3)))[0]
    mask[40:42, 26:28] = False
    quality = fit(mask_surface(mask)).quality
    assert (quality.verdict, quality.notes) == (
        "good",
        ("closed the s-rep over 1 pinhole in the surface",),
    )


def test_a_pinhole_under_a_spoke_changes_neither_thickness_nor_verdict():
    mask = voxelised(ellipsoid((16, 12, 9)))[0]
    mask[len(mask) // 2, mask.shape[1] // 2] = False
    srep = fit(zero_surface(mask - 0.5))
    assert srep.thickness[6, 0] == pytest.approx(18, rel=0.03)
    assert srep.quality.verdict == "good"
    assert srep.quality.max_distance_mm > 8  # still to the user's own surface


def test_a_fine_grid_follows_the_shape_under_a_staircase_and_says_so():
    mask, matrix = voxelised(sample(), np.diag([0.7, 0.7, 1.2]))
    srep = fit(zero_surface(mask - 0.5).transformed(matrix), lines=48, steps=4)
    true = ClosestPoints(sample())
    diameters = 2 * true.distances(srep.sheet.reshape(-1, 3))
    assert np.abs(srep.thickness.ravel() - diameters).mean() < 0.28
    assert srep.quality.notes == ("averaged out the surface's voxel staircase",)


def test_a_finer_grid_follows_finer_detail():
    mesh = ellipsoid((22, 11, 4), density=12)
    x, y, _ = mesh.vertices.T
    ripples = 0.3 * np.sin(x / 1.3) * np.cos(y / 1.6)
    rippled = Mesh(mesh.vertices + ripples[:, None] * mesh.vertex_normals, mesh.faces)
    default, fine = (fit(rippled, **grid).quality for grid in ({}, {"lines": 48, "steps": 4}))
    assert fine.mean_distance_mm < 0.3 * default.mean_distance_mm


SHELL_AXES = (36, 24, 1)


@pytest.fixture(scope="module")
def shell():
    mesh = ellipsoid(SHELL_AXES, density=10)
    return PosedSurface.of(load_surface(polydata(mesh))), fit(mesh).control_points


def slid_along(points):
    grid = Grid()
    points = points.copy()
    points[grid.sheet_size + grid.sheet_index[3:10:3, 1]] += [8, 0, 0]
    return points


def folded_to_the_rim(points):
    grid = Grid()
    points = points.copy()
    edge = grid.sheet_index[6, -1]
    rim = points[grid.sheet_size + grid.spoke_index[6, grid.crest]]
    points[edge] = 0.8 * rim
    for tip in grid.sheet_size + edge, 2 * grid.sheet_size + edge:
        points[tip] = 0.998 * rim + 0.15 * (points[tip] - rim) * [0, 0, 1]
    return points


@pytest.mark.parametrize("spoil", [slid_along, folded_to_the_rim])
def test_spokes_that_start_along_a_thin_shell_are_set_upright(shell, spoil):
    posed, points = shell
    points = refine(Grid(), posed.pose.to_local(spoil(points)), posed.mesh, posed.samples)
    srep = sl.SRep.of(Grid(), posed.pose.to_world(points))
    known = [ellipsoid_thickness(x, y, *SHELL_AXES) for x, y, _ in srep.sheet.reshape(-1, 3)]
    assert srep.thickness.ravel() == pytest.approx(known, abs=0.3)


def test_one_point_that_is_far_too_thick_is_doubted(shell):
    posed, points = shell
    sound, spoilt = (
        assessed(sl.SRep.of(Grid(), grid), posed).quality
        for grid in (points, folded_to_the_rim(points))
    )
    assert sound.verdict == "good"
    peak, ball = map(float, re.findall(r"([\d.]+) mm", spoilt.reason))
    assert spoilt.verdict == "check"
    assert peak == pytest.approx(2 * 0.2 * 24, abs=0.25)
    assert ball == pytest.approx(2 * np.sqrt(1 - 0.8**2), abs=0.25)


@needs_data
def test_the_femurs_cartilage_has_the_thickness_that_rays_give():
    srep = sl.fit_srep(DATA / "anatomy/femoral_cartilage.nii.gz")
    assert srep.mean_thickness == pytest.approx(2.2, rel=0.1)
    assert srep.thickness.max() < 5.5
    assert srep.quality.verdict == "good"


@needs_data
@pytest.mark.parametrize("degrees", range(0, 180, 30))
def test_the_femurs_cartilage_is_fitted_whichever_way_it_is_longest(degrees):
    mesh = load_surface(DATA / "anatomy/femoral_cartilage.nii.gz").mesh
    local = Pose.of(mesh).local_mesh(mesh)
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])
    stretched = Mesh(local.vertices + 0.15 * np.outer(local.vertices @ way, way), mesh.faces)
    srep = fit(stretched)
    assert srep.quality.mean_distance_mm < 0.008
    assert srep.mean_thickness == pytest.approx(2 * stretched.volume / stretched.area, rel=0.15)
    assert srep.thickness.max() < 2.5 * srep.mean_thickness


def test_a_doubt_says_where_to_look(srep):
    mesh = sample()
    tail = mesh.vertices[mesh.vertices[:, 1].argmax()]
    spike = 9 * np.exp(-(norm(mesh.vertices - tail) ** 2) / 0.3)[:, None] * [0, 0, 1]
    spiked = load_surface(polydata(Mesh(mesh.vertices + spike, mesh.faces)), space="LPS")
    quality = assessed(srep, PosedSurface.of(spiked)).quality
    assert "from the surface at the thinner end" in quality.reason


def test_a_thin_shell_bent_through_half_a_turn_is_fitted():
    flat = ellipsoid((36, 14, 1.2), density=10)
    x, y, z = flat.vertices.T
    radius = 20 + z + y**2 / 60
    srep = fit(
        Mesh(np.column_stack([radius * np.sin(x / 20), y, radius * np.cos(x / 20)]), flat.faces)
    )
    assert srep.quality.verdict == "good"
    assert srep.thickness.max() == pytest.approx(2.4, rel=0.08)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_one_fit_needs_under_a_gigabyte():
    code = "from skeletal_learning import *; fit_srep(sample_shape()); print(open('/proc/self/status').read())"
    status = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout
    assert int(status.split("VmHWM:")[1].split()[0]) < 1_000_000
