"""Patterns and folders as inputs, where the shell does not expand them, and a full disk."""

import sys
from pathlib import Path

import numpy as np
import pytest

from shapes import ellipsoid, write_mesh
from skeletal_learning.errors import describe
from skeletal_learning.io.folders import shape_files
from skeletal_learning.io.storage import write_archive, write_text
from skeletal_learning.roster.gathering import gather
from skeletal_learning.surface.selection import Selection

BODY = ellipsoid((14, 9, 6), (0, 0, 0), 2)


@pytest.fixture
def scans(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path("scans [old]")
    for name in ("a", "b"):
        write_mesh(folder / f"{name}.vtk", BODY)
    return folder


@pytest.mark.parametrize("given", ["scans [old]", "scans [old]/*.vtk", "**/?.vtk", "scans*"])
def test_a_pattern_or_a_folder_names_its_files(scans, run, given):
    assert run("thickness", given, scans / "a.vtk", "-o", "out")[0] == 0
    assert sorted(path.name for path in Path("out").glob("*.vtk")) == [
        "a.thickness.vtk",
        "b.thickness.vtk",
    ]
    assert [case.id for case in gather([Path(given)], Selection()).cases] == ["a", "b"]
    assert shape_files(Path(given))[0] == [scans / "a.vtk", scans / "b.vtk"]


@pytest.mark.parametrize(
    ("given", "message"), [("*.nii", "nothing matches"), ("empty", "holds no mesh")]
)
def test_one_that_names_nothing_is_an_error_and_the_others_run(scans, run, given, message):
    Path("empty").mkdir()
    code, said, errors = run("thickness", given, scans / "a.vtk", "-o", "out")
    assert (code, message in errors, "wrote 1 of" in said) == (1, True, True)


def test_each_side_of_a_comparison_is_one_file(scans, run):
    assert run("compare", scans / "a*", scans / "b*", "-o", "out")[0] == 0
    assert Path("out/a_to_b.compare.json").exists()
    code, _, errors = run("compare", scans, scans / "b*", "-o", "out")
    assert (code, "'a.vtk', 'b.vtk'" in errors) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="caps the size of files")
@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_text(path, "x" * 9000),
        lambda path: write_archive(path, "test", 1, {}, {"a": np.arange(9000)}),
        lambda path: write_mesh(path, BODY),
    ],
)
def test_a_write_that_finds_no_room_names_its_file(tmp_path, write):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))
    try:
        with pytest.raises(OSError, match=r"result\.vtk") as caught:
            write(tmp_path / "result.vtk")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "result.vtk" in describe(caught.value)
    assert not list(tmp_path.iterdir())
