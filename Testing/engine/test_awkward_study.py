"""From an awkward study to its findings, each against an answer that is known another way."""

import json
import shutil

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import read_csv
from scipy import stats

import awkward_study as planted
import skeletal_learning as sl
from examples import DOCS
from shapes import subject, write_mesh
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.polydata import from_polydata
from skeletal_learning.report.statistics.figures import _effect_maps
from skeletal_learning.report.statistics.options import FigureOptions
from studies import records, write_subjects, write_table


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    planted.write(folder)
    return sl.fit_cohort(folder / "cases.csv", folder / "study", table=folder / "people.csv")


@pytest.fixture(scope="module")
def cases(study):
    """The included rows of the study's own table, with each series' years."""
    table = read_csv(study.folder / "measures.csv").query("included == 1")
    table["series"] = table["subject"] + table["side"]
    table["years"] = table["time"] - table.groupby("series")["time"].transform("min")
    return table


@pytest.fixture(scope="module")
def three(study):
    return sl.analyse(study, "group * time + side", test="group", permutations=999)


def more(path, cases, **columns):
    return write_table(path, ["id", *columns], *zip(cases["id"], *columns.values()))


def test_each_case_has_its_own_persons_columns_and_volume(study, cases):
    assert set(cases["id"]) == {name for name, *_ in planted.scans()} - {planted.EXCLUDED}
    known = {name: rest for name, *rest in planted.scans()}
    for row in cases.itertuples():
        assert row.group == planted.group(known[row.id][0])
        assert row.volume_mm3 == pytest.approx(planted.shape(*known[row.id]).volume, rel=0.015)
    assert set(read_csv(study.folder / "profiles.csv")["id"]) == set(cases["id"])


def test_each_sides_change_runs_from_its_first_visit_to_its_last(study):
    changes = read_csv(study.folder / "change.csv", index_col=["subject", "side"])
    assert len(changes) == 2 * planted.PEOPLE
    assert changes.loc[("p04", "left"), ["visits", "span"]].tolist() == [2, 1]
    for person in (2, 5):
        volumes = [planted.shape(person, "left", visit).volume for visit in "yzx"]
        left, right = (changes.loc[f"p{person:02}", side] for side in ("left", "right"))
        assert left["volume_mm3_change"] == pytest.approx(volumes[2] - volumes[0], rel=0.1)
        assert left["volume_mm3_rate"] == pytest.approx((volumes[2] - volumes[0]) / 2.5, rel=0.1)
        assert abs(right["volume_mm3_rate"]) < 0.25 * abs(left["volume_mm3_rate"])


def test_change_is_that_within_each_series_though_time_is_age_and_a_score_is_missing(study, cases):
    found = sl.analyse(study, "ill * time + score + side", permutations=999)
    complete = cases.dropna(subset="score").assign(is_ill=lambda own: 1.0 * (own["ill"] == "yes"))
    known = smf.ols("volume_mm3 ~ C(series) + time + is_ill:time", complete).fit()
    assert found.sample.ids == list(complete["id"])
    assert found.sample.left_out["p01_left_x"] == "it has no value for score"
    assert found.model.contrasts == ["yes minus no, per unit of time"]
    assert found.measures["volume_mm3"].effect == pytest.approx(
        known.params["is_ill:time"], rel=1e-5
    )
    assert found.measures["volume_mm3"].p < 0.01
    assert (found.resampling.permutes, found.resampling.flips) == (True, False)
    assert "the model also has first(time)" in found.findings[0].message


@pytest.mark.parametrize("formula", ["time", "age", "time + age", "time + whole_years", "years"])
def test_older_peoples_smaller_size_is_no_change(study, cases, tmp_path, formula):
    steady = cases[cases["group"] != "c"]
    ages = {"age": steady["time"], "whole_years": steady["time"] // 1, "years": steady["years"]}
    table = more(tmp_path / "t.csv", steady, **ages, chosen=np.arange(len(steady)) % 7 == 0)
    found = sl.analyse(study, f"{formula} + first(chosen)", table=table, permutations=999)
    known = smf.ols("volume_mm3 ~ C(series) + time", steady).fit()
    assert found.measures["volume_mm3"].effect == pytest.approx(known.params["time"], rel=1e-5)
    assert min(effects.p.min() for effects in found.maps.values()) > 0.05
    assert "from change within subjects" in found.summary()


def test_what_differs_between_people_is_a_term_of_its_own(study, cases):
    found = sl.analyse(study, "first(time) + ill * time + side", permutations=999)
    first = cases.query("years == 0")
    known = smf.ols("volume_mm3 ~ time + ill + side", first).fit()
    assert found.model.contrasts == ["per unit of first(time)"]
    assert found.measures["volume_mm3"].effect == pytest.approx(known.params["time"], rel=0.05)
    assert found.measures["volume_mm3"].p < 0.01


def test_a_groups_effect_is_adjusted_for_the_ages_at_which_people_began(study, cases, tmp_path):
    steady = cases[cases["group"] != "c"]
    is_old = steady["time"] - steady["years"] > 64
    table = more(tmp_path / "t.csv", steady, old=is_old)
    plain, adjusted = (
        sl.analyse(study, formula, table=table, permutations=999).measures["volume_mm3"]
        for formula in ("old + side", "old + side + time")
    )
    assert plain.p < 0.05 < adjusted.p


def test_each_pair_of_groups_has_its_own_result(three, tmp_path):
    sl.save_statistics(tmp_path, three)
    assert three.model.contrasts == ["b minus a", "c minus a", "c minus b"]
    assert [three.share("thickness", pair) > 0 for pair in three.model.contrasts] == [0, 1, 1]
    assert three.share("thickness") > 0
    assert "for group b minus group a: no point shows" in three.contrast_summaries()[0]
    pairs = read_csv(tmp_path / "measures.csv", index_col=["measure", "contrast"])
    thickness = pairs.loc["mean_thickness_mm"]
    assert (thickness["p"] <= 0.05).tolist() == [False, True, True]
    assert thickness["effect"] @ [1, -1, 1] == pytest.approx(0, abs=1e-6)
    assert float(records(tmp_path / "overall.csv")["mean_thickness_mm"]["p"]) < 0.05
    regions = read_csv(tmp_path / "regions.csv")
    assert set(regions["contrast"]) == {"overall", "c minus a", "c minus b"}
    assert "effect" not in regions
    for table in (pairs, regions.query("contrast != 'overall'")):
        assert ((table["low"] * table["high"] > 0) == (table["p"] <= 0.05)).all()
        assert table["t"].to_numpy() ** 2 == pytest.approx(table["f"].to_numpy())
    vertices = read_csv(tmp_path / "vertices.csv")
    assert vertices["thickness_p_1"].min() > 0.05 > vertices["thickness_p_2"].min()
    _, same, different, _ = list(_effect_maps(three, FigureOptions()))[4:]
    assert same.limits == different.limits
    assert (same.regions, bool(different.regions)) == ({}, True)


def test_a_pair_may_be_named_in_either_order(study, three):
    formula = three.model.formula.replace("group * time", "group + time")
    every = sl.analyse(study, formula, permutations=999).measures["width_mm"].contrasts[2]
    for words in ("b minus c", "group: B minus C"):
        one = sl.analyse(study, formula, test=words, permutations=999)
        assert one.summary().startswith("the effect of group (b minus c) in")
        assert one.measures["width_mm"].effect == pytest.approx(-every.effect)
        assert one.measures["width_mm"].p == pytest.approx(every.p_uncorrected)
    slopes = sl.analyse(study, "group * time", test="c minus b", permutations=19)
    assert slopes.model.contrasts == ["c minus b, per unit of time"]


def test_the_dent_is_lateral_and_a_thickness_region_counts_its_area_once(study):
    found = sl.analyse(study, "ill * time + side", test="ill", permutations=999)
    boundary = study.mean_shape.boundary
    dent = norm(boundary.vertices - boundary.centre - 1.1 * planted.DENT).argmin()
    assert found.maps["displacement"].high[dent] < -0.5
    assert study.anatomy.name(boundary.vertex_normals[dent], most=1) == "lateral"
    thin = next(region for region in found.regions if region.map == "thickness")
    sheet = from_polydata(study.mean_shape.sheet_polydata())
    assert thin.area_mm2 / thin.share == pytest.approx(sheet.area, rel=0.01)
    assert thin.share <= found.share("thickness") + 1e-9


def test_the_classifier_cannot_know_a_person_again_and_volume_is_volume(study, cases, tmp_path):
    coins = cases["subject"].map(lambda name: "ht"[int(name[1:]) // 3 % 2])
    told = sl.classify(
        study, "coin", table=more(tmp_path / "t.csv", cases, coin=coins), permutations=19
    )
    assert told.auc < 0.7
    told = sl.classify(study, "ill", permutations=99)
    wins = stats.mannwhitneyu(*(cases["volume_mm3"][cases["ill"] == own] for own in ("no", "yes")))
    assert told.volume_auc == pytest.approx(
        wins.statistic / np.prod(np.bincount(told.labels)), abs=0.02
    )
    assert np.corrcoef(told.volume.scores, cases["volume_mm3"])[0, 1] < -0.999
    assert told.auc == 1 > 0.75 > told.shape.interval[0]


def test_the_icc_is_that_of_each_sides_own_anova(study, cases):
    centred = cases.assign(
        v=cases["volume_mm3"] - cases.groupby("side")["volume_mm3"].transform("mean")
    )
    series = [own.to_numpy() for _, own in centred.groupby("series")["v"]]
    sizes = np.array(list(map(len, series)))
    usual = (sizes.sum() - sizes @ sizes / sizes.sum()) / (len(sizes) - 1)
    f = stats.f_oneway(*series).statistic
    least = f / stats.f.ppf(0.975, planted.PEOPLE - 1, (sizes - 1).sum() / 2)
    found = sl.reliability(study).measures["volume_mm3"]
    assert [found.icc, found.low] == pytest.approx([(F - 1) / (F - 1 + usual) for F in (f, least)])


def test_relatives_count_as_one(study, cases, tmp_path):
    """Each person's two sides are passed off as twins, so the answer is that for the people."""
    twins = cases.assign(subject=cases["series"], Family_ID=cases["subject"], path=cases["path"])
    columns = ["id", "path", "subject", "side", "time", "exclude", "ill", "Family_ID"]
    twins[columns].to_csv(tmp_path / "twins.csv", index=False)
    options = {"reference": study.folder, "output": tmp_path / "twins"}
    related = sl.fit_cohort(tmp_path / "twins.csv", **options)
    found, known = (sl.analyse(own, "ill + side", permutations=199) for own in (related, study))
    assert found.maps["thickness"].robust_t == pytest.approx(known.maps["thickness"].robust_t)
    page = sl.save_statistics(tmp_path / "finding", found).read_text(encoding="utf-8")
    assert "of 36 subjects from 18 families" in page
    with pytest.raises(sl.InputError, match="p00 is in two families"):
        sl.analyse(study, "ill", table=more(tmp_path / "t.csv", cases, family=cases["side"]))
    with pytest.raises(sl.InputError, match=r"too few families .* give it another name"):
        sl.analyse(study, "score", table=more(tmp_path / "t.csv", cases, family=cases["ill"]))


def test_a_person_who_is_in_the_second_table_twice_is_refused(study, tmp_path):
    table = write_table(tmp_path / "t.csv", ["subject", "x"], ["p00", 1], ["p01", 2], ["P00", 3])
    with pytest.raises(sl.InputError, match="line 4: 'P00' is already on line 2"):
        sl.analyse(study, "x", table=table)


def test_other_weights_or_no_refit_give_what_a_fresh_study_would(tmp_path):
    paths = write_subjects(tmp_path, range(3))
    weights = shutil.copy(DOCS.parent / "Testing/stored/version-2/srep.npz", tmp_path / "own.npz")

    def thickness(folder, **options):
        return sl.fit_cohort(
            paths, tmp_path / folder, model=weights, **options
        ).data.thickness.values

    usual = thickness("study")
    unrefitted = thickness("study", refit=False)
    assert unrefitted == pytest.approx(thickness("unrefitted", refit=False))
    shutil.copy(DOCS.parent / "Testing/stored/version-1/srep.npz", weights)
    other = thickness("study", refit=False)
    assert other == pytest.approx(thickness("other", refit=False))
    assert min(np.abs(usual - unrefitted).max(), np.abs(other - unrefitted).max()) > 0.01


def test_with_size_removed_smaller_copies_differ_in_no_map(tmp_path):
    rows = [
        [
            write_mesh(
                tmp_path / f"s{seed}_{size}.vtk",
                subject(seed).transformed(np.diag([size] * 3 + [1])),
            ),
            size,
        ]
        for seed in range(5)
        for size in (0.8, 1)
    ]
    table = write_table(tmp_path / "t.csv", ["path", "size"], *rows)
    found = sl.analyse(sl.fit_cohort(table, tmp_path / "study", scale=True), "C(size)")
    assert max(np.abs(effects.effect).max() for effects in found.maps.values()) < 0.02
    mean_thickness = found.sample.study.data.measures["mean_thickness_mm"]
    assert found.measures["mean_thickness_mm"].effect == pytest.approx(
        0.2 * mean_thickness[1::2].mean(), rel=0.01
    )
    sl.save_statistics(tmp_path / "finding", found)
    (methods, *_) = json.loads((tmp_path / "finding/statistics.json").read_text())["results"][0][
        "methods"
    ]
    assert "the whole-shape measures keep each case's own size" in methods
