"""How far a finding reaches: TFCE, the global test, profiles, carried measures and subsets."""

import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import read_csv
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

import skeletal_learning as sl
from bones import study_of
from designs import design_of
from shapes import ellipsoid, motion, torus
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.sections import Sections
from skeletal_learning.io.markups import Landmarks, write_landmarks
from skeletal_learning.stats import inference
from skeletal_learning.stats.enhancement import STEPS, Extent
from skeletal_learning.stats.fields import Field
from studies import snapshot

MESH = torus(around=20, across=8)
EXTENT = Extent(MESH.edges, MESH.vertex_areas)
GROUPS = np.arange(16) % 2


def graph(edges):
    return sparse.csr_matrix((np.ones(len(edges)), edges.T), shape=(len(MESH.vertices),) * 2)


def smooth_noise(rng, rows):
    neighbours = graph(MESH.edges) + graph(MESH.edges).T
    noise = rng.normal(size=(rows, len(MESH.vertices)))
    return (noise + noise @ neighbours) / np.sqrt(7)


def by_definition(t):
    sums, step = np.zeros(len(t)), np.abs(t).max() / STEPS
    for height in step * np.arange(1, STEPS + 1):
        for inside in (t >= height - 1e-6 * step, -t >= height - 1e-6 * step):
            labels = connected_components(graph(MESH.edges[inside[MESH.edges].all(1)]), False)[1]
            sums += inside * np.bincount(labels, MESH.vertex_areas)[labels] * height**2 * step
    return sums


def enhanced(values, groups=GROUPS, count=99, seed=0):
    part = inference.TermMap(design_of(groups), Field(values), np.eye(1), EXTENT, True)
    return inference.tested_maps({"map": [part]}, count, seed)[0]["map"][0]


def test_tfce_is_its_definition():
    rng = np.random.default_rng(0)
    maps = np.vstack(
        [smooth_noise(rng, 2), rng.normal(size=(2, 160)), rng.integers(-2, 3, (1, 160))]
    )
    assert EXTENT.enhanced(maps) == pytest.approx(np.array(list(map(by_definition, maps))))
    level = EXTENT.enhanced(np.full((1, 160), 3.0))
    assert level == pytest.approx(MESH.area * 3**3 / 3, rel=0.02)
    assert not EXTENT.enhanced(np.zeros((1, 160))).any()


def test_the_p_of_tfce_and_of_the_whole_shape_are_those_of_every_relabelling(monkeypatch):
    """Welch's t, for the twenty ways to split six people in two."""
    monkeypatch.setattr(inference.LinearModel, "spreads", lambda self, field: np.ones(6))
    groups = np.arange(6) % 2
    values = smooth_noise(np.random.default_rng(1), 6) + 0.8 * groups[:, None]
    found = enhanced(values, groups, count=720)
    splits = [np.array([way >> row & 1 for row in range(6)], bool) for way in range(64)]
    t = [
        stats.ttest_ind(values[own], values[~own], equal_var=False)[0]
        for own in splits
        if own.sum() == 3
    ]
    seen = stats.ttest_ind(values[groups == 1], values[groups == 0], equal_var=False)[0]
    largest = np.array([by_definition(own).max() for own in t])
    expected = np.mean(largest[:, None] >= 0.9999 * by_definition(seen), axis=0)
    assert found.p == pytest.approx(np.maximum(expected, found.p_uncorrected))
    means = np.square(t) @ MESH.vertex_areas
    whole = np.mean(means >= 0.9999 * seen**2 @ MESH.vertex_areas)
    assert inference.global_p([[found]]) == [pytest.approx(whole)]


def test_the_global_test_counts_each_vertex_by_its_area():
    """The groups differ only on a half of the mesh that has next to no area."""
    is_small = np.arange(len(MESH.vertices)) % 2 == 0
    noise = np.random.default_rng(3).normal(size=(8, len(is_small)))
    values = np.repeat(noise, 2, axis=0) + 3 * np.outer(GROUPS, is_small)

    def global_p(areas):
        extent = Extent(MESH.edges, areas)
        part = inference.TermMap(design_of(GROUPS), Field(values), np.eye(1), extent, False)
        return inference.global_p([inference.tested_maps({"map": [part]}, 99, 0)[0]["map"]])

    assert global_p(np.where(is_small, 1e-9, 1)) == [1]
    assert global_p(np.where(is_small, 1, 1e-9)) == [0.01]


def test_tfce_and_the_global_test_keep_their_level_and_find_a_wide_weak_effect():
    rng = np.random.default_rng(2)
    nulls = [enhanced(smooth_noise(rng, 16), count=39, seed=seed) for seed in range(200)]
    assert 0.015 <= np.mean([each.p.min() <= 0.05 for each in nulls]) <= 0.085
    assert 0.015 <= np.mean([inference.global_p([[each]])[0] <= 0.05 for each in nulls]) <= 0.085
    found = enhanced(smooth_noise(rng, 16) + 0.9 * GROUPS[:, None], count=199)
    assert np.mean(found.p <= 0.05) > 3 * np.mean(found.low > 0)
    assert inference.global_p([[found]]) == [1 / 200]


def test_sections_of_a_ring_take_one_limb_or_both():
    ring, plane = torus(), (np.array([[12.0, 0.1, 0]]), np.array([[0, 1.0, 0]]))
    one, both = (Sections(ring, *plane, nearest_loop=only) for only in (True, False))
    assert one.areas(ring.vertices, plane[1]) == pytest.approx(np.pi * 4**2, rel=0.01)
    assert both.areas(2 * ring.vertices, plane[1]) == pytest.approx(8 * np.pi * 4**2, rel=0.01)
    assert both.ranges(ring.vertices[:, 0]) == pytest.approx(32, rel=0.01)
    assert one.means(ring.vertices[:, 0]) == pytest.approx(12, rel=0.01)


@pytest.mark.parametrize("representation", ["srep", "surface"])
def test_profiles_are_those_of_ellipsoids_in_their_own_mm(tmp_path, representation):
    sizes = np.array([[24, 12, 6], [24, 12, 5], [28.8, 14.4, 7.2]])
    meshes = [ellipsoid(axes).transformed(motion(seed)) for seed, axes in enumerate(sizes)]
    options = {"representation": representation, "scale": True}
    study = study_of(tmp_path, meshes, options, labelling=["accept"] * 3)
    profiles = study.data.profiles
    middle = len(profiles.positions) // 2
    at = {name: values[:, middle] for name, values in profiles.values.items()}
    assert at["section_mm2"] == pytest.approx(np.pi * sizes[:, 1] * sizes[:, 2], rel=0.02)
    assert at["width_mm"] == pytest.approx(2 * sizes[:, 1], rel=0.02)
    along = (
        (profiles.positions - profiles.positions[middle])
        / np.ptp(study.data.mean.boundary.vertices @ study.representation.axes(study.mean)[:, 0])
        * 2
    )
    expected = np.pi * 12 * 6 * (1 - along**2)
    assert profiles.values["section_mm2"][0, 2:-2] == pytest.approx(expected[2:-2], rel=0.05)
    if representation == "srep":
        assert at["thickness_mm"] == pytest.approx(2 * sizes[:, 2], rel=0.02)


def test_the_dent_is_found_along_the_spine_and_by_tfce(people, run, tmp_path):
    code, said, _ = run(
        "stats",
        people.folder,
        "--formula",
        "group",
        "--where",
        "side=L",
        "--correction",
        "tfce",
        "--permutations",
        299,
        "-o",
        tmp_path,
    )
    assert (code, said.splitlines()[0]) == (0, "the effect of group in 34 cases whose side is L:")
    assert "threshold-free" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert read_csv(tmp_path / "global.csv").p[0] < 0.05
    tested = read_csv(tmp_path / "profiles.csv").query("profile == 'thickness_mm'")
    cases = read_csv(people.folder / "measures.csv").query("side == 'left'")
    own = read_csv(people.folder / "profiles.csv").merge(cases[["id", "group"]])
    means = own.pivot_table("thickness_mm", "spine_point", "group")
    assert tested.effect.to_numpy() == pytest.approx(
        (means.patient - means.control).to_numpy(), abs=1e-6
    )
    assert tested.p.to_numpy()[tested.effect.argmin()] < 0.05 < tested.p.median()
    before = snapshot(tmp_path)
    assert "--overwrite" in run("stats", people.folder, "--formula", "group", "-o", tmp_path)[2]
    assert snapshot(tmp_path) == before


def test_profiles_keep_their_level(people, tmp_path):
    values = np.hstack(list(people.data.profiles.values.values()))[:48:2]
    rng, alarms = np.random.default_rng(0), []
    for seed in range(300):
        part = inference.TermMap(design_of(rng.permutation(24) % 2), Field(values), np.eye(1))
        alarms.append(inference.tested_maps({"": [part]}, 39, seed)[0][""][0].p.min() <= 0.05)
    assert 0.01 <= np.mean(alarms) <= 0.08


def test_where_chooses_by_meaning_and_refuses_what_is_not_there(people):
    cases = read_csv(people.folder / "measures.csv").query("side == 'left' and site != 'c'")
    men = cases[cases.sex.isin(["M", "male"])]
    result = sl.analyse(people, "age", where="Sex=m, site=A,b, side=left", permutations=19)
    assert result.sample.ids == list(men.id)
    assert result.measures["volume_mm3"].effect == pytest.approx(
        smf.ols("volume_mm3 ~ age", men).fit().params["age"]
    )
    assert result.sample.left_out["p002_left"] == "its site is not A or b"
    assert len(sl.classify(people, "group", where="side=left", permutations=19).labels) == 34
    for where, message in {
        "site=d": "no case's site is 'd'; there are 'a', 'b', 'c'",
        "age>60": "as COLUMN=LEVEL",
        "site!=a": "as COLUMN=LEVEL",
        "town=a": "no column 'town'",
        "id=p000_left,side=right": "no case whose id is p000_left, and side is right",
    }.items():
        with pytest.raises(sl.InputError, match=message):
            sl.analyse(people, "age", where=where)


def test_carried_measures_are_tested_and_stale_ones_refused(people, run, tmp_path):
    vertices = people.mean_shape.boundary.vertices
    write_landmarks(tmp_path / "a.mrk.json", Landmarks(["a", "b", "=c"], vertices[[0, 500, 1500]]))
    sl.save_carried(tmp_path / "marks", sl.carry(people, tmp_path / "a.mrk.json"))
    arguments = (
        "--formula",
        "group",
        "--where",
        "side=left",
        "--where",
        "site=a,b",
        "--permutations",
        19,
    )
    assert (
        run(
            "stats",
            people.folder,
            *arguments,
            "--carried",
            tmp_path / "marks",
            "-o",
            tmp_path / "out",
        )[0]
        == 0
    )
    cases = read_csv(people.folder / "measures.csv").query("side == 'left' and site != 'c'")
    means = (
        read_csv(tmp_path / "marks/distances.csv")
        .merge(cases[["id", "group"]])
        .drop(columns="id")
        .groupby("group")
        .mean()
    )
    tested = read_csv(tmp_path / "out/carried.csv", index_col="measure")
    assert tested.effect.to_dict() == pytest.approx(
        (means.loc["patient"] - means.loc["control"]).to_dict()
    )
    record = json.loads((tmp_path / "marks/carried.json").read_text())
    (tmp_path / "marks/carried.json").write_text(json.dumps(record | {"fits_digest": "another"}))
    with pytest.raises(sl.InputError, match="run carry again"):
        sl.analyse(people, "group", carried=tmp_path / "marks")


def test_open_surfaces_have_a_profile_of_width_alone(tmp_path):
    whole = ellipsoid((24, 12, 6))
    half = whole.subset(whole.area_vectors[:, 2] > 0)
    meshes = [Mesh(half.vertices * [1, width, 1], half.faces) for width in (1, 1.1)]
    profiles = study_of(tmp_path, meshes, labelling=["accept"] * 2).data.profiles.values
    assert {name: own[:, 7] for name, own in profiles.items()} == {
        "width_mm": pytest.approx([24, 26.4], rel=0.02)
    }
