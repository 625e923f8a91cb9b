"""What a report says and draws, without a browser."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from pandas import read_csv

import skeletal_learning as sl
from bones import study_of
from shapes import subject
from skeletal_learning.geometry.drawing import SIGNED_RAMP
from skeletal_learning.report.maps import MapImages, SurfaceMap
from skeletal_learning.report.statistics.figures import printed_figures
from skeletal_learning.report.statistics.lettering import make_legible
from skeletal_learning.report.statistics.methods import methods
from skeletal_learning.report.statistics.options import FigureOptions
from skeletal_learning.report.statistics.plots import case_plots
from skeletal_learning.report.statistics.sections import sections
from skeletal_learning.report.views import views
from studies import write_table


def analysed(people, formula, **options):
    return sl.analyse(people, formula, **{"where": "side=left", "permutations": 199, **options})


def test_a_finding_has_its_place_its_size_and_its_direction(people):
    result = analysed(people, "group")
    region = result.regions[0]
    values = people.data.displacement
    means = np.average(
        values.values[::2, region.vertices], axis=1, weights=values.areas[region.vertices]
    )
    assert region.mean_effect == pytest.approx(means[24:].mean() - means[:24].mean())
    assert region.place == "anterior third, facing superior"
    assert min(own.share for own in result.regions) >= 0.001
    thinner = result.statements()[0]
    assert "mm thinner in patient than in control, in the anterior third" in thinner
    swapped = analysed(people, "group", baseline="patient").statements()[0]
    assert swapped == thinner.replace(
        "thinner in patient than in control", "thicker in control than in patient"
    )


def test_a_volume_is_not_hidden_where_the_maps_show_nothing(people):
    result = sl.analyse(people, "side", where="group=control", permutations=199)
    volumes = read_csv(people.folder / "measures.csv")[:48].groupby("side").volume_mm3.mean()
    said = (
        f"volume is {volumes.right - volumes.left:.0f} mm³ larger in right than in left (p = 0.005)"
    )
    assert said in result.statements()
    for effects in result.maps.values():
        effects.p[:] = 1
    assert result.statements()[0] == said
    assert (
        "outline" not in printed_figures(sections([result])[0], FigureOptions())["effects"].caption
    )


@pytest.mark.parametrize(
    ("formula", "title"),
    [
        ("np.log(age)", "per unit of the natural log of age"),
        ("log2(age)", "per doubling of age"),
        ("scale(age)", "per standard deviation of age"),
        ("I(age^2)", "per unit of age squared"),
        ("I(age > 65)", "where age > 65"),
        ("C(site) * volume_mm3", "site b minus site a, per unit of volume (mm3)"),
    ],
)
def test_titles_are_words(people, formula, title):
    meanings = analysed(people, formula, permutations=19).model.meanings
    assert next(iter(meanings.values())).title == title


def test_a_log_model_is_drawn_as_its_curve(people, tmp_path):
    psa = np.exp(people.data.measures["volume_mm3"] / 50 - 40)
    table = write_table(tmp_path / "psa.csv", ["id", "psa"], *zip(people.data.ids, psa))
    figure = case_plots(analysed(people, "log(psa)", table=table, permutations=19))
    x, y = figure.axes[0].lines[0].get_data()
    assert y == pytest.approx(50 * (np.log(x) + 40))
    assert figure.legends[0].get_texts()[0].get_text() == "all (n = 34)"


def test_what_is_not_significant_is_faded_and_thickness_stays_off_the_walls(people):
    images = MapImages(people, views(people, people.mean, ["superior"]), 200, 200)
    vertices = people.mean_shape.boundary.vertices
    p = np.where(vertices[:, 1] < 0, 0.01, 1)
    (outer,), (inner,) = (
        images.of(SurfaceMap(name, "", "mm", -np.ones(len(p)), (-1, 1), p, 0.05))
        for name in ("displacement", "thickness")
    )
    blueness = outer[..., 2] - outer[..., 0]
    assert blueness[120:].max() == pytest.approx(SIGNED_RAMP[0][2] - SIGNED_RAMP[0][0], abs=3)
    assert 0 < blueness[:80].max() < 40  # the posterior end, which is at the bottom
    assert 0.4 < np.sum(inner[..., 2] - inner[..., 0] > 20) / np.sum(blueness > 20) < 0.9


def test_a_shape_that_runs_up_the_body_stands_and_views_can_be_chosen(people, run, tmp_path):
    standing = np.eye(4)[[0, 2, 1, 3]] * [[1], [-1], [1], [1]]
    study = study_of(
        tmp_path,
        [subject(seed).transformed(standing) for seed in range(3)],
        {"representation": "srep"},
    )
    assert all(view.arrows["superior"][1] > 0.9 for view in views(study, study.mean))
    result = analysed(people, "group", permutations=19)
    options = FigureOptions(views="Lateral,2", limits={"thickness": 3})
    maps = printed_figures(sections([result])[0], options)["effects"].maps
    assert [shown.limits[1] for shown in maps] == [
        np.abs(result.maps["displacement"].effect).max(),
        3,
    ]
    (lateral,) = views(people, people.mean, ["lateral"])
    assert lateral.rotation[1:] == pytest.approx(np.array([[0, 0, 1], [1, 0, 0]]), abs=0.05)
    arguments = "stats", people.folder, "--formula", "group", "-o", tmp_path / "out"
    assert "no view 'top'" in run(*arguments, "--views", "top")[2]
    assert "limits must be positive" in run(*arguments, "--limits", "width=1")[2]


def test_letters_that_the_usual_font_lacks_are_never_boxes():
    figure = Figure()
    axes = figure.subplots()
    axes.set_xticks([0, 1], ["a \U0010fffd\U0010fffc", "\U0001d4d0"])
    assert (
        make_legible(figure)
        == " No installed font could draw some names: [1] is \U0010fffd\U0010fffc."
    )
    first, second = axes.get_xticklabels()
    assert (first.get_text(), len(second.get_fontfamily())) == ("a [1]", 2)


def test_the_methods_count_the_cases_that_were_used(people, tmp_path):
    lines = [
        [name, "blurred" * (name in ("p000_left", "p000_right", "p030_right"))]
        for name in people.data.ids
    ]
    table = write_table(tmp_path / "more.csv", ["id", "exclude"], *lines)
    result = sl.analyse(people, "group", table=table, baseline="patient", permutations=19)
    text = " ".join(methods(sections([result])[0]))
    for words in (
        "Of the 65 cases used, 32 were mirrored onto the left side.",
        "In 65 cases of 33 subjects (3 other cases left out, which left out 1 subject wholly)",
        "group was patient in 19 cases of 10 subjects and control in 46 cases of 23 subjects, with patient as the baseline",
    ):
        assert words in text
