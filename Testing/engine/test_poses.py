"""A cohort's poses and hands are noticed before its template is made, and are obeyed or refused."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import skeletal_learning as sl
from shapes import DATA, ellipsoid, motion, needs_data, subject, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.study.seam.procrustes import MIRROR, degrees_between
from studies import write_table

SAME = np.eye(4)
RAS = np.diag([-1.0, -1, 1, 1])


def fitted(folder, meshes, **columns):
    paths = [write_mesh(folder / f"s{index:02}.vtk", mesh) for index, mesh in enumerate(meshes)]
    table = write_table(folder / "t.csv", ["path", *columns], *zip(paths, *columns.values()))
    return sl.fit_cohort(table, folder / "study")


def turns(study, moves):
    """How far each included case, less the move that it was given, lies from the first."""
    linear = [
        (own.matrix @ move)[:3, :3] for own, move in zip(study.results, moves) if own.included
    ]
    return degrees_between(np.array(linear), linear[0])


def moved_subjects(moves):
    return [subject(seed).transformed(move) for seed, move in enumerate(moves)]


@pytest.mark.parametrize("poses", ["alike", "any"])
def test_right_sides_that_were_mirrored_already_are_not_mirrored_again(tmp_path, poses):
    moves = [SAME if poses == "alike" else motion(seed) for seed in range(8)]
    study = fitted(tmp_path, moved_subjects(moves), side="LR" * 4)
    assert [(own.included, own.mirrored) for own in study.results] == [(True, False)] * 8
    assert turns(study, moves).max() < 10
    assert [finding.code for finding in study.findings] == ["run.sides"]
    assert "lateral" not in study.anatomy.directions
    assert "already had the same hand" in (study.folder / "report.html").read_text(encoding="utf-8")

    (tmp_path / "later").mkdir()
    paths = [
        write_mesh(tmp_path / f"later/t{n}.vtk", subject(9).transformed(move))
        for n, move in enumerate([SAME, MIRROR])
    ]
    table = write_table(tmp_path / "later.csv", ["path", "side"], *zip(paths, "RR"))
    *_, alike, unmirrored = sl.fit_cohort(table, tmp_path / "more", reference=study.folder).results
    assert (alike.included, alike.mirrored, unmirrored.included) == (True, False, False)


def test_true_right_sides_are_mirrored_and_those_among_them_that_were_already_are_left_out(
    tmp_path,
):
    moves = [SAME] * 5 + [MIRROR] * 4 + [SAME] * 2
    study = fitted(tmp_path, moved_subjects(moves), side="L" * 5 + "R" * 6)
    assert [own.included for own in study.results] == [True] * 9 + [False] * 2
    assert "mirrored already?" in study.results[-1].reason
    assert (
        "2 of 11 lie turned or mirrored against the rest ('s09', 's10')"
        in study.findings[0].message
    )
    assert turns(study, moves).max() < 10


@pytest.mark.parametrize(("others", "directions"), [(2, 6), (5, 0)])
def test_meshes_in_two_spaces_are_matched_and_name_directions_only_if_most_agree(
    tmp_path, others, directions
):
    moves = [SAME] * (10 - others) + [RAS] * others
    study = fitted(tmp_path, moved_subjects(moves))
    assert len(turns(study, moves)) == 10
    assert turns(study, moves).max() < 10
    assert [finding.code for finding in study.findings] == ["run.poses"]
    assert len(sl.load(study.folder).anatomy.directions) == directions


def gland(seed):
    """Round, with axes that are any way up, and a blunt point that is always at the bottom."""
    rng = np.random.default_rng(seed)
    ball = ellipsoid(rng.permutation([19, 20, 21]), density=10)
    vertices = ball.vertices @ Rotation.random(random_state=seed).as_matrix()
    vertices[:, :2] *= 1 + vertices[:, 2:] / 60
    return Mesh(vertices, ball.faces)


def test_round_organs_share_the_pose_of_their_surfaces_though_their_grids_do_not(tmp_path):
    study = fitted(tmp_path, map(gland, range(12)))
    tilts = [np.degrees(np.arccos(own.matrix[2, 2])) for own in study.results if own.included]
    assert study.anatomy.name([0, 0, 1]) == "superior"
    assert len(tilts) >= 9  # the others' own axes are a second way to match, so they are left out
    assert max(tilts) < 25


def test_the_scanner_is_obeyed_for_a_whole_cohort_and_refused_for_a_case_alone(tmp_path):
    balls = [ellipsoid([19, 20, 21]).transformed(motion(seed)) for seed in range(6)]
    study = fitted(tmp_path, balls, labelling=["scanner"] * 6)
    assert [(own.included, own.mirrored) for own in study.results] == [(True, False)] * 6
    assert turns(study, [SAME] * 6).max() < 30
    (first, *_) = fitted(tmp_path, balls, labelling=["scanner", *["accept"] * 5]).results
    assert (first.verdict, first.included) == ("check", False)
    assert "share no pose in the scanner" in first.reason


@needs_data
def test_no_real_prostate_that_counts_is_upside_down(tmp_path):
    paths = sorted((DATA / "organs/prostates/Bosma22b").iterdir())
    study = sl.fit_cohort(paths, tmp_path)
    tilts = [
        degrees_between(own.matrix[:3, :3], np.eye(3)) for own in study.results if own.included
    ]
    assert len(tilts) >= 24
    assert max(tilts) < 45
