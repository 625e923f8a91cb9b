"""A study's results follow from today's files, tables and decisions, however it grew."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from filelock import FileLock

import skeletal_learning as sl
from shapes import ellipsoid, subject, write_mesh
from skeletal_learning.errors import WouldOverwrite
from skeletal_learning.io.tables import read_table
from skeletal_learning.report.statistics import folder as saving
from skeletal_learning.study.run import planning
from studies import enter_restored, keep_pristine, records, write_table

STORED = Path(__file__).resolve().parent.parent / "stored"
HEADER = ["path", "subject", "time", "group", "exclude"]
COARSE = {"lines": 8, "steps": 1, "jobs": 1}


def row(person, year=0, exclude=""):
    return [f"p{person}_{year}.vtk", f"p{person}", year, "ab"[person % 2], exclude]


def fitted(name, rows, **options):
    return sl.fit_cohort(write_table(Path(f"{name}.csv"), HEADER, *rows), name, **COARSE, **options)


def decide(folder, case_id, exclude=False, labelling=""):
    (result,) = (own for own in sl.load(folder).results if own.case.id == case_id)
    sl.Decisions(Path(folder)).decide(result.case, result.content, exclude, labelling)
    return result.case


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Eight people at baseline and a year later, and a study of the first four at baseline."""
    folder = tmp_path_factory.mktemp("history") / "work"
    for person, year in np.ndindex(8, 2):
        write_mesh(folder / f"p{person}_{year}.vtk", subject(person, thinning=year))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        fitted("base", map(row, range(4)))
    return keep_pristine(folder)


@pytest.fixture(autouse=True)
def work(home, monkeypatch):
    enter_restored(home, monkeypatch)


def test_a_references_decisions_are_obeyed_down_a_chain_and_can_be_undone():
    case = decide("base", "p0_0", exclude=True)
    assert "p0_0" not in fitted("second", [row(4)], reference="base").data.ids
    assert "p0_0" not in fitted("third", map(row, range(6)), reference="second").data.ids
    sl.Decisions(Path("base")).undo(case)
    assert "p0_0" in fitted("second", [row(4)], reference="base").data.ids


def test_a_decision_on_an_inherited_case_applies():
    before = fitted("more", [row(4)], reference="base")
    decide("more", "p0_0", exclude=True)
    turned = decide("more", "p1_0", labelling="swap-ends")
    with pytest.raises(sl.InputError, match="run the study again"):
        sl.analyse("more", "length_mm")
    after = fitted("more", [row(4)], reference="base")
    assert sl.analyse(after, "length_mm").sample.ids == ["p1_0", "p2_0", "p3_0", "p4_0"]
    ends = [own.results[1].native.crest_tips[0] for own in (before, after)]
    assert np.linalg.norm(ends[0] - ends[1]) > 30
    sl.Decisions(Path("more")).undo(turned)
    assert fitted("more", [row(4)], reference="base").results[1].key == before.results[1].key


def test_a_second_table_reaches_inherited_cases_and_outdates_only_an_earlier_second_table():
    def extended(name, reference, *lines):
        table = write_table(Path("people.csv"), ["subject", "exclude", "score"], *lines)
        return fitted(name, [row(4)], reference=reference, table=table)

    first = extended("first", "base", ["p0", "withdrew", 1], ["p1", "", 2], ["p2", "", 3])
    assert first.data.ids == ["p1_0", "p2_0", "p3_0", "p4_0"]
    second = extended("second", "first", ["p0", "", 1], ["p1", "withdrew", 9], ["p4", "", 5])
    assert second.data.ids == ["p0_0", "p2_0", "p3_0", "p4_0"]
    assert [own.case.covariates.get("score") for own in second.results] == [
        "1",
        "9",
        "3",
        None,
        "5",
    ]
    assert "changes the earlier cells of 2 cases: 'p0_0', 'p1_0'" in second.findings[1].message


@pytest.mark.parametrize("heading", ["group", "Group", "TIME"])
def test_a_second_table_that_contradicts_the_first_is_refused_everywhere(heading):
    table = write_table(Path("other.csv"), ["id", heading], ["p0_0", 7], ["p1_0", ""])
    for attempt in (
        lambda: fitted("new", map(row, range(4)), table=table),
        lambda: fitted("new", [row(4)], reference="base", table=table),
        lambda: sl.analyse("base", "group", table=table),
    ):
        with pytest.raises(
            sl.InputError, match=f"line 2: the {heading.lower()} of p0_0 is '7' here"
        ):
            attempt()


def test_a_second_table_may_repeat_the_first_and_its_blanks_erase_nothing():
    table = write_table(
        Path("t.csv"), ["id", "group", "time"], ["p0_0", "A", "0.0"], ["p1_0", "", ""]
    )
    study = fitted("base", map(row, range(4)), table=table)
    assert [(own.case.group, own.case.time) for own in study.results[:2]] == [("a", 0), ("b", 0)]


def test_times_without_subjects_are_refused():
    with pytest.raises(sl.InputError, match="a time but no subject for 'p0_0', 'p0_1'"):
        sl.fit_cohort(
            write_table(Path("t.csv"), ["path", "time"], ["p0_0.vtk", 0], ["p0_1.vtk", 1]), "new"
        )
    study = sl.fit_cohort([f"p{person}_0.vtk" for person in range(4)], "new", **COARSE)
    with pytest.raises(sl.InputError, match="a time but no subject"):
        sl.analyse(
            study, "length_mm", table=write_table(Path("t.csv"), ["id", "time"], ["p0_0", 1])
        )


@pytest.mark.parametrize("version", [1, 2])
def test_accept_yields_to_an_exclusion_and_lapses_with_its_file(version):
    decide("base", "p0_0", labelling="accept")
    if version == 1:
        content = json.loads(Path("base/decisions.json").read_text())
        del content["decisions"][0]["content"], content["decisions"][0]["inherited"]
        Path("base/decisions.json").write_text(json.dumps(content | {"format_version": 1}))
    assert "p0_0" not in fitted("base", [row(0, 0, "withdrew"), *map(row, range(1, 4))]).data.ids
    write_mesh(Path("p0_0.vtk"), ellipsoid([8, 7, 6]))
    for _ in range(2):
        study = fitted("base", map(row, range(4)))
        assert "another structure" in study.results[0].why_left_out
        assert "decision on 'p0_0' has lapsed" in study.findings[0].message
    assert not study.awaiting(sl.Decisions(study.folder))


def test_follow_ups_that_extend_a_study_are_visits_and_move_nobody_else():
    extended = fitted("later", [row(0, 1), row(1, 1)], reference="base")
    fresh = fitted("fresh", [*map(row, range(4)), row(0, 1), row(1, 1)])
    ours, theirs = (records(own.folder / "change.csv") for own in (extended, fresh))
    assert list(ours) == ["p0", "p1"]
    for person in ours:
        loss = float(theirs[person]["mean_thickness_mm_change"])
        assert float(ours[person]["mean_thickness_mm_change"]) == pytest.approx(loss, rel=0.05)
    name = "aligned/p2_0.srep.json"
    assert Path("later", name).read_bytes() == Path("base", name).read_bytes()


def test_visits_whose_files_have_gone_are_kept_together_or_refused():
    rows = [*map(row, range(4)), row(0, 1)]
    before = fitted("base", rows)
    Path("p0_0.vtk").unlink()
    Path("p1_0.vtk").unlink()
    after = fitted("base", [*rows, row(4)])
    assert after.data.thickness.values[:2] == pytest.approx(before.data.thickness.values[:2])
    with pytest.raises(WouldOverwrite, match="'p1_0' has other visits"):
        fitted("later", [row(1, 1)], reference="base")
    with pytest.raises(WouldOverwrite, match="1 finished case"):
        fitted("base", [*rows, row(4), row(1, 1)])
    withdrawn = fitted("base", [row(0, 0, "withdrew"), *rows[1:4], row(0, 1, "withdrew"), row(4)])
    assert withdrawn.data.ids == ["p1_0", "p2_0", "p3_0", "p4_0"]


def test_an_inherited_case_whose_file_was_corrected_is_not_kept_in_silence():
    write_mesh(Path("p0_0.vtk"), subject(0, thinning=2))
    with pytest.raises(WouldOverwrite, match="'p0_0' is from a file that has changed"):
        fitted("more", [row(4)], reference="base")
    volume = fitted("more", [row(4)], reference="base", overwrite=True).results[0].native.volume
    assert volume == pytest.approx(subject(0, thinning=2).volume, rel=0.03)
    assert fitted("more", [row(4)], reference="base").results[0].native.volume == volume


def test_an_extension_has_one_column_for_each_heading_and_one_kind_of_time():
    def extended(person, heading, time, **options):
        lines = [f"p{person}_0.vtk", f"p{person}", time, 60]
        table = write_table(Path("t.csv"), ["path", "subject", "time", heading], lines)
        return sl.fit_cohort(table, f"to{person}", **COARSE, **options)

    extended(1, "Scan age", 0)
    study = extended(2, "scan_age", 0, reference="to1")
    assert [result.case.covariates["Scan age"] for result in study.results] == ["60", "60"]
    with pytest.raises(
        sl.InputError, match="p1_0: the time is a number, but that of p3_0 is a date"
    ):
        extended(3, "scan_age", "2024-01-31", reference="to1")


def test_a_large_study_finds_its_template_again_once_its_cases_are_others(monkeypatch):
    monkeypatch.setattr(planning, "LARGE_STUDY", 4)
    first = sl.load("base").template.points
    assert np.array_equal(fitted("base", map(row, range(5))).template.points, first)
    assert not np.array_equal(
        fitted("base", map(row, range(5)), overwrite=True).template.points, first
    )
    for person in range(5):
        write_mesh(Path(f"p{person}_0.vtk"), subject(person).transformed(np.diag([-1, -1, 1, 1])))
    corrected, fresh = (fitted(name, map(row, range(5))) for name in ("base", "fresh"))
    assert corrected.mean == pytest.approx(fresh.mean)


def test_a_reference_knows_its_weights_by_their_content():
    shutil.copy(STORED / "version-1/srep.npz", "mine.npz")
    fitted("tuned", map(row, range(3)), model="mine.npz")
    shutil.move("mine.npz", "moved.npz")
    assert len(fitted("more", [row(4)], reference="tuned", model="moved.npz").results) == 4
    shutil.copy(STORED / "version-2/srep.npz", "mine.npz")
    for weights in ("mine.npz", None):
        with pytest.raises(sl.InputError, match=r"other settings \(model\)"):
            fitted("other", [row(4)], reference="tuned", model=weights)


@pytest.mark.parametrize(
    ("stored", "release"),
    [
        ("version-1/study", "0.1.0"),
        ("version-2/studies/slab", "0.2.0"),
        ("version-3/study", "0.2.0"),
    ],
)
def test_each_case_keeps_its_release_through_any_number_of_extensions(stored, release):
    old = sl.load(STORED / stored)
    options = {name: getattr(old.settings, name) for name in ("lines", "steps")}
    paths = [
        write_mesh(
            Path(f"{name}.vtk"), old.mean_shape.boundary.transformed(np.diag([size, 1, 1, 1]))
        )
        for name, size in (("x", 1), ("y", 1.01))
    ]
    sl.fit_cohort(paths[0], "first", reference=old.folder, **options)
    second = sl.fit_cohort(paths[1], "second", reference="first", **options)
    cases = records(Path("second/measures.csv"))
    expected = [release] * len(old.results) + [sl.__version__] * 2
    assert [own["release"] for own in cases.values()] == expected
    assert second.data.control_points[:-2] == pytest.approx(old.data.control_points, abs=0.05)
    assert f"{sl.__version__} for 2 cases" in second.findings[-1].message
    assert f"(SkeletalLearning {release} for" in Path("second/report.html").read_text("utf-8")


@pytest.mark.parametrize("seed", range(4))
def test_after_any_history_a_study_agrees_with_a_fresh_one(seed):
    rng = np.random.default_rng(seed)
    rows = {(person, 0): row(person) for person in range(5)}
    listed, folder, reference, decided = set(rows), "study0", None, {}
    people = {f"p{person}": ["", person**2 % 7] for person in range(8)}

    def run(name, keys, **options):
        lines = ([person, *cells] for person, cells in people.items())
        table = write_table(Path("people.csv"), ["subject", "exclude", "score"], *lines)
        return fitted(name, [rows[key] for key in sorted(keys)], table=table, **options)

    def pick(choices):
        return sorted(choices)[rng.integers(len(choices))]

    run(folder, listed)
    is_edited = False  # a reference's changed file needs consent
    steps = ["add", "extend", "exclude", "withdraw", "decide", "decide", "edit", "score", "extend"]
    for number, step in enumerate(rng.permutation(steps), 1):
        if step in ("add", "extend"):
            new = pick(set(np.ndindex(8, 2)) - rows.keys())
            rows[new] = row(*new)
            if step == "extend":
                listed, folder, reference = set(), f"study{number}", folder
            listed.add(new)
        elif step == "exclude":
            key = pick(rows)
            rows[key] = row(*key, exclude="motion")
            listed.add(key)
        elif step == "withdraw":
            people[pick(people)][0] = "withdrew"
        elif step == "score":
            people[pick(people)][1] += 10
        elif step == "decide":
            name = "p{}_{}".format(*pick(rows))
            decided[name] = (True, "") if rng.random() < 0.5 else (False, "accept")
            decide(folder, name, *decided[name])
        else:
            (person, year), is_edited = pick(rows), reference is not None
            write_mesh(Path(row(person, year)[0]), subject(person, thinning=year + 0.5))
            if decided.get(f"p{person}_{year}") == (False, "accept"):
                del decided[f"p{person}_{year}"]
        grown = run(folder, listed, reference=reference, overwrite=is_edited)

    run("fresh", rows)
    for name, decision in decided.items():
        decide("fresh", name, *decision)
    fresh = run("fresh", rows)

    def described(study):
        return [
            (
                own.case.id,
                own.case.columns,
                own.why_left_out,
                own.case.labelling,
                own.included and own.fit.shares_a_sheet,
            )
            for own in study.results
        ]

    assert described(grown) == described(fresh)
    ours, theirs = (sl.analyse(own, "first(score)", permutations=19) for own in (grown, fresh))
    assert ours.sample.ids == theirs.sample.ids
    volume = theirs.measures["volume_mm3"]
    assert abs(ours.measures["volume_mm3"].effect - volume.effect) < 0.2 * abs(
        volume.effect / volume.robust_t
    )


def test_of_two_questions_that_race_for_a_folder_one_is_refused(monkeypatch):
    first, second = (sl.analyse("base", name, permutations=19) for name in ("group", "length_mm"))
    Path("race").mkdir()
    with FileLock("race/.lock"), pytest.raises(sl.InputError, match="another run"):
        sl.save_statistics("race", first)
    draw = saving.printed_figures

    def overtaken(*arguments):
        monkeypatch.setattr(saving, "printed_figures", draw)
        sl.save_statistics("race", second)
        return draw(*arguments)

    monkeypatch.setattr(saving, "printed_figures", overtaken)
    with pytest.raises(WouldOverwrite):
        sl.save_statistics("race", first)
    assert records(Path("race/measures.csv"))["volume_mm3"]["contrast"] == "per unit of length_mm"


@pytest.mark.parametrize("trick", ["name", "key", "ledger", "link"])
def test_someone_elses_study_cannot_touch_a_file_outside_its_folder(trick):
    mine = [Path(name) for name in ("mine.srep.json", "mine.fit.npz", "notes/mine.srep.json")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    manifest, ledger = Path("base/study.json"), Path("base/.written.json")
    content = json.loads(manifest.read_text())
    if trick == "name":
        content["cases"][0]["case"]["name"] = "../../mine"
    elif trick == "key":
        content["cases"][0]["key"] = "../../mine"
    elif trick == "link":
        shutil.rmtree("base/native")
        Path("base/native").symlink_to("../notes")
    manifest.write_text(json.dumps(content))
    ledger.write_text(
        json.dumps(["native/../../mine.srep.json", "native/mine.srep.json", "../mine.fit.npz"])
    )
    if trick in ("name", "key"):
        with pytest.raises(sl.InputError, match="damaged"):
            sl.load("base")
    fitted("base", map(row, range(1, 4)), overwrite=True)
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_formatted_cell_far_from_a_workbooks_rows_takes_no_memory():
    book = openpyxl.Workbook()
    for cells in (["id", "score"], ["a", 1], [], ["b", 2]):
        book.active.append(cells)
    book.active["Z1048576"].number_format = "0.00"
    book.save("tall.xlsx")
    tracemalloc.start()
    try:
        table = read_table(Path("tall.xlsx"), ["id"])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert table.rows == {2: {"id": "a", "score": "1"}, 4: {"id": "b", "score": "2"}}
    assert peak < 5e6
