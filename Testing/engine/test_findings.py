"""From a study to a finding, through the functions and the command."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas import read_csv

import skeletal_learning as sl
from shapes import moved, sample
from skeletal_learning.analysis import questions
from skeletal_learning.analysis.model import build_model
from skeletal_learning.analysis.options import ModelOptions
from skeletal_learning.analysis.sample import samples
from skeletal_learning.cli.main import main
from skeletal_learning.geometry.arrays import dot, norm
from skeletal_learning.geometry.polydata import from_polydata, point_array
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.io.storage import write_text
from skeletal_learning.report.statistics import folder as saving
from skeletal_learning.report.statistics.sections import sections
from skeletal_learning.roster.options import TableOptions
from skeletal_learning.sample import DENT_DEPTH, dent_depths
from studies import records, snapshot, write_table

WORDS = ["age", "length_mm", "group", "1", "2", "1e999", "df=", "`", *"+-*/:^,<)))({}"]
WORDS += ["C(", "I(", "log(", "exp(", "poly(", "bs(", "scale(", "first(", "change("]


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
    vertices = study.mean_shape.boundary.vertices - study.mean_shape.boundary.centre
    from_dent = norm(vertices - sample().vertices[dent_depths().argmax()])
    for name in ("displacement", "thickness"):
        effects = result.maps[name]
        assert effects.p[from_dent.argmin()] < 0.01
        assert effects.effect.min() == pytest.approx(-DENT_DEPTH, abs=0.3)
        assert from_dent[effects.p <= 0.05].max() < 11
    largest = result.regions[0]
    assert from_dent[largest.peak] < 4
    assert (largest.map, largest.place[:31]) == ("displacement", "anterior third, facing superior")
    significant = study.mean_shape.boundary.vertex_areas[result.maps["displacement"].p <= 0.05]
    assert sum(
        region.area_mm2 for region in result.regions if region.map == "displacement"
    ) == pytest.approx(significant.sum())
    assert result.share("displacement") == pytest.approx(
        significant.sum() / study.mean_shape.boundary.area
    )


def test_the_saved_results_are_statsmodels_on_the_studys_own_files(demo, study):
    cases = read_csv(demo / "study/measures.csv")
    saved = read_csv(demo / "finding/measures.csv", index_col="measure")
    fit = smf.ols("volume_mm3 ~ group + age", cases).fit(cov_type="HC2")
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
        t = smf.ols(f"{name} ~ group + age", cases).fit(cov_type="HC2").tvalues.iloc[1]
        assert point_array(maps, f"{name}_t")[vertex] == pytest.approx(t, rel=1e-3)
        assert table[f"{name}_t"][vertex] == pytest.approx(t, rel=1e-3)

    sheet = read_polydata(demo / "finding/maps.sheet.vtk")[0]
    thinnest = from_polydata(sheet).vertices[point_array(sheet, "thickness_t").argmin()]
    assert norm(thinnest - mean.vertices[vertex]) < 5


def test_the_report_stands_alone_and_its_methods_are_this_runs(demo):
    page = (demo / "finding/report.html").read_text(encoding="utf-8")
    for link in re.findall(r'(?:src|href)="(?!data:|#)([^"]*)', page.partition("<script")[0]):
        assert (demo / "finding" / link).is_file()
    for words in (
        "In 40 cases",
        "group + age",
        "5,000 random permutations (seed 0)",
        "by least squares",
        "Telling patient from control in 40 cases, adjusted for age",
        "group was control in 20 cases and patient in 20 cases, with control as the baseline",
    ):
        assert words in page
    figures = sorted(path.name for path in (demo / "finding/figures").iterdir())
    assert figures == [
        f"{name}.{kind}"
        for name in ("cases", "effects", "pattern", "profiles", "roc", "scree")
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
    assert by_site.model.contrasts == ["2 minus 1", "3 minus 1", "3 minus 2"]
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
        ("grp + age", {}, "no column 'grp'; the columns are .*'group'.*'age'"),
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
        ("age + age^2", {}, r"age\^2 is no term of a model; .* I\(age\^2\)"),
        ("group + age * age", {}, r"age \* age is no term"),
        ("group + length_mm / age", {}, "length_mm / age is no term"),
        ("group + length_mm - age", {}, "length_mm - age is no term"),
        ("age + group + age", {}, "age is in the formula twice"),
        ("group + age + center(age)", {}, r"center\(age\) cannot be estimated: it is collinear"),
        ("group + I(age > 0)", {}, "it is constant"),
        ("group + ns(age)", {}, "no function 'ns'; the functions are C, I, abs"),
        ("group + poly(age, 0.5)", {}, "degree must be a whole number"),
        ("group + log(age, 2)", {}, "the arguments must be x"),
        ("log(group)", {}, "group is a category"),
        ("group + scan age", {}, "'age' is out of place; a name with spaces"),
        ("1", {}, "at least one term"),
        ("lone", {}, "only one subject is 'lone = 1'"),
        ("group", {"test": "patient minus healthy"}, "not two of the levels: 'control', 'patient'"),
        ("time", {}, "time is change within subjects, but no subject has two scans"),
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
        lone=[1] + [0] * 39,
        time=range(40),
    )
    with pytest.raises(sl.InputError, match=words):
        sl.analyse(study, formula, table=table, **options)


def test_a_column_is_a_column_whatever_its_name(study, tmp_path):
    names = ["center", "scale", "Treatment", "log", "C", "I", "np", "first", "class", "a.b"]
    names += ["1", "a + b", "x:y", "größe", "__import__('os').getcwd()"]
    sites = list("abcab" * 8)
    table = columns(tmp_path / "t.csv", study, **dict.fromkeys(["site", *names], sites))
    cases = read_csv(study.folder / "measures.csv").assign(site=sites)
    known = smf.ols("volume_mm3 ~ group + site", cases).fit().tvalues.iloc[1]
    for name in names:
        written = name if name.replace(".", "").isidentifier() else f"`{name}`"
        for term in (written, f"C({written})"):
            found = sl.analyse(study, f"group + {term}", table=table, permutations=19)
            assert found.measures["volume_mm3"].t == pytest.approx(known, rel=1e-5), term


def test_two_groups_give_the_same_numbers_as_words_and_as_digits(study, tmp_path):
    ill = [int(result.case.group == "patient") for result in study.results]
    table = columns(tmp_path / "t.csv", study, dx=ill)
    words, digits = (
        sl.analyse(study, f"{name} + age", table=table, permutations=99).maps["thickness"]
        for name in ("group", "dx")
    )
    assert (*words.p, *words.low) == pytest.approx((*digits.p, *digits.low))


@pytest.mark.parametrize(
    ("ours", "patsys"),
    [
        ("poly(age, 3)", "age + I(age**2) + I(age**3)"),
        ("bs(age)", "bs(age, df=3)"),
        ("bs(age, df=5)", "bs(age, df=5)"),
        ("bs(age, 3, degree=1)", "bs(age, df=3, degree=1)"),
        ("age + {age^2} + sqrt(abs(age - 70))", "age + I(age**2) + np.sqrt(np.abs(age - 70))"),
        ("I(-age^2 / 2 + 50 * age) + I(age >= 70)", "I(-age**2 / 2 + 50 * age) + I(age >= 70)"),
        ("center(age):scale(length_mm)", "center(age):standardize(length_mm)"),
        ("(age + length_mm + width_mm)^2 - age:width_mm", "(age + width_mm) * length_mm"),
        ("C(age > 70):length_mm", "C(age > 70):length_mm"),
        ("C(age > 70):C(length_mm > 42)", "C(age > 70):C(length_mm > 42)"),
    ],
)
def test_covariates_span_what_patsys_do(study, ours, patsys):
    cases = read_csv(study.folder / "measures.csv")
    cases["ill"] = 1.0 * (cases["group"] == "patient")
    middle = f"{cases['length_mm'].median():.3f}"
    known = smf.ols(f"volume_mm3 ~ ill + {patsys}".replace("42", middle), cases).fit()
    found = sl.analyse(study, f"group + {ours}".replace("42", middle), permutations=19)
    assert found.measures["volume_mm3"].t == pytest.approx(known.tvalues["ill"], rel=1e-4)


@pytest.mark.parametrize(
    "attack",
    [
        "group + open('{path}', 'w')",
        "group + I(__import__('pathlib').Path('{path}').touch())",
        "group + {{np.save('{path}', age)}}",
        "group + np.savetxt(`{path}`, age)",
        "group + age.tofile(`{path}`)",
        "group + I([open(age) for age in age])",
        "group + " + "(" * 5000 + "age" + ")" * 5000,
        "*".join(f"I(age + {number})" for number in range(30)),
    ],
    ids=range(8),
)
def test_a_formula_runs_no_code(study, tmp_path, attack):
    with pytest.raises(sl.InputError):
        sl.analyse(study, attack.format(path=tmp_path / "made"))
    assert not list(tmp_path.iterdir())


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), max_size=9))
def test_any_formula_gives_a_model_or_a_message(study, words):
    sample = samples(study, TableOptions())[0]
    with suppress(sl.InputError):
        design = build_model(sample, "".join(["group + ", *words]), ModelOptions()).design
        matrix = np.hstack([design.nuisance, design.tested])
        assert np.linalg.matrix_rank(matrix / np.abs(matrix).max(0)) == matrix.shape[1]


def test_a_sites_offset_tells_no_groups_apart_once_it_is_adjusted_for(run, study, tmp_path):
    """Here the dent is the offset of a site, at which most of one class were scanned."""
    sites = np.array([result.case.group for result in study.results])
    classes = np.where((sites == "patient") ^ (np.arange(40) % 5 == 0), "ill", "well")
    table = columns(tmp_path / "t.csv", study, site=sites, dx=classes)
    plain, adjusted = (
        sl.classify(study, "dx", table=table, adjust=adjust, permutations=99)
        for adjust in (None, "C(site)")
    )
    assert plain.auc > 0.7 > 0.58 > adjusted.auc
    assert adjusted.shape.interval[0] < 0.5 < adjusted.shape.interval[1]
    assert "The linear effects of C(site) were estimated in each training set" in (
        sl.save_statistics(tmp_path / "saved", adjusted).read_text(encoding="utf-8")
    )
    command = ["stats", study.folder, "--table", table, "--permutations", 19, "--classify", "dx"]
    said = run(*command, "--formula", "dx + site", "-o", tmp_path / "both")[1]
    assert f"adjusted for site: held-out AUC {adjusted.auc:.2f}" in said
    said = run(*command, "--formula", "dx + site", "--adjust", 1, "-o", tmp_path / "none")[1]
    assert f"with no covariate: held-out AUC {plain.auc:.2f}" in said
    with pytest.raises(sl.InputError, match="collinear with site"):
        sl.classify(study, "group", table=table, adjust="site")
    assert sl.classify(study, "group", adjust="volume_mm3", permutations=19).volume_auc == 0.5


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
    assert "sub-01, sub-02: it has no value for score" in page
    assert "In 38 cases (2 other cases left out)" in page
    assert "<b>" not in page.partition('id="plotly"')[0]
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
        sl.analyse(study, "poly(age, 2) + group", permutations=199),
        sl.classify(study, "group", permutations=19),
        sl.reliability(study, table=repeats),
    ]
    for index, answer in enumerate(answers):
        out = sl.save_statistics(tmp_path / str(index), answer).parent
        for path in snapshot(out):
            other = tmp_path / f"{index}{path.name}" / path.relative_to(out)
            if not path.name.startswith("."):
                write_text(other, "mine")
                with pytest.raises(FileExistsError):
                    saving.require_free(
                        tmp_path / f"{index}{path.name}", [sections([answer])[0].asked], False
                    )


def test_modes_move_the_mean_by_their_scores(study, demo):
    modes = study.modes
    scores = read_csv(demo / "study/modes/scores.csv")["mode1_mm"]
    variance = read_csv(demo / "study/modes/variance.csv")
    assert variance["sd_mm"][0] == pytest.approx(scores.std())
    assert variance["cumulative"].iloc[-1] == pytest.approx(modes.explained.sum())
    ends = [sl.load(demo / f"study/modes/mode1_{end}_2sd.srep.json") for end in ("minus", "plus")]
    slope = np.polyfit(scores, study.data.measures["length_mm"], 1)[0]
    assert ends[1].length - ends[0].length == pytest.approx(4 * scores.std() * slope, rel=0.05)
    assert norm(modes.shape(1, 0).tips - study.mean_shape.tips).max() < 0.15


def test_the_mean_lies_as_the_scans_do_and_the_report_says_which_way(study, demo):
    result = study.results[0]
    assert norm(moved(np.eye(3), result.matrix) - result.matrix[:3, 3] - np.eye(3)).max() < 0.3
    page = (demo / "study/report.html").read_text(encoding="utf-8")
    assert "Thickness runs from inferior (the down side) to superior (the up side)" in page
    assert "Line 0 points anterior" in page
    assert study.mean_shape.crest_tips[0, 1] < study.mean_shape.crest_tips[12, 1]
