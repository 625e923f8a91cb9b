import json
import subprocess
import sys
from pathlib import Path

import pytest

import skeletal_learning as sl
from shapes import gap, joined, torus, write_mesh
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.io.names import distinct_names


def test_demo_writes_every_file_in_lps(run, srep, tmp_path):
    code, out, err = run("demo", "-o", tmp_path)
    assert (code, err) == (0, "")
    assert "good" in out
    assert gap(sl.load(tmp_path / "built-in-shape.srep.json").tips, srep.tips) < 1e-3
    for part, array in (
        ("sheet", "Thickness"),
        ("boundary", "Thickness"),
        ("boundary", "Distance"),
        ("spokes", "Side"),
    ):
        path = tmp_path / f"built-in-shape.{part}.vtk"
        assert b"SPACE=LPS" in path.read_bytes()[:100]
        assert read_polydata(path)[0].GetPointData().HasArray(array)
    report = json.loads((tmp_path / "built-in-shape.report.json").read_text())
    assert report["verdict"] == "good"
    assert report["measures"]["thickness_mm"][5] == pytest.approx(srep.thickness[5], abs=1e-3)
    assert report["quality"]["sheet_points_outside"] == 0


def test_a_bad_input_costs_only_itself(run, shape, tmp_path):
    (tmp_path / "bad.vtk").write_text("not a mesh")
    code, _, err = run(
        "fit",
        tmp_path / "bad.vtk",
        write_mesh(tmp_path / "good.vtk", shape),
        "-o",
        tmp_path / "out",
    )
    assert code == 1
    assert err.count("\n") == 1
    assert "bad.vtk" in err
    assert {path.name.split(".")[0] for path in (tmp_path / "out").iterdir()} == {"good"}


def test_a_failed_fit_leaves_only_its_report(run, shape, tmp_path):
    assert run("fit", write_mesh(tmp_path / "ring.vtk", shape), "-o", tmp_path / "out")[0] == 0
    code, _, err = run(
        "fit",
        write_mesh(tmp_path / "ring.vtk", torus(30, 1)),
        "--no-refine",
        "-o",
        tmp_path / "out",
    )
    assert code == 1
    assert "RBF" in err
    (report,) = (tmp_path / "out").iterdir()
    assert json.loads(report.read_text())["verdict"] == "failed"


def test_specks_are_reported(run, shape, tmp_path):
    path = write_mesh(
        tmp_path / "a.vtk", joined(shape, Mesh(0.1 * shape.vertices + 50, shape.faces))
    )
    assert "dropped 1 separate part" in run("fit", path, "-o", tmp_path)[2]
    assert "dropped" in json.loads((tmp_path / "a.report.json").read_text())["notes"][0]


def test_options_reach_the_fit(run, shape, srep, tmp_path):
    srep.turned(2).save(tmp_path / "reference.srep.json")
    options = [
        "--lines",
        12,
        "--steps",
        3,
        "--reference",
        tmp_path / "reference.srep.json",
        "--device",
        "cpu",
    ]
    assert run("fit", write_mesh(tmp_path / "a.vtk", shape), *options, "-o", tmp_path)[0] == 0
    assert gap(sl.load(tmp_path / "a.srep.json").tips, srep.turned(2).interpolate(12, 3).tips) < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--lines", 7], "even"),
        (["--steps", 50], "at most"),
        (["--device", "gpu"], "cpu, cuda"),
        (["--model", "no.npz"], "no.npz"),
    ],
)
def test_bad_settings_get_one_line(run, tmp_path, options, message):
    code, _, err = run("fit", "a.vtk", *options, "-o", tmp_path)
    assert (code, err.count("\n")) == (1, 1)
    assert message in err


def test_an_input_is_never_overwritten(run, shape, tmp_path):
    paths = [write_mesh(tmp_path / name, shape) for name in ("a.vtk", "a.boundary.vtk")]
    assert "overwrite" in run("fit", *paths, "-o", tmp_path)[2]
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize("command", [["fit"], ["points"], ["rbf", "--units", "100"]])
def test_a_later_run_replaces_only_its_own_inputs_results(run, shape, tmp_path, command):
    first, second = (write_mesh(tmp_path / name / "a.vtk", shape) for name in ("s1", "s2"))
    assert [run(*command, first, "-o", tmp_path)[0] for _ in range(2)] == [0, 0]
    assert "--overwrite" in run(*command, second, "-o", tmp_path)[2]
    assert "--overwrite" in run(*command, first, "--part", 1, "-o", tmp_path)[2]
    assert run(*command, second, "--overwrite", "-o", tmp_path)[0] == 0


def test_a_users_own_srep_and_the_reference_are_not_replaced(run, shape, srep, tmp_path):
    path, own = write_mesh(tmp_path / "a.vtk", shape), tmp_path / "a.srep.json"
    srep.turned(1).save(own)
    assert (
        run("fit", path, "-o", tmp_path)[0]
        == run("fit", path, "--reference", own, "--overwrite", "-o", tmp_path)[0]
        == 1
    )
    assert gap(sl.load(own).tips, srep.turned(1).tips) < 1e-9


def test_inputs_with_one_name_get_distinct_outputs():
    names = ["s1/mri/aseg.mgz", "s2/mri/aseg.mgz", "x/a.vtk", "x/A.stl", "x/a_vtk.obj", "b.nii.gz"]
    assert distinct_names([Path(name) for name in names]) == [
        "s1_aseg",
        "s2_aseg",
        "a_vtk",
        "A_stl",
        "a_vtk_2",
        "b",
    ]


def test_trained_weights_can_be_used(run, shape, tmp_path):
    code, _, err = run("train", "-o", tmp_path, "--steps", 2, "--shapes", 2, "--batch", 2)
    assert code == 0
    assert "training: 2/2" in err
    fitted = sl.fit_srep(
        write_mesh(tmp_path / "a.vtk", shape), model=tmp_path / "srep.npz", refine=False
    )
    assert fitted.quality.verdict == "failed"


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "skeletal_learning", "fit", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--label" in done.stdout
    assert not any(name in done.stderr for name in ("torch", "numpy", "vtk"))
