"""Each number that a user can publish, and each verdict rule, against a value known otherwise."""

import json
from dataclasses import replace

import numpy as np
import pytest
import vtk

import skeletal_learning as sl
from shapes import box, branching, ellipsoid, joined, polydata, torus, write_mesh
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.srep.assessment import assessed
from skeletal_learning.srep.grid import Grid
from skeletal_learning.srep.model import SRep
from skeletal_learning.srep.verdicts import excess_findings, sheet_findings
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.model import PosedSurface
from studies import records

GRID = Grid()
A, B, C = AXES = (20, 10, 5)


def exact_srep(a=A, b=B, c=C):
    """An ellipsoid's, by SlicerSALT's formulae."""
    long, wide = a - c * c / a, b - c * c / b
    ball = GRID.on_unit_ball(1 - (wide / long) ** 2)
    return SRep.of(GRID, np.concatenate([ball[:61] * [long, wide, 0], ball[61:] * [a, b, c]]))


def exact_thickness():
    """Twice the distance from (x, y, 0) to (a x / A, b y / B, c sqrt(1 - ...)), at the 61 points."""
    u, v, _ = GRID.on_unit_ball(1 - ((B - C * C / B) / (A - C * C / A)) ** 2)[:61].T
    return 2 * np.sqrt((u * C * C / A) ** 2 + (v * C * C / B) ** 2 + C * C * (1 - u * u - v * v))


def quality_of(srep, mesh):
    return assessed(srep, PosedSurface.of(load_surface(polydata(mesh)))).quality


def test_an_ellipsoids_measures():
    assert exact_srep().measures() == pytest.approx(
        {
            "length_mm": 2 * A,
            "width_mm": 2 * B,
            "mean_thickness_mm": exact_thickness().mean(),
            "max_thickness_mm": 2 * C,
            "volume_mm3": 4 / 3 * np.pi * A * B * C,
        },
        rel=0.006,
    )


def test_length_follows_a_bent_spine():
    x, y, z = exact_srep().control_points.T
    bent = np.column_stack([(15 - z) * np.sin(x / 15), y, 15 - (15 - z) * np.cos(x / 15)])
    assert SRep.of(GRID, bent).length == pytest.approx(2 * A, rel=0.002)


def test_spokes_give_their_lengths_and_directions():
    srep = exact_srep()
    assert srep.spoke_lengths[6, 0] == pytest.approx(C)
    assert srep.spoke_directions[6, [0, 3, 6]] == pytest.approx(
        np.array([[0, 0, 1], [0, 1, 0], [0, 0, -1]])
    )


def test_the_files_of_a_fit_and_of_a_study_give_those_measures(run, tmp_path):
    path = write_mesh(tmp_path / "e.vtk", ellipsoid(AXES))
    run("fit", path, "-o", tmp_path)
    run("cohort", path, "-o", tmp_path / "study")
    report = json.loads((tmp_path / "e.report.json").read_text())
    row = records(tmp_path / "study/measures.csv")["e"]
    for measures, srep in ((report["measures"], "e"), (row, "study/native/e")):
        sheet = sl.load(tmp_path / f"{srep}.srep.json").control_points[:61]
        inscribed = 2 * ClosestPoints(ellipsoid(AXES)).distances(sheet)
        known = {**exact_srep().measures(), "mean_thickness_mm": inscribed.mean()}
        assert {name: float(measures[name]) for name in known} == pytest.approx(known, rel=0.012)
    assert float(row["surface_volume_mm3"]) == pytest.approx(4 / 3 * np.pi * A * B * C, rel=0.005)
    quality = sl.load(tmp_path / "study").results[0].fit.quality
    for name in ("mean_distance_mm", "max_distance_mm", "spoke_angle_deg"):
        assert float(row[name]) == pytest.approx(getattr(quality, name))
    assert float(row["spoke_imbalance"]) == pytest.approx(quality.asymmetry)


def test_an_exact_srep_is_faultless():
    quality = quality_of(exact_srep(), ellipsoid(AXES, density=8))
    assert quality.verdict == "good"
    assert quality.mean_distance_mm < 0.02
    assert quality.asymmetry == pytest.approx(0, abs=1e-12)
    assert (quality.crossed_cells, quality.sheet_points_outside, quality.handles) == (0, 0, 0)


def sphere_srep(radius, sheet_height=0.0):
    """Tips on a sphere, and every spoke from nearly one point."""
    ball = GRID.on_unit_ball()
    return SRep.of(
        GRID, np.concatenate([1e-6 * ball[:61] + [0, 0, sheet_height], radius * ball[61:]])
    )


def test_distances_between_spheres_that_touch():
    """Radius 10 inside radius 12, 2 off centre. The mean of |x - c| over a sphere is r + c^2 / 3r."""
    quality = quality_of(sphere_srep(10), ellipsoid((12, 12, 12), (2, 0, 0), 8))
    there, back = 12 - (10 + 4 / 30), 12 + 4 / 36 - 10
    assert quality.to_surface_mean_mm == pytest.approx(there, abs=0.04)
    assert quality.from_surface_mean_mm == pytest.approx(back, abs=0.04)
    assert quality.mean_distance_mm == pytest.approx((there + back) / 2, abs=0.04)
    assert (quality.to_surface_max_mm, quality.max_distance_mm) == pytest.approx((4, 4), abs=0.04)


def test_the_worst_distance_is_the_larger_of_the_two_ways():
    quality = quality_of(sphere_srep(10), box((20, 20, 20)))
    assert quality.to_surface_max_mm == pytest.approx(10 - 10 / 3**0.5, abs=0.3)
    assert (
        quality.from_surface_max_mm
        == quality.max_distance_mm
        == pytest.approx(10 * 3**0.5 - 10, abs=0.1)
    )


def test_the_spoke_angle_and_the_asymmetry_of_a_sheet_off_centre():
    normals = GRID.on_unit_ball()[61:]
    spokes = 10 * normals - [0, 0, 4]
    spokes[122:] *= 0.9
    lengths = np.linalg.norm(spokes, axis=1)
    angles = np.degrees(np.arccos((spokes * normals).sum(1) / lengths))
    up, down = lengths[:61], lengths[61:122]
    quality = quality_of(sphere_srep(10, 4), ellipsoid((10, 10, 10), density=12))
    assert quality.spoke_angle_deg == pytest.approx(angles.mean(), abs=0.5)
    assert quality.asymmetry == pytest.approx(np.mean((down - up) / ((up + down) / 2)), rel=1e-4)


def test_sheet_points_outside_and_crossed_cells_are_counted():
    points = exact_srep().control_points
    points[[3, 20, 40], 2] = 9
    assert quality_of(SRep.of(GRID, points), ellipsoid(AXES)).sheet_points_outside == 3
    srep = exact_srep()
    tips = srep.tips.copy()
    tips[[5, 6], 1:3] = tips[[6, 5], 1:3]  # the cell between them, and its neighbour to the spine
    assert quality_of(replace(srep, tips=tips), ellipsoid(AXES)).crossed_cells == 2


def test_handles_and_a_side_branch_are_measured():
    assert quality_of(exact_srep(), torus()).handles == 1
    tee = branching([[60, 0, 0], [-60, 0, 0], [0, 40, 0]], 3)
    assert quality_of(exact_srep(), tee).side_branch == pytest.approx((40 - 3) / 126, abs=0.04)


@pytest.mark.parametrize(
    ("figure", "code", "good", "usable"),
    [
        ("mean_distance_mm", "sheet.mean_distance", 1.6, 3),
        ("max_distance_mm", "sheet.max_distance", 16, 40),
        ("volume", "sheet.volume", 1060, 1250),
        ("crossed_cells", "sheet.crossed", 0, 14.4),
        ("sheet_points_outside", "sheet.outside", 0.035 * 61, 6.1),
        ("side_branch", "sheet.branch", 0.1, None),
    ],
)
def test_each_verdict_rule_is_the_manuals(srep, figure, code, good, usable):
    def verdict(value):
        changes = {"surface_volume_mm3": 1000, **({} if figure == "volume" else {figure: value})}
        quality = replace(srep.quality, **changes)
        findings = sheet_findings(quality, GRID, value if figure == "volume" else 1000, 100, "", 3)
        assert {finding.code for finding in findings} <= {code}
        return quality.with_findings(findings).verdict

    assert [verdict(0.999 * good), verdict(1.001 * good + 0.001)] == ["good", "check"]
    assert verdict(0.999 * (usable or 1e9)) == "check"
    assert not usable or verdict(1.001 * usable) == "failed"


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"thickness_ratio": 1.74}, "good"),
        ({"thickness_ratio": 1.76}, "failed"),
        ({"thickness_ratio": 1.44, "side_branch": 0.2}, "check"),
        ({"thickness_ratio": 1.46, "side_branch": 0.2}, "failed"),
        ({"handles": 1, "to_surface_max_mm": 5.9}, "good"),
        ({"handles": 1, "to_surface_max_mm": 6.1}, "check"),
        ({"handles": 0, "to_surface_max_mm": 6.1}, "good"),
    ],
)
def test_the_rules_for_thickness_and_tunnels_are_the_manuals(srep, figures, verdict):
    quality = replace(srep.quality, **figures)
    findings = sheet_findings(quality, GRID, quality.surface_volume_mm3, 100, "", 3)
    assert quality.with_findings(findings).verdict == verdict


@pytest.mark.parametrize(
    ("flatness", "branch", "doubts"), [(11.9, 0.11, 1), (12.1, 0.19, 0), (12.1, 0.21, 1)]
)
def test_a_thin_sheets_lobe_is_no_branch(srep, flatness, branch, doubts):
    quality = replace(srep.quality, side_branch=branch)
    assert (
        len(sheet_findings(quality, GRID, quality.surface_volume_mm3, 100, "", flatness)) == doubts
    )


@pytest.mark.parametrize(("peak", "doubts"), [(6.9, 0), (7.1, 1)])
def test_the_rule_for_one_points_thickness_is_the_manuals(peak, doubts):
    thickness = np.array([2, 2, 2, 9, peak])
    assert len(excess_findings(thickness, np.array([2, 2, 2, 9, 1]))) == doubts


def test_the_thickness_ratio_is_one_if_medial_and_else_the_spokes_over_the_ball():
    assert quality_of(exact_srep(), ellipsoid(AXES)).thickness_ratio == pytest.approx(1, abs=0.01)
    # From 4 mm off a sphere's centre, the ball's radius is 6 mm.
    srep = sphere_srep(10, 4)
    known = np.median(srep.thickness) / 12
    assert quality_of(srep, ellipsoid((10, 10, 10), density=12)).thickness_ratio == pytest.approx(
        known, rel=0.01
    )


@pytest.mark.parametrize(("share", "severity"), [(0.04, "note"), (0.06, "check")])
def test_what_cleaning_changes_needs_a_look_from_one_part_in_twenty(share, severity):
    sphere = vtk.vtkSphereSource()
    sphere.SetRadius(10)
    sphere.SetThetaResolution(60)
    sphere.SetPhiResolution(200)
    sphere.Update()
    ball = from_polydata(sphere.GetOutput())
    other = Mesh(ball.vertices * share ** (1 / 3), ball.faces)
    apart = Mesh(other.vertices + 40, other.faces)
    # A cap of height h leaves a hole of area pi h (20 - h) in an area of 20 pi (20 - h).
    holed = ball.subset(ball.vertices[ball.faces.T][..., 2].max(0) < 10 - 20 * share + 0.03)
    for mesh, code in (
        (joined(ball, apart), "dropped"),
        (joined(ball, other), "filled"),
        (holed, "holes"),
    ):
        (finding,) = load_surface(polydata(mesh)).findings
        assert (finding.code, finding.severity) == (f"input.{code}", severity)
        assert float(finding.message.split("%")[0].split()[-1]) == pytest.approx(
            100 * share, abs=0.5
        )


def test_the_distances_of_compare(run, tmp_path):
    """From a sphere of radius 10 to one of 12 that touches it, the gap is 12 - |x - c|."""
    gaps = np.sort(12 - np.sqrt(104 - 40 * np.linspace(-1, 1, 20001)))
    known = {"mean": gaps.mean(), "rms": np.sqrt(np.mean(gaps**2)), "p95": gaps[19000], "max": 4}
    inner = write_mesh(tmp_path / "a.vtk", ellipsoid((10, 10, 10), density=10))
    outer = write_mesh(tmp_path / "b.vtk", ellipsoid((12, 12, 12), (2, 0, 0), 10))
    run("compare", inner, outer, "-o", tmp_path)
    report = json.loads((tmp_path / "a_to_b.compare.json").read_text())
    assert report["a_to_b_mm"] == pytest.approx(known, abs=0.03)
    assert report["b_to_a_mm"]["mean"] == pytest.approx(2 + 4 / 36, abs=0.03)
    both = sl.compare(inner, polydata(box((20, 20, 20))), space="LPS")
    assert both.hausdorff == pytest.approx(10 * 3**0.5 - 10, abs=0.03)
    assert both.mean == pytest.approx((both.a_to_b.mean + both.b_to_a.mean) / 2)


def test_an_rbf_fits_error_is_its_distance_from_the_input():
    cube = polydata(box((20, 14, 9)))
    shape = sl.fit_rbf(cube, space="LPS", units=150, spacing=0.1)
    measured = sl.compare(cube, shape, space="LPS").a_to_b
    assert shape.error.mean == pytest.approx(measured.mean, rel=0.2)
    assert measured.p95 < shape.error.p99 < shape.error.max
    assert shape.error.max == pytest.approx(measured.max, rel=0.5)
    assert shape.titled_measures()["RBF volume (mm3)"] == pytest.approx(20 * 14 * 9, rel=0.02)
