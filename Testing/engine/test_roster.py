"""Who is who, from folders, patterns and tables. Nothing is fitted unless a test says so."""

import csv
import os
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skeletal_learning as sl
from shapes import subject, write_mesh
from skeletal_learning.roster.cells import clashes, one_spelling, suspected_code


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lay_out(*names, **texts):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(name)
    for name, text in texts.items():
        Path(f"{name}.csv").write_text(text, "utf-8")


def asegs(*folders):
    return [f"in/{folder}/mri/aseg.mgz" for folder in folders]


def roster(inputs="in", **options):
    return sl.read_roster(inputs, "out", **options)


def cells(found, *columns):
    return [":".join(case.cell(name) for name in columns) for case in found.cases]


def said(found):
    return "\n".join(finding.message for finding in found.findings)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (asegs("a", "b", "fsaverage", "old/c"), ["a::", "b::"]),
        (asegs("sub-1_ses-a", "sub-1_ses-b"), ["sub-1:a:", "sub-1:b:"]),
        (asegs("sub-1/ses-a/anat", "sub-2/ses-a/anat"), ["sub-1:a:", "sub-2:a:"]),
        (asegs("sub-cortical/x1", "sub-cortical/x2"), ["sub-cortical_x1::", "sub-cortical_x2::"]),
        (asegs("A", "A1", "A2", "A1.long.A", "A2.long.A"), ["A:A1:", "A:A2:"]),
        (asegs("sub-1_ses-a.long.sub-1_base", "sub-1_base"), ["sub-1:a:"]),
        (["in/s/mri/aparc.DKTatlas+aseg.deep.mgz", "in/s/mri/aseg.auto_noCCseg.mgz"], ["s::"]),
        (["in/sub-1_T1w_synthseg.nii.gz", "in/sub-1_T1w.nii.gz"], ["sub-1::"]),
        (
            ["in/sub-1/t1_all_fast_firstseg.nii.gz", "in/sub-1/t1_all_fast_origsegs.nii"],
            ["sub-1::"],
        ),
        (
            [
                "in/sub-1/anat/sub-1_desc-aseg_dseg.nii.gz",
                "in/sub-1/anat/sub-1_dseg.nii.gz",
                *asegs("sourcedata/freesurfer/sub-9"),
            ],
            ["sub-1::"],
        ),
        (
            [
                f"in/sub-1/anat/sub-1_hemi-{side}_space-{space}_desc-subfields_dseg.nii.gz"
                for side in "LR"
                for space in ("T1w", "cropT1w")
            ],
            ["sub-1::left", "sub-1::right"],
        ),
        ([f"in/sub-1/anat/sub-1_run-{run}_dseg.nii.gz" for run in "12"], ["sub-1::", "sub-1::"]),
    ],
)
def test_the_known_layouts(names, expected):
    lay_out(*names)
    assert cells(roster(), "subject", "session", "side") == expected


def test_a_longitudinal_template_is_no_scan_and_mixed_streams_are_named():
    lay_out(*asegs("A", "A1", "A1.long.A", "B", "B1", "B2"))
    Path("in/B/base-tps").write_text("B1\nB2\n")
    found = roster()
    assert cells(found, "subject", "session") == ["A:A1", "B:B1", "B:B2"]
    assert "1 scan from FreeSurfer's longitudinal stream" in said(found)


def test_a_template_space_is_never_mixed_in_unasked():
    native, warped, only_warped = (
        f"in/sub-{who}/anat/sub-{who}_space-{space}_dseg.nii.gz"
        for who, space in ((1, "T1w"), (1, "MNI152"), (2, "MNI152"))
    )
    lay_out(native, warped, only_warped, both=f"path\n{native}\n{only_warped}")
    for inputs in ("in", "in/*/anat/*"):
        found = roster(inputs)
        assert [case.path for case in found.cases] == [Path(native).absolute()]
        assert "passed over 1 scan in a template's space ('MNI152')" in said(found)
    for inputs in ("both.csv", "in/*/anat/*MNI*"):
        assert len(roster(inputs).cases) == 2
        assert "warping has changed the shape" in said(roster(inputs))


def test_a_sessions_file_dates_the_visits_unless_a_table_does():
    lay_out(*(f"in/sub-1/ses-{n}/anat/sub-1_ses-{n}_dseg.nii.gz" for n in "ab"))
    lay_out(t="participant_id,session_id,time\n1,ses-b,12\n1,ses-a,0")
    Path("in/sub-1/sub-1_sessions.tsv").write_text(
        "session_id\tacq_time\nses-a\t2001-01-01T10:00:00\nses-b\t2003-01-01T22:00:00"
    )
    first, second = roster().cases
    assert second.time - first.time == pytest.approx(2)
    assert cells(roster(table="t.csv"), "subject", "time") == ["sub-1:0", "sub-1:12"]


@pytest.mark.parametrize(
    ("folders", "fields", "expected"),
    [
        (["a_1", "a_2"], "{subject}_{session}", ["a:1", "a:2"]),
        (["9_S_1_bl", "9_S_2_bl"], "{subject}_{session}", ["9_S_1:bl", "9_S_2:bl"]),
        (
            ["a_bl", "a_m_6", "b_bl", "b_m_6"],
            "{subject}_{session}",
            ["a:bl", "a:m_6", "b:bl", "b:m_6"],
        ),
        (["a_2020_01", "b_2021_03"], "{subject:?}_{session}", ["a:2020_01", "b:2021_03"]),
        (["a/a_1", "b/c_1"], "{subject}/{subject}_{session}", ["a:1"]),
    ],
)
def test_a_pattern_gives_its_fields_as_columns(folders, fields, expected):
    lay_out(*asegs(*folders))
    assert cells(roster(f"in/{fields}/mri/aseg.mgz"), "subject", "session") == expected


def test_a_pattern_that_could_mean_two_things_or_nothing_is_refused():
    lay_out(*asegs("a_2020_01", "b_2021_03"))
    with pytest.raises(sl.InputError, match="subject a, session 2020_01, or else subject a_2020"):
        roster("in/{subject}_{session}/mri/aseg.mgz")
    with pytest.raises(sl.InputError, match="nothing matches"):
        roster("in/{subject}.vtk")
    with pytest.raises(sl.InputError, match="the side 'a' is not left or right"):
        roster("in/{side:?}_*/mri/aseg.mgz")


@pytest.mark.parametrize(
    ("names", "table", "expected"),
    [
        (asegs("P_a", "P_b"), "id,subject,x\nP_b,P,2\nP_a,P,1", ["P:1", "P:2"]),
        (
            asegs("sub-1_ses-a", "sub-2_ses-a"),
            "id,subject,x\nsub-1_ses-a,Q,1\nsub-2_ses-a,Q,2",
            ["Q:1", "Q:2"],
        ),
        (
            asegs("sub-1_ses-a", "sub-1_ses-b"),
            "Subject,x\nsub-1_ses-a,1\nsub-1_ses-b,2",
            ["sub-1:1", "sub-1:2"],
        ),
        (asegs("sub-1_ses-a", "sub-1_ses-b"), "subject,session,x\n1,b,2", ["sub-1:", "sub-1:2"]),
        (asegs("sub-007", "sub-070"), "subject,x\n70.0,2\n7,1", ["sub-007:1", "sub-070:2"]),
        (
            asegs("P1_a", "P1_b", "P2_a"),
            "subject,session,x\nP1,a,1\nP2,a,2",
            ["P1:1", "P1_b:", "P2:2"],
        ),
        (
            asegs("P1/1", "P1/2", "P2/1"),
            "PTID,Visit,x\nP1,2,2\nP1,1,1\nP2,1,3",
            ["P1:1", "P1:2", "P2:3"],
        ),
        (asegs("S_1_1", "S_1_2"), "PTID,VISCODE,x\nS_1,2,2\nS_1,1,1", ["S_1:1", "S_1:2"]),
        (asegs("P1/a", "P2/a", "P3/a"), "subject,visit,x\nP1,a,1", ["P1:1", "P2_a:", "P3_a:"]),
        (asegs("01", "1"), "id,x\n1,2", ["01:", "1:2"]),
        (
            asegs("P1_MR1", "P1_MR2"),
            "A title\nPTID;MRI;x\nP1;P1_MR2;2,5\nP1;P1_MR1;1",
            ["P1:1", "P1:2.5"],
        ),
        (asegs("P1_MR1", "P1_MR2"), "Code,x\nP1,1\nP2,2", ["P1:1", "P1:1"]),
        (
            asegs("sub-1", "sub-2"),
            "ID,participant_id,x\n1,sub-2,2\n2,sub-1,1",
            ["sub-1:1", "sub-2:2"],
        ),
        (asegs("1", "2", "3"), "id,kids,x\n1,2,1\n2,2,2\n3,1,3", ["1:1", "2:2", "3:3"]),
        (
            ["in/9_S_1_seg.nii", "in/9_S_2_seg.nii"],
            "Subject,x\n9_S_2,2\n9_S_1,1",
            ["9_S_1:1", "9_S_2:2"],
        ),
        (["in/hippo_01.nii", "in/hippo_02.nii"], "id,x\n2,2\n1,1", [":1", ":2"]),
        (["in/a.nii", "in/b.nii"], "file,x\nin/b.nii,2\na.nii,1", [":1", ":2"]),
    ],
)
def test_a_table_is_joined_on_the_column_that_names_the_scans(names, table, expected):
    lay_out(*names, t=table)
    assert cells(roster(table="t.csv"), "subject", "x") == expected


@pytest.mark.parametrize("more", ["", "\n4,1,AD"])
def test_two_keys_that_disagree_are_refused_until_one_is_named(more):
    lay_out(*asegs("1", "2", "3"), t="ID,RID,group\n1,3,AD\n2,1,CN\n3,2,MCI" + more)
    with pytest.raises(sl.InputError, match="both ID and RID could identify"):
        roster(table="t.csv")
    if more:
        with pytest.raises(sl.InputError, match="line 5: '1' is already on line 3"):
            roster(table="t.csv", key="rid")
    else:
        assert cells(roster(table="t.csv", key="rid"), "group") == ["CN", "MCI", "AD"]
    with pytest.raises(sl.InputError, match="no column 'PTID'"):
        roster(table="t.csv", key="PTID")


def test_a_sites_number_is_nobodys_key():
    lay_out(*asegs("002_S_0295", "011_S_0021"), t="id,x\n2,a\n11,b")
    with pytest.raises(sl.InputError, match="has the names of the cases"):
        roster(table="t.csv")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.permutations(range(8, 14)), st.sampled_from(["{}", "{:04d}", "sub-{}", "SUB-{:03d}"]))
def test_no_order_or_spelling_gives_a_person_anothers_row(order, spelling):
    lay_out(*asegs(*(f"sub-{n:03d}" for n in order)))
    lay_out(t="Code,x\n" + "\n".join(f"{spelling.format(n)},x{n}" for n in order))
    assert cells(roster(table="t.csv"), "x") == [f"x{n}" for n in range(8, 14)]


def test_a_side_may_come_from_the_second_table_but_not_for_only_some():
    lay_out("in/a.nii", "in/b.nii", t="id,side\na,R\nb,L", half="id,side\na,R")
    assert cells(roster(table="t.csv"), "side") == ["right", "left"]
    with pytest.raises(sl.InputError, match="no side for 'b'"):
        roster(table="half.csv")


def test_the_summary_counts_scans_people_and_visits():
    names = [
        f"in/sub-{who}_ses-{n}_hemi-{side}.nii" for who, n in ("a1", "a2", "b1") for side in "LR"
    ]
    lay_out(*names, t="participant_id,session,time\na,1,0\na,2,1\nc,1,0")
    assert roster(table="t.csv").summary().split("; ") == [
        "3 scans of 2 people, giving 6 cases (3 left and 3 right)",
        "1 person has 2 visits, and there is no time for 2 cases",
        "the paths give each subject and session and side",
        "t.csv is joined on participant_id and session, with 1 row left over, and has no row for "
        "'sub-b_ses-1_hemi-L', 'sub-b_ses-1_hemi-R'",
    ]


@pytest.mark.parametrize(
    ("folders", "is_doubted"),
    [
        (["P1_bl", "P1_m12", "P2_bl", "P2_m12"], True),
        (["P1/bl", "P1/m12", "P2/bl", "P2/m12"], True),
        ([f"{group}_{number}" for group in ("AD", "CN") for number in range(5)], False),
        (["P1_bl", "P2_bl", "P3_bl"], False),
    ],
)
def test_nameless_scans_that_look_like_visits_are_doubted(folders, is_doubted):
    lay_out(*asegs(*folders))
    assert ("as if they were one person's" in said(roster())) == is_doubted


def test_lookalike_names_and_copies_are_named():
    lay_out("in/p01.nii", "in/P1.nii", "in/q.nii")
    Path("in/r.nii").write_text("in/q.nii")
    assert "'P1 and p01'" in said(roster())
    assert "identical content, and count as different: 'q and r'" in said(roster())


@pytest.mark.parametrize(
    ("column", "code"),
    [
        ("101 94 -9999 120", "-9999"),
        ("24 30 99 18", "99"),
        ("1 2 999.0 1", "999.0"),
        ("0 4000 -999 70", "-999"),
        ("70 75 -4 81", "-4"),
        ("70 71 99 72", None),
        ("101 94 99 120", None),
        ("-1 1 -1 1", None),
        ("-3 0 -9 2", None),
        ("850 999 1200", None),
        ("1 2 500", None),
    ],
)
def test_a_code_for_missing_is_told_from_a_value(column, code):
    row = suspected_code("x", column.split(), ())
    assert (None if row is None else column.split()[row]) == code


def test_spellings_are_merged_only_where_case_cannot_be_the_meaning():
    assert one_spelling(["Yes", "y", "NO", "no", "no"]) == ["Yes", "Yes", "no", "no", "no"]
    assert one_spelling(["AA", "Aa", "AaBb", "aabb"]) == ["AA", "Aa", "AaBb", "aabb"]
    assert clashes(["AA", "Aa", "x"]) == ["AA", "Aa"]


def test_declared_codes_are_blank_and_a_code_is_no_time():
    table = "id,subject,time,iq,age\na,p,0,99,60\nb,p,1,100,99\nc,p,{},101,61"
    lay_out("in/a.nii", "in/b.nii", "in/c.nii", t=table.format(2), coded=table.format(-99))
    assert cells(roster(table="t.csv", missing="Age=99"), "iq", "age") == [
        "99:60",
        "100:",
        "101:61",
    ]
    with pytest.raises(sl.InputError, match="the time of c is -99"):
        roster(table="coded.csv")
    assert cells(roster(table="coded.csv", missing=[-99]), "time") == ["0", "1", ""]


def test_a_workbook_is_read_as_excel_shows_it():
    lay_out("a.nii", "b.nii", "c.nii")
    book = openpyxl.Workbook()
    book.active.append(["path"])
    book.active.sheet_state = "hidden"
    book.active = sheet = book.create_sheet()
    for row in (["path", "subject"], ["a.nii", 7], ["b.nii"], ["c.nii", 8]):
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    sheet["B2"].number_format = "000"
    book.save("t.xlsx")
    assert cells(roster("t.xlsx"), "subject") == ["007", "007", "8"]
    sheet["C1"], sheet["C3"] = "exclude", '=IF(B2>2,"moved","no")'
    book.save("t.xlsx")
    with pytest.raises(sl.InputError, match="the formula in 'C3' has no value"):
        roster("t.xlsx")
    sheet["C3"] = "#REF!"
    book.save("t.xlsx")
    with pytest.raises(sl.InputError, match="line 3: exclude holds the error #REF!"):
        roster("t.xlsx")


def test_the_roster_is_a_table_that_gives_the_same_cases():
    lay_out("a.nii", "b.vtk", "c.nii")
    lay_out(
        t="id,path,label,threshold,part,side,exclude,note\n"
        "=a,a.nii,1+2,,left,L,,@home\nb,b.vtk,,,2,R,moved,Müller\nc,c.nii,,0.5,,R,,-1"
    )
    first = roster("t.csv", mesh_space="RAS")
    assert "'=a" in Path("out/roster.csv").read_text("utf-8-sig")
    assert roster("out/roster.csv").cases == first.cases


@pytest.fixture
def scans():
    os.mkdir("in")
    for n in range(6):
        write_mesh(Path(f"in/s{n}.vtk"), subject(n))


def test_a_dry_run_fits_nothing_and_an_edited_roster_is_never_lost(scans, run):
    code, out, errors = run("cohort", "in", "--dry-run", "-o", "out")
    path = Path("out/roster.csv")
    assert (code, out) == (0, path.read_text())
    assert "6 scans of 6 people" in errors
    assert [name for name in os.listdir("out") if name[0] != "."] == ["roster.csv"]

    edited = "".join(out.splitlines(keepends=True)[:3]).replace("s1,", "mended,")
    path.write_text(edited)
    for more in ([], ["--dry-run"]):
        code, _, errors = run("cohort", "in", "-o", "out", *more)
        assert (code, "would lose the edits" in errors) == (1, True)
    code, _, errors = run("cohort", path, "-o", "out", "--jobs", 1)
    assert (code, path.read_text()) == (0, edited)
    assert errors.startswith("note: roster: 2 scans of 2 people")
    assert [result.case.id for result in sl.load("out").results] == ["mended", "s0"]


def test_statistics_refuse_a_code_until_it_is_declared(scans):
    iq = [90, 104, -9999, 111, 98, 120]
    lay_out(
        t="id,iq,gene\n" + "\n".join(f"s{n},{iq[n]},{'AA' if n % 2 else 'Aa'}" for n in range(6))
    )
    study = sl.fit_cohort("in", "out", table="t.csv", jobs=1)
    assert "the iq of s2 is -9999" in said(study)
    with pytest.raises(sl.InputError, match="the iq of s2 is -9999"):
        sl.analyse(study, "iq")
    with pytest.raises(sl.InputError, match="differ only in letter case"):
        sl.analyse(study, "gene")
    assert len(sl.analyse(study, "iq", missing="iq=none", permutations=19).sample.ids) == 6
    found = sl.analyse(study, "iq", missing="-9999", permutations=19)
    rows = list(csv.DictReader(Path("out/measures.csv").read_text().splitlines()))
    volumes = [float(row["volume_mm3"]) for row in rows]
    slope = np.polyfit(np.delete(iq, 2), np.delete(volumes, 2), 1)[0]
    assert found.measures["volume_mm3"].effect == pytest.approx(slope)
