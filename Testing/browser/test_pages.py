"""The reports, as a researcher uses them in a browser."""

import re
import shutil

import numpy as np
import pytest
from pandas import read_csv

import skeletal_learning as sl
from bones import bone_mesh, study_of
from people import shape_of
from shapes import ellipsoid, subject, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.report.pages import digits, p_value
from skeletal_learning.report.study import report_html
from studies import write_table

HOSTILE = "</script><img src=x onerror=alert(1)> #é"
SPIKE = 4  # mm


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """Twelve usable cases, of which s2 has a spike and s4 lies upside down, and three others."""
    folder = tmp_path_factory.mktemp("messy")
    meshes = {f"s{number}": subject(number) for number in range(1, 14)}
    spiked = meshes["s2"]
    top = spiked.vertices[:, 2].argmax()
    heights = SPIKE * np.exp(-np.sum((spiked.vertices - spiked.vertices[top]) ** 2, axis=1))
    meshes["s2"] = Mesh(spiked.vertices + np.outer(heights, [0, 0, 1]), spiked.faces)
    meshes["s4"] = meshes["s4"].transformed(np.diag([-1, 1, -1, 1]))
    meshes["stranger"] = ellipsoid((30, 20, 4))
    (folder / "broken.vtk").write_text("nothing")
    lines = [
        [
            HOSTILE if name == "s5" else name,
            write_mesh(folder / f"{name}.vtk", mesh),
            ("male", "female")[row % 2],
            "motion" * (name == "s3"),
        ]
        for row, (name, mesh) in enumerate(meshes.items())
    ]
    table = write_table(
        folder / "t.csv",
        ["id", "path", "group", "exclude"],
        *lines,
        ["broken", "broken.vtk", "male", ""],
    )
    return sl.fit_cohort(table, folder / "study", jobs=1)


@pytest.fixture(scope="module")
def finding(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finding")
    result = sl.analyse(people, "group + age", where="side=left", permutations=499)
    sl.save_statistics(folder, result)
    return folder, result


def column(page, number):
    return page.locator(f"#case-table tbody tr:visible td:nth-child({number})").all_inner_texts()


def drawn(page, viewer):
    stage = page.locator(f"{viewer} .stage")
    stage.scroll_into_view_if_needed()
    stage.locator("canvas").wait_for()
    return stage


def state(stage, expression):
    return stage.evaluate(f"stage => {expression}")


def under_the_pointer(page, stage, viewer):
    box = stage.bounding_box()
    value = page.locator(f"{viewer} .value")
    for step in range(100):
        page.mouse.move(box["x"] + box["width"] / 2 + step % 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(100)
        if value.inner_text():
            break
    return [float(number) for number in re.findall(r"-?\d[\d.e-]*", value.inner_text())]


def test_the_study_opens_with_who_is_used_and_what_to_do_about_the_rest(messy, visit):
    page = visit(messy.folder / "report.html")
    assert (
        page.locator(".lead").inner_text().startswith("12 of 15 cases are used in the statistics.")
    )
    rows = [row.split("\t") for row in page.locator("#doubtful tbody tr").all_inner_texts()]
    assert [[cell.strip() for cell in row[:2]] for row in (rows[0], rows[1], rows[-1])] == [
        ["broken", "failed"],
        ["stranger", "left out"],
        ["s3", "excluded"],
    ]
    assert rows[0][2].endswith("broken.vtk")
    assert "set its labelling to accept" in rows[1][4]
    upside_down = "it lies otherwise in the scanner"
    assert upside_down in column(page, 11)[column(page, 2).index("s4")]
    assert upside_down in read_csv(messy.folder / "measures.csv", index_col="id").notes["s4"]
    assert HOSTILE in column(page, 2)


def test_sorting_and_filtering(messy, visit):
    page = visit(messy.folder / "report.html")
    table = page.locator("#case-table")
    table.get_by_role("button", name="Volume").click()
    assert column(page, 8)[:-1] == sorted(column(page, 8)[:-1], key=float)
    table.get_by_role("button", name="Verdict").click()
    assert [own.strip() for own in column(page, 3)[:2]] == ["failed", "left out"]
    table.get_by_label("Filter by Case").fill("s1")
    assert column(page, 2) == ["s1"]
    assert page.locator(".count output").last.inner_text().startswith("1 of 15 rows match")
    table.get_by_label("Filter by Case").fill("stra")
    assert column(page, 2) == ["stranger"]
    table.get_by_label("Filter by Case").fill("")
    table.get_by_label("Filter by Group").select_option("male")
    assert column(page, 4) == ["male"] * 8
    table.get_by_label("Filter by Group").select_option("")
    table.get_by_label("Filter by Worst error").fill(">2 <9")
    assert column(page, 2) == ["s2"]


def test_headings_stay_in_view_and_a_narrow_window_loses_nothing(messy, visit):
    page = visit(messy.folder / "report.html")
    page.set_viewport_size({"width": 1400, "height": 500})
    page.locator("#case-table tbody tr").last.evaluate("row => row.scrollIntoView(false)")
    assert page.locator("#case-table").bounding_box()["y"] < -100
    assert page.locator("#case-table thead").bounding_box()["y"] > -1
    page.set_viewport_size({"width": 400, "height": 800})
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('td')].map(cell => cell.getBoundingClientRect().right))"
        )
        <= 400
    )
    assert (
        page.locator("#case-table tbody td")
        .nth(7)
        .evaluate("cell => getComputedStyle(cell, '::before').content")
        == '"Volume (mm³)"'
    )


def test_the_mean_turns_zooms_and_moves_along_a_mode(messy, visit):
    page = visit(messy.folder / "report.html")
    viewer = "body > .viewer"
    stage = drawn(page, viewer)
    (thickness,) = under_the_pointer(page, stage, viewer)
    sheet, vertices, _ = messy.data.surface_of("thickness")
    corners = messy.mean_shape.boundary.vertices
    offsets = (sheet.vertices - (corners.min(0) + corners.max(0)) / 2) @ messy.representation.axes(
        messy.mean
    )
    middle = vertices[np.hypot(*offsets.T[:2]).argmin()]
    assert thickness == pytest.approx(messy.mean_shape.boundary_thickness[middle], abs=0.2)
    assert state(stage, "stage.data.flatMap(own => own.text ?? []).filter(Boolean)") == [
        "anterior",
        "superior",
        "left",
    ]
    before = stage.screenshot()
    page.mouse.down()
    page.mouse.move(300, stage.bounding_box()["y"] + 100, steps=3)
    page.mouse.up()
    page.wait_for_timeout(500)
    turned = stage.screenshot()
    page.locator(viewer).get_by_role("button", name="Zoom in").click()
    page.wait_for_timeout(500)
    assert len({before, turned, stage.screenshot()}) == 3
    page.locator(f"{viewer} .choice").select_option(index=1)
    page.locator(f"{viewer} .deviations").fill("-2")
    expected = messy.modes.shape(1, -2).boundary.vertices[:, 1]
    assert state(stage, "stage.data[0].y") == pytest.approx(expected, abs=2e-3)


def test_a_case_opens_with_red_where_its_table_gives_the_worst_error(messy, visit):
    page = visit(messy.folder / "report.html")
    page.locator("#case-table").get_by_role("button", name="s2", exact=True).last.click()
    stage = drawn(page, "dialog")
    result = messy.by_name["s2"]
    assert state(stage, "stage.data[0].z") == pytest.approx(
        result.aligned.boundary.vertices[:, 2], abs=2e-3
    )
    worst = float(re.search(r"about ([\d.]+) mm", page.locator("dialog .remark").inner_text())[1])
    assert worst == pytest.approx(result.figures["max_distance_mm"], rel=0.1)
    assert state(stage, "stage.data[1].z[0]") == pytest.approx(
        result.aligned.boundary.vertices[:, 2].max() + worst, abs=0.7
    )
    red = page.locator("dialog img").evaluate(
        """image => {
        const canvas = new OffscreenCanvas(510, 96).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const pixels = canvas.getImageData(340, 0, 170, 96).data;
        return pixels.filter((red, at) => at % 4 === 0 && red - pixels[at + 1] > 100).length;
    }"""
    )
    assert red > 30
    page.keyboard.press("Escape")
    page.locator("#case-table").get_by_role("button", name=HOSTILE).last.click()
    page.wait_for_function(
        "() => !document.querySelector('dialog .remark').textContent.includes('about 3')"
    )
    assert page.locator("dialog .name").inner_text() == HOSTILE
    assert page.locator("dialog .lacking").is_hidden()


def test_a_page_without_its_folder_says_where_a_case_is(messy, visit, tmp_path):
    page = visit(shutil.copy(messy.folder / "report.html", tmp_path / "report.html"))
    page.locator("#case-table [data-view]").first.click()
    page.locator("dialog .lacking").wait_for()


def test_a_study_of_surfaces_has_the_same_viewer(visit, tmp_path):
    study = study_of(tmp_path, map(bone_mesh, range(3)))
    page = visit(study.folder / "report.html")
    page.locator("#case-table").get_by_role("button", name="b1").last.click()
    stage = drawn(page, "dialog")
    page.locator("dialog .choice").select_option("Thickness")
    (thickness,) = under_the_pointer(page, stage, "dialog")
    assert 6 < thickness < 12


def test_a_long_table_shows_its_first_rows_and_prints_them_all(
    messy, visit, printed, monkeypatch, tmp_path
):
    monkeypatch.setattr("skeletal_learning.report.study.ROOM", 5)
    (tmp_path / "report.html").write_text("".join(report_html(messy)), encoding="utf-8")
    page = visit(tmp_path / "report.html")
    assert len(column(page, 2)) == 5
    text = " ".join(printed(page))
    for result in messy.included:
        numbers = [*result.measures.values(), result.figures["max_distance_mm"]]
        assert all(digits(number) in text for number in numbers[:3] + numbers[4:])
    page.get_by_role("button", name="show all").click()
    assert len(column(page, 2)) == 15


def test_the_finding_is_said_shown_and_printed(finding, visit, printed):
    folder, result = finding
    page = visit(folder / "report.html")
    said = page.locator("ul").first.inner_text()
    assert re.search(
        r"The shape is 0\.\d+ mm thinner in patient than in control, in the anterior third", said
    )
    stage = drawn(page, ".viewer")
    effect, p = under_the_pointer(page, stage, ".viewer")
    tested = result.maps["displacement"]
    assert np.any(
        np.isclose(tested.effect, effect, rtol=0.01, atol=1e-4) & np.isclose(tested.p, p, rtol=0.06)
    )
    colours = np.array(
        [re.findall(r"\d+", own) for own in state(stage, "stage.data[0].vertexcolor")], int
    )
    assert colours[tested.effect.argmin()].tolist() == [33, 102, 172]
    assert colours[tested.p > 0.05].min() > 180
    text = " ".join(printed(page))
    for row in read_csv(folder / "measures.csv").itertuples():
        assert f"{digits(row.f)} {p_value(row.p)}" in text
    assert all(case_id in text for case_id in result.sample.left_out)
    assert page.locator("figure a").first.get_attribute("href") == "figures/effects.pdf"


def test_a_persons_page_prints_on_one_sheet_with_its_colour_bar(people, visit, printed, tmp_path):
    path = write_mesh(tmp_path / "new.vtk", shape_of(101, "left", is_patient=True))
    norms = sl.make_norms(people, controls="group=control", where="side=left")
    report = sl.save_assessment(tmp_path / "out", sl.assess(path, norms, person="side=left"))
    page = visit(report)
    page.get_by_role("link", name="new").click()
    (sheet,) = printed(page)
    assert "For research only" in sheet
    assert "The centile of volume is" in sheet
    assert (
        page.locator(".ramp").evaluate("bar => getComputedStyle(bar).printColorAdjust") == "exact"
    )
