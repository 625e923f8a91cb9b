"""A subject's visits share a sheet, and their change is measured where it is."""

from dataclasses import replace

import numpy as np
import pytest

import skeletal_learning as sl
from shapes import ellipsoid, motion, sample, subject, write_mesh
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.neighbours import tree
from skeletal_learning.study.seam.procrustes import alignment
from studies import records, write_table

END = sample().vertices[sample().vertices[:, 1].argmax()]
LOSS = np.exp(-(norm(sample().vertices - END) ** 2) / 32)  # mm in a year, at each vertex
DATES = ["2020-01-01", "2021-01-01", "2022-01-01"]


def visit(person, year, noise=None):
    """Odd people lose tissue at one end. Every scan has a pose, and a little noise, of its own."""
    mesh = subject(person)
    noise = year if noise is None else noise
    ripple = np.sin(mesh.vertices @ np.random.default_rng([person, noise]).normal(size=3) / 2)
    depths = person % 2 * year * LOSS / 2 + 0.02 * ripple
    later = Mesh(mesh.vertices - depths[:, None] * mesh.vertex_normals, mesh.faces)
    return later.transformed(motion(10 * person + noise))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visits")
    rows = [
        [
            write_mesh(folder / f"p{person:02}_{year}.vtk", visit(person, year)),
            f"p{person:02}",
            DATES[year],
            "ab"[person % 2],
        ]
        for person in range(14)
        for year in ((0, 2) if person > 3 else (0, 1, 2))
    ]
    return sl.fit_cohort(
        write_table(folder / "table.csv", ["path", "subject", "time", "group"], *rows),
        folder / "study",
    )


def test_a_loss_at_an_end_is_measured_in_full_on_one_sheet(study):
    first, last = (result for result in study.results if result.case.subject == "p05")
    nearest = tree(visit(5, 0).vertices).query(first.native.tips)[1]
    true, measured = -LOSS[nearest], last.native.spoke_lengths - first.native.spoke_lengths
    assert np.sum(true * measured) / np.sum(true**2) == pytest.approx(1, abs=0.12)
    assert np.abs(measured - true).mean() < 0.04
    sides = [norm(np.diff(result.native.sheet, axis=0)) for result in (first, last)]
    assert sides[0] == pytest.approx(sides[1], abs=1e-6)


def test_each_subjects_change_is_written_by_the_year(study):
    changes, measures = records(study.folder / "change.csv"), records(study.folder / "measures.csv")
    volumes = [float(measures[f"p01_{year}"]["volume_mm3"]) for year in range(3)]
    row = changes["p01"]
    assert (len(changes), row["visits"], float(row["span"])) == (
        14,
        "3",
        pytest.approx(2, abs=0.005),
    )
    assert float(row["volume_mm3_change"]) == pytest.approx(volumes[2] - volumes[0], rel=1e-4)
    assert float(row["volume_mm3_rate"]) == pytest.approx(
        np.polyfit(range(3), volumes, 1)[0], rel=0.005
    )
    assert volumes[2] - volumes[0] == pytest.approx(
        visit(1, 2).volume - visit(1, 0).volume, rel=0.1
    )
    thickness = [
        float(records(study.folder / "thickness.csv")[f"p01_{year}"]["line00_step2"])
        for year in range(3)
    ]
    assert float(row["line00_step2_rate"]) == pytest.approx(
        np.polyfit(range(3), thickness, 1)[0], abs=1e-3
    )


def test_group_by_time_finds_the_loss_at_its_end(study, tmp_path):
    result = sl.analyse(study, "group * time", permutations=999)
    effects = result.maps["displacement"]
    first = study.results[0]
    end = (first.matrix @ motion(0) @ [*END, 1])[:3]
    from_end = norm(study.mean_shape.boundary.vertices - end)
    assert result.model.contrasts == ["b minus a, per unit of time"]
    assert effects.effect.min() == pytest.approx(-0.5, abs=0.1)
    assert effects.p[from_end.argmin()] <= 0.05
    assert np.abs(effects.effect[from_end > 12]).max() < 0.06
    page = sl.save_statistics(tmp_path, result, sl.reliability(study)).read_text(encoding="utf-8")
    assert "32 cases of 14 subjects" in page
    assert "generalised least squares" in page


def test_reliability_is_high_but_where_tissue_was_lost(study):
    found = sl.reliability(study)
    assert np.median(found.maps["displacement"].icc) > 0.9
    assert found.maps["displacement"].error.max() == pytest.approx(0.45, abs=0.12)


def test_no_visit_is_favoured_and_one_that_does_not_match_says_so(tmp_path):
    paths = [write_mesh(tmp_path / f"v{year}.vtk", visit(1, year)) for year in (0, 2)]
    stretched = visit(1, 0).transformed(np.diag([1.3, 1.3, 1.3, 1]))
    others = [
        write_mesh(tmp_path / "other.vtk", stretched),
        write_mesh(tmp_path / "ball.vtk", ellipsoid([9, 8, 7])),
    ]

    def fitted(name, listed):
        rows = [[path, "p", time] for time, path in enumerate(listed)]
        table = write_table(tmp_path / f"{name}.csv", ["path", "subject", "time"], *rows)
        return {result.case.id: result for result in sl.fit_cohort(table, tmp_path / name).results}

    forward, backward, mixed = (
        fitted("a", paths),
        fitted("b", paths[::-1]),
        fitted("c", paths + others),
    )
    assert forward["v0"].native.tips == pytest.approx(backward["v0"].native.tips)
    assert [mixed[name].fit.shares_a_sheet for name in ("v0", "v2", "other", "ball")] == [
        True,
        True,
        False,
        False,
    ]
    assert "could not be matched" in mixed["other"].reason


def test_a_dent_moves_no_other_place_since_a_subjects_visits_are_aligned_as_one(study):
    first, last = (result.aligned for result in study.results if result.case.subject == "p05")
    assert last.sheet == pytest.approx(first.sheet, abs=1e-6)
    is_far = LOSS[tree(visit(5, 0).vertices).query(study.results[14].native.tips)[1]] < 0.001
    assert study.results[14].case.id == "p05_0"
    assert norm(last.tips - first.tips)[is_far].mean() < 0.03


def test_a_study_whose_visits_were_aligned_alone_gives_the_same_finding(study):
    def aligned_alone(result):
        matrix = alignment(result.fit.points, study.target, scale=False)
        return replace(result, matrix=matrix)

    old = replace(study, results=list(map(aligned_alone, study.results)), format_version=3)
    assert np.abs(old.data.control_points - study.data.control_points).max() > 0.02
    then, now = (sl.analyse(own, "time", permutations=19) for own in (old, study))
    assert then.maps["displacement"].effect == pytest.approx(now.maps["displacement"].effect)


def test_an_excluded_visit_is_as_if_it_had_not_been_listed(tmp_path):
    rows = []
    for person, year in np.ndindex(3, 3):
        mesh = visit(2 * person + 1, -8 if year == 2 else year, noise=year)
        path = write_mesh(tmp_path / f"p{person}_{year}.vtk", mesh)
        rows.append([path, person, year, "swollen" * (year == 2)])

    def fitted(name, rows, **options):
        table = write_table(tmp_path / "t.csv", ["path", "subject", "time", "exclude"], *rows)
        return sl.fit_cohort(table, tmp_path / name, **options)

    without = fitted("without", [row for row in rows if not row[3]])
    counted = fitted("counted", [row[:3] for row in rows])
    assert fitted("excluded", rows).data.control_points == pytest.approx(
        without.data.control_points
    )
    later = fitted("later", rows, reference=counted.folder)
    assert [result.fit.shares_a_sheet for result in later.results] == [True, True, False] * 3
    kept = [counted.data.rows[name] for name in without.data.ids]
    assert np.abs(counted.data.thickness.values[kept] - later.data.thickness.values).max() > 0.3

    table = write_table(tmp_path / "x.csv", ["id", "exclude"], *([r[0].stem, r[3]] for r in rows))
    account, finding = sl.analyse(counted, "time", table=table, alpha=0.3).findings
    assert account.message == "x.csv is joined on id"
    assert "'p0_2', 'p1_2', 'p2_2' had a part in the fits" in finding.message
