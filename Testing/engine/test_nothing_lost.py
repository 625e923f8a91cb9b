"""A second command never costs the first one's results."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import skeletal_learning as sl
from shapes import subject, voxelised, write_mesh, write_nifti
from skeletal_learning.errors import WouldOverwrite
from skeletal_learning.io import mesh_files
from studies import enter_restored, keep_pristine, records, snapshot, write_subjects, write_table

STORED = Path(__file__).resolve().parent.parent / "stored" / "version-1"


def write_scan(path, seed):
    """Labels 1 and 2 are the two halves of a subject."""
    mask, matrix = voxelised(subject(seed))
    path.parent.mkdir(exist_ok=True)
    halves = 1 + (np.arange(len(mask)) > len(mask) / 2)[:, None, None]
    return write_nifti(path, (mask * halves).astype(np.uint8), matrix)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One finished study. Tests get it back as it was, at the same path."""
    folder = tmp_path_factory.mktemp("home") / "work"
    folder.mkdir()
    for seed in range(3):
        write_scan(folder / "scans" / f"s{seed}.nii.gz", seed)
    write_scan(folder / "others" / "t0.nii.gz", 5)
    write_scan(folder / "namesakes" / "s0.nii.gz", 6)
    sl.fit_cohort(folder / "scans", folder / "study", label=(1, 2))
    return keep_pristine(folder)


@pytest.fixture
def work(home, monkeypatch):
    enter_restored(home, monkeypatch)
    return home


@pytest.mark.parametrize(
    "arguments",
    [
        "scans --label 12",
        "scans --label 1",
        "scans --label 1,2 --part 2",
        "others --label 1,2",
        "scans/s0.nii.gz --label 1,2",
        "namesakes scans/s1.nii.gz scans/s2.nii.gz --label 1,2",
    ],
)
def test_a_run_that_would_lose_a_finished_case_touches_nothing(run, work, arguments):
    before = snapshot(work / "study")
    code, _, err = run("cohort", *arguments.split(), "-o", "study")
    assert code == 1
    assert "finished case" in err
    assert "--overwrite" in err
    assert snapshot(work / "study") == before


def test_overwriting_replaces_the_study_and_only_the_study(run, work):
    (work / "study/native/notes.txt").write_text("mine")
    assert run("cohort", "others", "--label", "1,2", "--overwrite", "-o", "study")[0] == 0
    assert {path.name for path in (work / "study/native").iterdir()} == {
        "t0.srep.json",
        "notes.txt",
    }


def test_cases_can_be_added_moved_renamed_and_given_covariates(work):
    (work / "scans").rename(work / "moved")
    lines = [(f"person {i}", f"moved/s{i}.nii.gz", "2+1", 60 + i) for i in range(3)]
    table = write_table(
        work / "t.csv",
        ("id", "path", "label", "age"),
        *lines,
        ("new", "others/t0.nii.gz", "1+2", 7),
    )
    assert sl.fit_cohort(table, "study").count("good") == 4
    assert records(work / "study/measures.csv")["person 2"]["age"] == "62"


@pytest.mark.parametrize(
    "given", ["scans", "t.csv", "scans/s0.nii.gz scans/s1.nii.gz scans/s2.nii.gz"]
)
def test_a_case_whose_input_has_gone_keeps_its_result_and_is_named(run, work, given):
    write_table(work / "t.csv", ["path"], *([f"scans/s{i}.nii.gz"] for i in range(3)))
    before = (work / "study/native/s1.srep.json").read_bytes()
    (work / "scans/s1.nii.gz").unlink()
    for _ in range(2):
        code, _, err = run("cohort", *given.split(), "--label", "1,2", "-o", "study")
        assert code == 0
        assert "s1 keeps its earlier result" in err
    assert (work / "study/native/s1.srep.json").read_bytes() == before
    assert records(work / "study/measures.csv")["s1"]["included"] == "1"
    assert (
        "--overwrite"
        in run("cohort", *given.split(), "--label", "1,2", "--lines", 12, "-o", "study")[2]
    )


def test_a_rerun_stopped_while_writing_is_plainly_unfinished_and_still_guarded(work):
    def stop(stage, done, total, remark):
        if (stage, done) == ("writing", 2):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sl.fit_cohort(["scans", "others"], "study", label=(1, 2), progress=stop)
    with pytest.raises(sl.InputError, match="unfinished"):
        sl.load("study")
    left = [*work.glob("study/*.csv"), *work.glob("study/*.html"), *work.glob("study/*/*.csv")]
    assert [path.name for path in left] == ["roster.csv"]  # it holds no result
    with pytest.raises(WouldOverwrite):
        sl.fit_cohort("others", "study", label=(1, 2))
    assert sl.fit_cohort(["scans", "others"], "study", label=(1, 2)).count("good") == 4


@pytest.mark.parametrize(
    "name", ["measures.csv", "native/s0.srep.json", "study.json", "mean.sheet.vtk"]
)
def test_a_fits_subfolder_does_not_make_a_users_files_ours(work, name):
    for folder in ("out/fits", "out/native"):
        (work / folder).mkdir(parents=True)
    (work / "out" / name).write_text("mine")
    with pytest.raises(WouldOverwrite):
        sl.fit_cohort("scans", "out", label=(1, 2))
    assert (work / "out" / name).read_text() == "mine"


def test_an_input_table_is_not_replaced_even_when_overwriting(work):
    table = write_table(work / "study/measures.csv", ["path"], ["../scans/s0.nii.gz"])
    with pytest.raises(sl.InputError, match="overwrite the input"):
        sl.fit_cohort(table, "study", label=(1, 2), overwrite=True)


def test_a_reference_never_gives_one_persons_id_to_another(work):
    shutil.move("scans", "archive")
    with pytest.raises(sl.InputError, match="already has the id 's0'"):
        sl.fit_cohort("namesakes", "more", label=(1, 2), reference="study")
    shutil.copytree("namesakes", "scans")
    with pytest.raises(WouldOverwrite, match="'s0' is from a file that has changed"):
        sl.fit_cohort("scans", "more", label=(1, 2), reference="study")
    again = sl.fit_cohort(["archive", "others"], "study", label=(1, 2), reference="study")
    assert [result.case.id for result in again.results] == ["s0", "s1", "s2", "t0"]


def test_a_study_of_the_first_release_is_guarded_too(tmp_path):
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    stranger = write_mesh(tmp_path / "a.vtk", subject(7))
    lines = sl.load(folder).representation.grid.lines
    with pytest.raises(WouldOverwrite, match="2 finished cases"):
        sl.fit_cohort(stranger, folder, lines=lines)


def test_a_comparison_replaces_only_that_of_the_same_files(run, tmp_path):
    a, b, c = (write_mesh(tmp_path / str(seed) / "aseg.vtk", subject(seed)) for seed in range(3))
    assert [run("compare", a, b, "-o", tmp_path / "out")[0] for _ in range(2)] == [0, 0]
    before = snapshot(tmp_path / "out")
    assert "--overwrite" in run("compare", a, c, "-o", tmp_path / "out")[2]
    assert snapshot(tmp_path / "out") == before
    assert run("compare", a, c, "--overwrite", "-o", tmp_path / "out")[0] == 0


def test_after_a_failed_write_fit_knows_its_own_files(run, tmp_path, monkeypatch):
    def full(*args):
        raise OSError("the disk is full")

    (path,) = write_subjects(tmp_path, [0])
    with monkeypatch.context() as patch:
        patch.setattr(mesh_files, "write_polydata", full)
        assert run("fit", path, "-o", tmp_path / "out")[0] == 1
    assert json.loads((tmp_path / "out/s0.report.json").read_text())["unfinished"]
    assert run("fit", path, "-o", tmp_path / "out")[0] == 0
    assert "unfinished" not in json.loads((tmp_path / "out/s0.report.json").read_text())


def test_the_demo_leaves_a_users_file_of_its_name_alone(run, tmp_path):
    (tmp_path / "built-in-shape.vtk").write_text("mine")
    assert "--overwrite" in run("demo", "-o", tmp_path)[2]
    assert [run("demo", *more, "-o", tmp_path)[0] for more in (["--overwrite"], [])] == [0, 0]


def test_training_runs_neither_share_a_folder_nor_replace_each_other(run, tmp_path):
    write_subjects(tmp_path / "shapes", range(2))
    tune = ["finetune", tmp_path / "shapes", "--steps", 1, "--batch", 1, "-o", tmp_path]
    train = ["train", "--steps", 1, "--batch", 1, "--shapes", 1, "-o", tmp_path]
    with FileLock(tmp_path / ".lock"):
        assert all("another run" in run(*command)[2] for command in (tune, train))
    assert run(*tune)[0] == 0
    assert "--overwrite" in run(*train)[2]
    assert run(*train, "--overwrite")[0] == 0
    assert not (tmp_path / "srep.finetune.json").exists()
