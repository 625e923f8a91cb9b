"""Study tables as people save them."""

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skeletal_learning as sl
from skeletal_learning import InputError
from skeletal_learning.io import limits
from skeletal_learning.roster import gathering
from skeletal_learning.roster.cases import Case, named
from skeletal_learning.surface.selection import Selection

CLEAN = 'id,path,label,side,group,Âge\nMüller,sub 1/aseg.mgz,"1,2",left,A,1.5\n007,sub 2/aseg.mgz,53,right,B,-20\n'
SEMICOLONS = "id;path;label;side;group;Âge\nMüller;sub 1/aseg.mgz;1,2;left;A;1,5\n007;sub 2/aseg.mgz;53,0;right;B;-20\n"


def gather(inputs, selection):
    return gathering.gather(inputs, selection).cases


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    for name in ("sub 1", "sub 2"):
        (folder / name).mkdir()
        (folder / name / "aseg.mgz").touch()
    return folder


def cases(folder, text, encoding="utf-8", default=Selection()):
    (folder / "study.CSV").write_bytes(text.encode(encoding))
    return gather([folder / "study.CSV"], default)


def test_a_clean_table(folder):
    assert cases(folder, CLEAN)[1] == Case(
        folder / "sub 1" / "aseg.mgz",
        Selection((1, 2)),
        "Müller",
        "left",
        "A",
        {"Âge": "1.5"},
        "Müller",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        '"",' + CLEAN.replace("\nM", '\n"1",M').replace("\n007", '\n"2",007'),
        "," + CLEAN.replace("\nM", "\n0,M").replace("\n007", "\n1,007"),
        CLEAN.replace("path", "File name").replace("side", "hemi"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS.replace("\n", ";;\n"),
        SEMICOLONS.replace(";", "\t"),
        "Hippocampus study, 2026,,,,\n,,,,,\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace("id,path,label,side,group", " ID, Path ,LABEL,Side,Group")
        .replace("left", "L")
        .replace("right", "Right "),
        CLEAN.replace("/", "\\").replace("53", "53.0").replace('"1,2"', "1+2").rstrip(),
    ],
)
def test_other_ways_of_saving_it_give_the_same_cases(folder, text, encoding):
    assert cases(folder, text, encoding) == cases(folder, CLEAN)


@pytest.mark.parametrize(
    ("delimiter", "cell", "read"),
    [
        (";", "1.070,25", "1070.25"),
        (";", "1 070,25", "1070.25"),
        (";", "1.070", "1.070"),
        (";", "1,070", "1.070"),
        ("\t", "1,070", "1,070"),
        ("\t", "1,070.25", "1070.25"),
        (",", '"1,450,200"', "1450200"),
        (";", "\u22120,5", "-0.5"),
        (",", "\uff16\uff11\uff0e\uff15", "61.5"),
    ],
)
def test_numbers_with_separators(folder, delimiter, cell, read):
    assert cases(folder, f"path{delimiter}x\nsub 1/aseg.mgz{delimiter}{cell}")[0].covariates == {
        "x": read
    }


def column(folder, name, cells, delimiter=";"):
    rows = [
        ("id", "path", name),
        *((f"c{i}", "sub 1/aseg.mgz", cell) for i, cell in enumerate(cells)),
    ]
    found = cases(folder, "\n".join(map(delimiter.join, rows)))
    return [case.group if name == "group" else case.covariates[name] for case in found]


@pytest.mark.parametrize(
    ("name", "cells", "read"),
    [
        ("group", ["ε4", "none", "none"], ["ε4", "none", "none"]),
        ("group", ["Control", "control", "n/a", "control"], ["control", "control", "", "control"]),
        ("group", ["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        ("x", ["3,4", "3,3", "2,3"], ["3.4", "3.3", "2.3"]),
        ("group", ["1", "#NULL!", "#DIV/0!"], ["1", "", ""]),
        ("group", ["M", "male", "male", "f", "F", "F"], ["male"] * 3 + ["F"] * 3),
        ("x", ["1,5", "NA", "3"], ["1.5", "", "3"]),
        ("subject", ["007", "NA", "n/a"], ["007", "", ""]),
    ],
)
def test_values_that_statistics_rely_on(folder, name, cells, read):
    assert column(folder, name, cells) == read


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,5", "2.125", "3"], "line 3: the x '2.125' has a point, and '1,5' on line 2"),
        (["a", '"b', "c"], "line 3: a quote is not closed"),
        (['"a', "b", 'c"'], "line 2: a quote is not closed"),
    ],
)
def test_an_ambiguous_cell_is_named(folder, cells, message):
    with pytest.raises(InputError, match=message):
        column(folder, "x", cells)


def test_a_workbook(folder, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["id", "path", "label", "side", "group", "Âge"])
    book.active.append(["Müller", "sub 1/aseg.mgz", "1,2", "left", "A", 1.5])
    book.active.append(["007", "sub 2/aseg.mgz", 53, "right", "B", -20])
    book.save(folder / "study.xlsx")
    assert gather([folder / "study.xlsx"], Selection()) == cases(folder, CLEAN)
    monkeypatch.setattr(limits, "MOST_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match=r"study\.xlsx: the workbook inflates"):
        gather([folder / "study.xlsx"], Selection())


def test_a_participants_table_joins_by_subject(folder):
    (folder / "scans.csv").write_text("path,subject\nsub 1/aseg.mgz,01\nsub 2/aseg.mgz,02")
    people = folder / "participants.tsv"
    people.write_text("participant_id\tage\nsub-02\tn/a\nsub-01\t61")
    request = sl.read_roster(folder / "scans.csv", folder / "out", table=people)
    assert [case.covariates["age"] for case in request.cases] == ["61", ""]


def test_a_path_with_decomposed_accents(folder):
    (folder / "\u00e9.vtk").touch()
    assert cases(folder, "path\ne\u0301.vtk")[0].path.exists()


def test_ids_are_distinct_when_files_share_a_name_or_give_several_cases(folder):
    found = cases(
        folder,
        "path,label\nsub 2/aseg.mgz,\nsub 1/aseg.mgz,53\nsub 1/aseg.mgz,17\n",
        default=Selection((9,)),
    )
    assert [(each.id, *each.selection.labels) for each in found] == [
        ("sub 1_aseg_17", 17),
        ("sub 1_aseg_53", 53),
        ("sub 2_aseg", 9),
    ]


def test_every_mistake_is_reported_at_once_before_anything_is_written(folder, run, tmp_path):
    text = "id,path,label,side\na,sub 1/aseg.mgz,1.5,left\nA,gone.vtk,1.5,up\nb,,1,\nc,sub 2/aseg.mgz,1,2,left\n"
    (folder / "bad.csv").write_text(text)
    code, _, err = run("cohort", folder / "bad.csv", "-o", tmp_path / "out")
    expected = [
        "2: the label '1.5'",
        "3: there is no file",
        "3: the label '1.5'",
        "3: the side 'up'",
        "3: the id 'A' is already on line 2",
    ]
    assert all(
        f"line {each}" in err
        for each in [
            *expected,
            "4: the path is empty",
            "4: the side is empty",
            "5: there is a value",
        ]
    )
    assert code == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no header"), ("name\na.vtk", "'path'"), ("path\n", "no rows"), ("path,x,x", "twice")],
)
def test_tables_without_cases(folder, text, message):
    with pytest.raises(InputError, match=message):
        cases(folder, text)


@given(content=st.binary(max_size=200))
def test_any_bytes_under_a_header_give_a_clear_error(folder, content):
    (folder / "noise.csv").write_bytes(b"path,label\n" + content)
    with pytest.raises(InputError):
        gather([folder / "noise.csv"], Selection())


@given(ids=st.lists(st.text("aA./\\:* é\n", min_size=1, max_size=4), unique=True))
def test_names_are_distinct_and_stay_in_their_folder(folder, ids):
    names = [each.name for each in named([Case(folder, Selection(), each) for each in ids])]
    assert len({name.casefold() for name in names}) == len(ids)
    assert all(
        (folder / name).parent == folder and "\\" not in name and name[0] != "." for name in names
    )
