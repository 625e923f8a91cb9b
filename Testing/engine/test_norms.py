"""Norms, and one person against them."""

import zipfile

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pandas import read_csv
from scipy import special, stats

import skeletal_learning as sl
from bones import bone_mesh, built_in, distances_to, study_of
from people import HEADER, rows_of, shape_of
from shapes import ellipsoid, motion, write_mesh
from skeletal_learning.analysis.sample import Sample
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import from_polydata, point_array
from skeletal_learning.geometry.remeshing import even_mesh
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.io.storage import read_archive, write_archive
from skeletal_learning.sample import dent_depths
from skeletal_learning.stats import classification, normative
from skeletal_learning.stats.fields import Field
from studies import snapshot, write_table


@pytest.fixture(scope="module")
def norms(people, tmp_path_factory):
    made = sl.make_norms(people, formula="age + sex", controls="group=control", classify="group")
    return sl.save_norms(tmp_path_factory.mktemp("norms") / "a.norms.npz", made)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new")
    return write_table(
        folder / "new.csv",
        HEADER,
        *rows_of(folder, [100]),
        *rows_of(folder, [101], is_patient=True),
    )


@pytest.fixture(scope="module")
def assessed(norms, table):
    assessment = sl.assess(table, norms, jobs=1)
    sl.save_assessment(table.parent / "out", assessment)
    return assessment


def prediction(formula, controls, person):
    """By statsmodels: the t of a new observation, and its 90 % interval."""
    fit = smf.ols(formula, controls).fit()
    predicted = fit.get_prediction(person)
    t = (person[fit.model.endog_names].item() - predicted.predicted_mean[0]) / predicted.se_obs[0]
    return t, fit.df_resid, predicted.conf_int(obs=True, alpha=0.1)[0]


def tidy(cases):
    return cases.assign(sex=cases.sex.str[0].str.lower())


def test_centiles_and_z_are_statsmodels_predictions(people, table, assessed):
    controls = tidy(read_csv(people.folder / "measures.csv"))[:48]
    new = tidy(
        read_csv(table).merge(read_csv(table.parent / "out/assessment.csv"), on=["id", "side"])
    )
    for row, side in ((2, "left"), (3, "right")):
        t, freedom, interval = prediction(
            "volume_mm3 ~ age + sex", controls[controls.side == side], new[row : row + 1]
        )
        assert new.volume_centile[row] == pytest.approx(100 * stats.t.cdf(t, freedom), rel=1e-5)
        assert assessed.cases[new.id[row]].centiles["volume_mm3"][3:] == pytest.approx(interval)

    def with_index(cases):
        left, right = cases.volume_mm3.to_numpy().reshape(-1, 2).T
        return cases[::2].assign(index_=200 * (left - right) / (left + right))

    t, freedom, _ = prediction("index_ ~ age + sex", with_index(controls), with_index(new)[1:])
    assert new.volume_asymmetry_centile[2:].tolist() == pytest.approx(
        [100 * stats.t.cdf(t, freedom)] * 2, rel=1e-4
    )
    thickness = controls[::2].assign(y=people.data.boundary_thickness.values[:48:2, 700])
    person = new[2:3].assign(y=assessed.study.data.boundary_thickness.values[2, 700])
    t, freedom, _ = prediction("y ~ age + sex", thickness, person)
    assert assessed.cases["p101_left"].z["thickness"][700] == pytest.approx(
        stats.norm.ppf(stats.t.cdf(t, freedom))
    )


def test_the_dent_is_outlined_on_the_persons_own_scan(table, assessed):
    control, _, patient, other_side = assessed.cases.values()
    assert (patient.map_p, patient.loss_p <= 0.2) == (1 / 25, True)
    assert min(control.map_p, other_side.map_p) > 0.05
    assert patient.probability > 0.8 > 0.2 > control.probability
    polydata = read_polydata(table.parent / "out/maps/p101_left.vtk")[0]
    outlined = from_polydata(polydata).vertices[point_array(polydata, "displacement_p") <= 0.05]
    dent = shape_of(101, "left", True).vertices[dent_depths().argmax()]
    assert np.linalg.norm(outlined.mean(0) - dent) < 2
    mirrored = from_polydata(read_polydata(table.parent / "out/maps/p101_right.vtk")[0])
    assert distances_to(shape_of(101, "right"), mirrored.vertices).mean() < 0.1
    page = (table.parent / "out/pages/p101_left.html").read_text(encoding="utf-8")
    assert "For research only" in page
    assert "The centile of volume is" in page
    assert "Volume, asymmetry (%)" in page


def test_a_result_does_not_depend_on_who_else_is_assessed(norms, table, assessed, run, tmp_path):
    row = read_csv(table).iloc[2]
    person = f"age={row.age},Sex=f,side=L"
    assert run("assess", row.path, "--norms", norms, "--person", person, "-o", tmp_path)[0] == 0
    alone, together = (
        read_csv(own / "assessment.csv", index_col="id").loc[row.id]
        for own in (tmp_path, table.parent / "out")
    )
    columns = [
        "loss_p",
        "map_p",
        "outlined_share",
        "probability",
        "volume_centile",
        "width_centile",
    ]
    assert alone[columns].tolist() == together[columns].tolist()
    before = snapshot(tmp_path)
    another = read_csv(table).path[0]
    assert (
        "--overwrite"
        in run("assess", another, "--norms", norms, "--person", person, "-o", tmp_path)[2]
    )
    assert snapshot(tmp_path) == before
    assert sl.save_assessment(tmp_path, assessed).exists()  # it has that person too


def test_a_new_case_is_measured_just_as_the_studys_own_were(people, norms):
    own = people.results[5]
    again = sl.assess(own.case.path, norms, person="age=60,sex=f,side=right").study
    assert again.data.displacement.values[0] == pytest.approx(
        people.data.displacement.values[5], abs=1e-6
    )


def test_the_file_names_nobody_and_holds_no_ones_shape(people, norms, tmp_path):
    with zipfile.ZipFile(norms) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for secret in ("p00", "person1", ".vtk", people.folder.parent.name, people.template.sources[0]):
        assert secret.encode() not in content
    header, arrays = read_archive(norms, "norms", 1)
    assert not any(array.ndim > 1 and len(array) in (24, 34, 48, 68) for array in arrays.values())
    header["references"]["left"]["measures"].pop()
    write_archive(tmp_path / "b.norms.npz", "norms", 1, header, arrays)
    with pytest.raises(sl.InputError, match="damaged"):
        sl.load(tmp_path / "b.norms.npz")
    np.savez(tmp_path / "c.norms.npz", header=np.array([print], dtype=object))
    with pytest.raises(sl.InputError, match="damaged"):
        sl.load(tmp_path / "c.norms.npz")


def test_what_cannot_be_judged_is_refused_or_flagged(norms, table, tmp_path):
    path = read_csv(table).path[0]
    stranger = write_mesh(tmp_path / "stranger.vtk", ellipsoid((30, 20, 4)))
    values = {"old": [90, "m"], "months": [720, "m"], "coded": [60, "1"], "blank": ["n/a", "m"]}
    lines = [
        [write_mesh(tmp_path / f"{name}.vtk", shape_of(100, "left")), "left", *own]
        for name, own in values.items()
    ]
    header = ["path", "side", "age", "sex"]
    cases = sl.assess(
        write_table(tmp_path / "t.csv", header, *lines, [stranger, "left", 60, "m"]), norms, jobs=1
    ).cases
    assert "extrapolated" in cases["old"].findings[0].message
    assert "other units" in cases["months"].why_not
    assert "the norms know only" in cases["coded"].why_not
    assert cases["blank"].why_not == "it has no value for age"
    assert "another structure" in cases["stranger"].why_not
    with pytest.raises(sl.InputError, match="need each scan's age and side"):
        sl.assess(path, norms, person="sex=m")
    with pytest.raises(sl.InputError, match="several scans"):
        sl.assess([path, stranger], norms, person="age=60,sex=m,side=left")
    with pytest.raises(sl.InputError, match="the shipped weights"):
        sl.assess(table, norms, model=stranger)


def test_norms_that_would_mislead_are_refused(people, norms, run, tmp_path):
    for options, message in [
        ({}, "say who the controls are"),
        (
            {"controls": "group=patient"},
            "there are 10 controls, and norms with this formula need 20",
        ),
        ({"controls": "group=control", "formula": "C(age > 77)"}, "a level needs 3"),
        ({"controls": "site=a", "classify": "site"}, "one value beside the controls'"),
        ({"controls": "all", "classify": "group"}, "must all have one group"),
    ]:
        with pytest.raises(sl.InputError, match=message):
            sl.make_norms(people, **options)
    before = norms.read_bytes()
    assert "--overwrite" in run("norms", people.folder, "--controls", "all", "-o", norms)[2]
    assert norms.read_bytes() == before
    assert ".norms.npz" in run("norms", people.folder, "--controls", "all", "-o", tmp_path / "a")[2]


@pytest.mark.parametrize(
    ("ours", "patsys"),
    [
        ("poly(age, 2) + sex", "age + I(age**2) + sex"),
        ("bs(age, df=4)", "bs(age, df=4)"),
        ("I(center(age)^2) + scale(age):sex", "I(center(age)**2) + center(age):sex"),
    ],
)
def test_a_formula_means_for_one_person_what_it_did_for_the_controls(people, ours, patsys):
    reference = sl.make_norms(people, formula=ours, controls="all", where="side=left").references[
        "left"
    ]
    cases = tidy(read_csv(people.folder / "measures.csv"))[::2]
    row = reference.predictors.row(Sample.of(people, people.results[6:7]))[0]
    expected = smf.ols(f"volume_mm3 ~ {patsys}", cases).fit().fittedvalues[6]
    assert reference.normal.expected(row)[-1] == pytest.approx(expected)


def test_local_controls_undo_a_sites_way_of_segmenting(people, run, tmp_path):
    """The norms know the sites a, b and c, and this one segments 0.8 mm further in."""
    norms = sl.make_norms(people, formula="site", controls="group=control", where="side=left")
    sl.save_norms(tmp_path / "a.norms.npz", norms)
    lines = [
        [*row[:-1], "new"] for row in rows_of(tmp_path, range(200, 212), sides=["left"], inward=0.8)
    ]
    local, new = (
        write_table(tmp_path / name, HEADER, *own)
        for name, own in (("local.csv", lines[:6]), ("new.csv", lines[6:]))
    )
    arguments = "--recalibrate", tmp_path / "a.norms.npz", "--controls", "all", "--jobs", 1
    code, said, _ = run("norms", local, *arguments, "-o", tmp_path / "b.norms.npz")
    assert (code, "recalibrated by 6 local ones" in said) == (0, True)
    cases = sl.assess(new, tmp_path / "b.norms.npz", jobs=1).cases.values()
    assert 20 < np.median([case.centiles["volume_mm3"].centile for case in cases]) < 80
    as_site_a = sl.assess(lines[6][1], norms, person="site=a,side=left").cases["p206_left"]
    assert (as_site_a.centiles["volume_mm3"].centile < 2, as_site_a.loss_p) == (True, 1 / 25)
    with pytest.raises(sl.InputError, match="1 local control can be used, and 5 are needed"):
        sl.recalibrate(norms, local, controls="id=p200_left")


def test_left_out_scores_are_those_of_refitting_without_each_control():
    rng = np.random.default_rng(0)
    columns, values, shares = (
        sm.add_constant(rng.normal(size=25)),
        rng.normal(size=(25, 6)),
        rng.dirichlet(np.ones(6)),
    )
    t = np.column_stack(
        [sm.OLS(own, columns).fit().get_influence().resid_studentized_external for own in values.T]
    )
    scores = normative.Scores.of(np.linalg.qr(columns)[0], [Field(values)], shares)
    assert scores.losses == pytest.approx(np.sort(np.where(t < 0, t**2, 0) @ shares))
    peaks = np.sort(np.abs(t).max(1))
    assert scores.peaks == pytest.approx(
        [own / np.delete(peaks, row).mean() for row, own in enumerate(peaks)]
    )
    assert normative.rank_p(np.array([0, 2, 9]), np.array([1, 2, 3])).tolist() == [1, 0.75, 0.25]


@pytest.mark.parametrize("local", [0, 5])
def test_healthy_people_raise_one_alarm_in_twenty(local):
    rng, shares, alarms = np.random.default_rng(0), np.full(10, 0.1), []
    for _ in range(400):
        columns = sm.add_constant(rng.normal(size=49 + local))
        values = (
            rng.normal(size=(49 + local, 20)) + rng.normal(size=(49 + local, 1)) + columns[:, 1:]
        )
        values[39:] -= bool(local)
        basis, triangle = np.linalg.qr(columns[:39])
        rows = columns @ np.linalg.inv(triangle)
        normal = normative.Normal.of(basis, [Field(values[:39])])
        normal = normal.recalibrated(rows[49:], values[49:]) if local else normal
        scores = normative.Scores.of(
            basis, [Field(values[:39, :10]), Field(values[:39, 10:])], shares
        )
        for t in map(normal.t, rows[39:49], values[39:49]):
            p = scores.loss_p(t.reshape(2, 10), shares), scores.map_p(t.reshape(2, 10)).min()
            alarms.append(np.array([*p, special.ndtr(normal.z(t[0]))]) <= 0.05)
    assert np.mean(alarms, axis=0) == pytest.approx([0.05] * 3, abs=0.015)


def test_the_probability_is_bayess():
    rng = np.random.default_rng(0)
    labels, ages = rng.random(20_000) < 0.3, rng.normal(size=(20_000, 1))
    features = rng.normal(size=(20_000, 3)) + 2 * ages + np.outer(labels, [1.5, 0, 0])
    weights, of_age = classification.trained(features, labels, ages)
    scores = features @ weights + ages @ of_age
    slope, intercept = classification.calibrated(scores, labels)
    true = special.expit(1.5 * (features[:, 0] - 2 * ages[:, 0] - 0.75) + special.logit(0.3))
    assert np.abs(special.expit(slope * scores + intercept) - true).max() < 0.05
    assert classification.calibrated(-1.0 * labels, labels) == pytest.approx(
        (0, special.logit(labels.mean())), abs=1e-3
    )


def test_the_stored_classifier_gives_its_own_cases_their_share(people, norms):
    reference = sl.load(norms).references["left"]
    persons = [Sample.of(people, [result]) for result in people.results[::2]]
    chances = [
        reference.odds.probability(next(own.features()), reference.predictors.row(own)[0])
        for own in persons
    ]
    assert np.mean(chances) == pytest.approx(10 / 34, abs=0.03)
    assert (np.array(chances) > 0.5).tolist() == [False] * 24 + [True] * 10


def test_a_bone_against_norms_of_surfaces(tmp_path):
    coarse = even_mesh(built_in(), 1500)
    options = {"reference": write_mesh(tmp_path / "template.vtk", coarse)}
    study = study_of(
        tmp_path / "in", [bone_mesh(seed, start=coarse) for seed in range(20)], options
    )
    norms = sl.make_norms(study, controls="all")
    assert "do not share it" in norms.findings[0].message
    x, y, z = coarse.vertices.T
    dented = Mesh(
        np.column_stack([x, y, z - 2 * np.exp(-(x**2 + (y - 20) ** 2) / 98) * (z > 0)]),
        coarse.faces,
    )
    path = write_mesh(tmp_path / "new.vtk", bone_mesh(50, motion(1), dented))
    assessment = sl.assess(path, sl.save_norms(tmp_path / "a.norms.npz", norms))
    case = assessment.cases["new"]
    outlined = coarse.vertices[case.p["thickness"] <= 0.05]
    assert np.linalg.norm(outlined.mean(0) - [0, 20, 0]) < 2
    assert sl.save_assessment(tmp_path / "out", assessment).exists()
