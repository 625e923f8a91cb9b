"""From a study to a finding, through the functions and the command."""

import json
import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import read_csv

import skeletal_learning as sl
from shapes import moved, sample
from skeletal_learning.cli.main import main
from skeletal_learning.geometry.arrays import dot, norm
from skeletal_learning.geometry.polydata import from_polydata, point_array
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.sample import DENT_DEPTH, dent_depths
from skeletal_learning.study.analysis import questions
from skeletal_learning.study.analysis.export import folder as saving
from skeletal_learning.study.analysis.export.sections import sections
from studies import records, snapshot, write_table


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--study", "-o", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def study(demo):
    return sl.load(demo / "study")


def columns(path, study, **cells):
    return write_table(path, ["id", *cells], *zip(study.data.ids, *cells.values()))


def test_the_planted_thinning_is_found_at_its_place_and_nowhere_else(study):
    result = sl.analyse(study, "group + age")
    vertices = study.mean_srep.boundary.vertices - study.mean_srep.boundary.centre
    from_dent = norm(vertices - sample().vertices[dent_depths().argmax()])
    for name in ("displacement", "thickness"):
        effects = result.maps[name]
        assert effects.p[from_dent.argmin()] < 0.01
        assert effects.effect.min() == pytest.approx(-DENT_DEPTH, abs=0.3)
        assert from_dent[effects.p <= 0.05].max() < 11
    largest = result.regions[0]
    assert from_dent[largest.peak] < 4
    assert (largest.map, largest.place[:31]) == ("displacement", "anterior third, facing superior")
    significant = study.mean_srep.boundary.vertex_areas[result.maps["displacement"].p <= 0.05]
    assert sum(
        region.area_mm2 for region in result.regions if region.map == "displacement"
    ) == pytest.approx(significant.sum())
    assert result.share("displacement") == pytest.approx(
        significant.sum() / study.mean_srep.boundary.area
    )


def test_the_saved_results_are_statsmodels_on_the_studys_own_files(demo, study):
    cases = read_csv(demo / "study/measures.csv")
    saved = read_csv(demo / "finding/measures.csv", index_col="measure")
    fit = smf.ols("volume_mm3 ~ group + age", cases).fit()
    row = saved.loc["volume_mm3"]
    assert row.contrast == "patient minus control"
    assert (row.effect, row.t) == pytest.approx((fit.params.iloc[1], fit.tvalues.iloc[1]), rel=1e-5)

    maps = read_polydata(demo / "finding/maps.boundary.vtk")[0]
    mean = from_polydata(maps)
    boundaries = [
        read_polydata(demo / f"study/aligned/{name}.boundary.vtk")[0] for name in cases["name"]
    ]
    vertex = point_array(maps, "displacement_t").argmin()
    cases["displacement"] = [
        dot(from_polydata(own).vertices - mean.vertices, mean.vertex_normals)[vertex]
        for own in boundaries
    ]
    cases["thickness"] = [point_array(own, "Thickness")[vertex] for own in boundaries]
    table = read_csv(demo / "finding/vertices.csv")
    for name in ("displacement", "thickness"):
        t = smf.ols(f"{name} ~ group + age", cases).fit().tvalues.iloc[1]
        assert point_array(maps, f"{name}_t")[vertex] == pytest.approx(t, rel=1e-3)
        assert table[f"{name}_t"][vertex] == pytest.approx(t, rel=1e-3)

    sheet = read_polydata(demo / "finding/maps.sheet.vtk")[0]
    thinnest = from_polydata(sheet).vertices[point_array(sheet, "thickness_t").argmin()]
    assert norm(thinnest - mean.vertices[vertex]) < 5


def test_the_report_stands_alone_and_its_methods_are_this_runs(demo):
    page = (demo / "finding/report.html").read_text(encoding="utf-8")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    for words in (
        "In 40 cases",
        "group + age",
        "5,000 random sign flips (seed 0)",
        "by least squares",
    ):
        assert words in page
    figures = sorted(path.name for path in (demo / "finding/figures").iterdir())
    assert figures == [
        f"{name}.{kind}"
        for name in ("cases", "effects", "pattern", "roc", "scree")
        for kind in ("pdf", "png")
    ]
    assert json.loads((demo / "finding/statistics.json").read_text())["asked"][0]["study"] == str(
        demo / "study"
    )


def test_shape_tells_the_groups_apart_where_volume_hardly_does_and_a_coin_not_at_all(
    study, tmp_path
):
    told = sl.classify(study, "group", permutations=99)
    assert told.auc > 0.95 > 0.8 > told.volume_auc
    assert told.shape.p == pytest.approx(1 / 100)
    assert told.patterns["thickness"].min() == pytest.approx(-DENT_DEPTH / 2, abs=0.2)
    coins = np.random.default_rng(0).permutation(["heads", "tails"] * 20)
    chance = sl.classify(
        study, "coin", table=columns(tmp_path / "t.csv", study, coin=coins), permutations=99
    )
    assert chance.auc < 0.7
    assert chance.shape.p > 0.05


def test_a_baseline_turns_the_sign_and_a_seed_repeats(study):
    first, again, other = (
        sl.analyse(study, "group", permutations=99, seed=seed) for seed in (1, 1, 2)
    )
    turned = sl.analyse(study, "Group", permutations=99, baseline="patient")
    assert turned.model.contrasts == ["control minus patient"]
    assert turned.maps["thickness"].effect == pytest.approx(-first.maps["thickness"].effect)
    assert (first.maps["thickness"].p == again.maps["thickness"].p).all()
    assert (first.maps["thickness"].p != other.maps["thickness"].p).any()


def test_categories_interactions_and_odd_names_are_those_of_statsmodels(study, demo, tmp_path):
    sites = [1, 2, 3, 3, 2] * 8
    table = columns(tmp_path / "t.csv", study, **{"scan site": sites})
    cases = read_csv(demo / "study/measures.csv").assign(site=sites)
    fit = smf.ols("length_mm ~ C(site) + group * np.log(age)", cases).fit()
    formula = "C(`scan site`) + group * np.log(age)"
    by_site = sl.analyse(study, formula, table=table, permutations=99)
    assert by_site.model.contrasts == ["2 minus 1", "3 minus 1"]
    assert by_site.measures["length_mm"].f == pytest.approx(
        float(fit.f_test(np.eye(6)[1:3]).fvalue), rel=1e-4
    )
    crossed = sl.analyse(study, formula, test="age:group", table=table, permutations=99)
    assert crossed.measures["length_mm"].t == pytest.approx(fit.tvalues.iloc[-1], rel=1e-4)
    assert (
        "where age is 0"
        in sl.analyse(study, "group * age", test="group", permutations=99).findings[0].message
    )


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("grp + age", {}, "no column 'grp'; the columns are .*'age'.*'group'"),
        ("group + one", {}, "one is 1 in every case"),
        ("group + age + months", {}, "months cannot be estimated: it is collinear with group, age"),
        ("group + id", {}, "40 cases are too few"),
        ("group + weight", {}, "the weight of sub-03 is 'unknown', in a column of numbers"),
        ("rare + age", {}, "only one subject is 'yes'"),
        ("group +", {}, "cannot be read"),
        ("volume_mm3 ~ group", {}, "no left side"),
        ("group + (1|subject)", {}, "subjects are always"),
        ("0 + group", {}, "keeps its intercept"),
        ("np.log(age - 70)", {}, "not a finite number for sub-"),
        ("group + age", {"test": "sex"}, "not one of the formula's terms: 'group', 'age'"),
        ("group", {"baseline": "healthy"}, "not among the levels: 'control', 'patient'"),
    ],
)
def test_a_model_that_cannot_be_estimated_gets_one_message(
    study, tmp_path, formula, options, words
):
    months = [12 * float(result.case.covariates["age"]) for result in study.results]
    weights = [70, 81, "unknown", *range(60, 97)]
    table = columns(
        tmp_path / "t.csv",
        study,
        one=[1] * 40,
        months=months,
        weight=weights,
        rare=["yes"] + ["no"] * 39,
    )
    with pytest.raises(sl.InputError, match=words):
        sl.analyse(study, formula, table=table, **options)


def test_missing_values_drop_their_cases_and_users_text_stays_text(run, study, demo, tmp_path):
    kinds = ["<b>$a_$", "=cmd()"] * 20
    table = columns(tmp_path / "t.csv", study, score=["n/a", "", *range(38)], kind=kinds)
    status, _, errors = run(
        "stats",
        demo / "study",
        "--formula",
        "kind + score",
        "--table",
        table,
        "--permutations",
        99,
        "-o",
        tmp_path / "out",
    )
    assert status == 0
    assert "2 cases left out of the model: it has no value for score" in errors
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "sub-02: it has no value for score" in page
    assert "In 38 cases (2 more left out)" in page
    assert "<b>" not in page
    assert records(tmp_path / "out/cases.csv")["sub-04"]["model_kind"] == "'=cmd()"


def test_results_replace_only_those_of_the_same_question(study, demo, tmp_path):
    groups, ages = (sl.analyse(study, formula, permutations=19) for formula in ("group", "age"))
    sl.save_statistics(tmp_path, groups)
    (tmp_path / "figures/mine.png").write_bytes(b"mine")
    sl.save_statistics(tmp_path, groups)
    before, study_before = snapshot(tmp_path), snapshot(demo / "study")
    with pytest.raises(FileExistsError):
        sl.save_statistics(tmp_path, ages)
    with pytest.raises(sl.InputError, match="overwrite the input"):
        sl.save_statistics(demo / "study", groups, overwrite=True)
    assert (snapshot(tmp_path), snapshot(demo / "study")) == (before, study_before)
    sl.save_statistics(tmp_path, sl.classify(study, "group", permutations=19), overwrite=True)
    assert not (tmp_path / "regions.csv").exists()
    assert (tmp_path / "figures/mine.png").exists()


@pytest.mark.parametrize("question", ["--formula age", "--classify group", "--reliability"])
def test_the_command_refuses_a_folder_before_it_computes(
    run, study, tmp_path, monkeypatch, question
):
    first = [
        "stats",
        study.folder,
        "--formula",
        "group * age",
        "--permutations",
        19,
        "-o",
        tmp_path,
    ]
    assert [run(*first)[0] for _ in range(2)] == [0, 0]
    groups = sl.analyse(study, "group", permutations=19)
    monkeypatch.setattr(questions, "samples", lambda *args: pytest.fail("it computed"))
    monkeypatch.setattr(saving, "printed_figures", lambda *args: pytest.fail("it drew"))
    assert "--overwrite" in run("stats", study.folder, *question.split(), "-o", tmp_path)[2]
    with pytest.raises(FileExistsError):
        sl.save_statistics(tmp_path, groups)


def test_every_file_of_the_statistics_is_guarded(study, tmp_path):
    repeats = columns(tmp_path / "t.csv", study, subject=np.arange(len(study.data.ids)) // 2)
    answers = [
        sl.analyse(study, "group", permutations=199),
        sl.classify(study, "group", permutations=19),
        sl.reliability(study, table=repeats),
    ]
    for index, answer in enumerate(answers):
        out = sl.save_statistics(tmp_path / str(index), answer).parent
        guarded = saving.free_files(out.with_name("new"), [sections([answer])[0].asked], False)
        assert {path.relative_to(out) for path in snapshot(out)} == {
            path.relative_to(out.with_name("new")) for path in [*guarded.paths, guarded.report]
        }


def test_modes_move_the_mean_by_their_scores(study, demo):
    modes = study.modes
    scores = read_csv(demo / "study/modes/scores.csv")["mode1_mm"]
    variance = read_csv(demo / "study/modes/variance.csv")
    assert variance["sd_mm"][0] == pytest.approx(scores.std())
    assert variance["cumulative"].iloc[-1] == pytest.approx(modes.explained.sum())
    ends = [sl.load(demo / f"study/modes/mode1_{end}_2sd.srep.json") for end in ("minus", "plus")]
    slope = np.polyfit(scores, study.data.measures["length_mm"], 1)[0]
    assert ends[1].length - ends[0].length == pytest.approx(4 * scores.std() * slope, rel=0.05)
    assert norm(modes.shape(1, 0).tips - study.mean_srep.tips).max() < 0.15


def test_the_mean_lies_as_the_scans_do_and_the_report_says_which_way(study, demo):
    result = study.results[0]
    assert norm(moved(np.eye(3), result.matrix) - result.matrix[:3, 3] - np.eye(3)).max() < 0.3
    page = (demo / "study/report.html").read_text(encoding="utf-8")
    assert "Thickness runs from inferior (the down side) to superior (the up side)" in page
    assert "Line 0 points anterior" in page
    assert study.mean_srep.crest_tips[0, 1] < study.mean_srep.crest_tips[12, 1]
