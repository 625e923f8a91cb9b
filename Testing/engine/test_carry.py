"""Landmarks and regions, carried through studies of both representations."""

import json

import numpy as np
import pytest
from pandas import read_csv

import skeletal_learning as sl
from bones import MIRROR, bone, bone_mesh, built_in, origins, study_of
from shapes import motion, moved, subject, voxelised, write_nifti
from skeletal_learning.geometry.polydata import point_array, to_polydata
from skeletal_learning.io.markups import Landmarks, read_landmarks, write_landmarks
from skeletal_learning.io.mesh_files import read_polydata, write_polydata
from skeletal_learning.sample_bone import LANDMARKS
from studies import snapshot

POSES = [motion(seed, mirror=seed % 2) for seed in range(4)]
MARKS = Landmarks([*LANDMARKS.names, "in the knob"], np.vstack([LANDMARKS.points, [13, -2, 10]]))


def true_marks(seed):
    return moved(bone(seed).placed(MARKS.points), POSES[seed])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    meshes = [bone_mesh(seed, pose) for seed, pose in enumerate(POSES)]
    folder = tmp_path_factory.mktemp("bones")
    return study_of(
        folder, meshes, {"scale": True}, side=["left", "right"] * 2, exclude=["", "", "", "blurred"]
    )


@pytest.fixture
def marks(tmp_path):
    """On the second case, which is mirrored."""
    write_landmarks(tmp_path / "marks.mrk.json", MARKS._replace(points=true_marks(1)))
    return tmp_path / "marks.mrk.json"


def test_landmarks_reach_their_true_places_in_each_cases_own_space(study, marks, run, tmp_path):
    code, said, notes = run("carry", study.folder, marks, "--from", "b1", "-o", tmp_path / "out")
    assert (code, "5 landmarks from b1 to 3 cases" in said, "1 case that" in notes) == (
        0,
        True,
        True,
    )
    table = read_csv(tmp_path / "out/distances.csv", index_col="id")
    for seed in range(3):
        carried = read_landmarks(tmp_path / f"out/cases/b{seed}.mrk.json")
        true = true_marks(seed)
        assert carried.names == MARKS.names
        assert np.linalg.norm(carried.points - true, axis=1).max() < (1e-4 if seed == 1 else 0.8)
        row = table.loc[f"b{seed}"]
        assert row["blade tip_to_ring tip_mm"] == pytest.approx(
            np.linalg.norm(true[0] - true[1]), abs=0.3
        )
        assert row["centroid_size_mm"] == pytest.approx(
            np.linalg.norm(true - true.mean(0)), rel=0.01
        )
    assert table.loc["b3"].isna().all()
    positions = read_csv(tmp_path / "out/landmarks.csv").query("id == 'b2'")[["x", "y", "z"]]
    assert positions.to_numpy() == pytest.approx(carried.points, abs=1e-4)
    from_mean = sl.carry(study, tmp_path / "out/mean.mrk.json").landmarks("b2").points
    assert from_mean == pytest.approx(carried.points, abs=0.1)


def test_files_as_slicer_and_excel_save_them_give_the_same_points(tmp_path):
    points = [[1.5, -2, 3], [4, 5, 6]]
    old = "# Markups fiducial file version = 4.10,,\r\n# CoordinateSystem = 0,,\r\n# columns = id,x,y,z,label\r\n"
    (tmp_path / "a.fcsv").write_bytes(
        f'\ufeff{old}n0,-1.5,2,3,"é, upper"\r\nn1,-4,-5,6,\r\n'.encode()
    )
    lines = [
        f"0,{x},{y},{z},0,0,0,1,1,1,0,{name},,"
        for (x, y, z), name in zip(points, ['"é, upper"', ""])
    ]
    (tmp_path / "b.fcsv").write_text(
        "\n".join(["# CoordinateSystem = LPS", *lines]), encoding="utf-8"
    )
    in_ras = [
        {"label": "é, upper", "position": [-1500, 2000, 3000]},
        {"position": [-4000, -5000, 6000]},
    ]
    markup = {
        "type": "Line",
        "coordinateSystem": "RAS",
        "coordinateUnits": "um",
        "controlPoints": in_ras,
    }
    (tmp_path / "c.mrk.json").write_text(json.dumps({"markups": [markup]}))
    for name in ("a.fcsv", "b.fcsv", "c.mrk.json"):
        landmarks = read_landmarks(tmp_path / name)
        assert (landmarks.names, landmarks.points.tolist()) == (["é, upper", "2"], points)


def test_landmarks_of_another_shape_or_space_are_refused(study, marks, tmp_path):
    with pytest.raises(sl.InputError, match="name that case"):
        sl.carry(study, marks)
    with pytest.raises(sl.InputError, match="were they made on b0"):
        sl.carry(study, marks, "b0")
    with pytest.raises(sl.InputError, match="left out of the study: excluded: blurred"):
        sl.carry(study, marks, "b3")
    with pytest.raises(sl.InputError, match="no case 'b9'"):
        sl.carry(study, marks, "b9")
    marks.write_text(marks.read_text().replace('"defined"', '"undefined"', 1))
    with pytest.raises(sl.InputError, match="'blade tip' has not been placed"):
        sl.carry(study, marks, "b1")
    marks.write_text("[1, 2]")
    with pytest.raises(sl.InputError, match="damaged"):
        sl.carry(study, marks, "b1")


def test_other_results_and_the_users_files_are_not_replaced(study, marks, run, tmp_path):
    out = tmp_path / "out"
    assert run("carry", study.folder, marks, "--from", "b1", "-o", out)[0] == 0
    assert run("carry", study.folder, marks, "--from", "b1", "-o", out)[0] == 0
    before = snapshot(out)
    assert (
        run(
            "carry",
            study.folder,
            out / "cases/b0.mrk.json",
            "--from",
            "b0",
            "-o",
            out,
            "--overwrite",
        )[0]
        == 1
    )
    other = marks.rename(tmp_path / "other.mrk.json")
    assert "--overwrite" in run("carry", study.folder, other, "--from", "b1", "-o", out)[2]
    assert snapshot(out) == before


def test_regions_of_a_mesh_have_their_true_areas_and_thickness(study, run, tmp_path):
    x, y, _ = built_in().vertices.T
    labels = 3 * (np.hypot(x, y - 24) < 11) + 7 * (y < -22)
    mesh = bone_mesh(1, POSES[1])
    write_polydata(tmp_path / "parts.vtk", to_polydata(mesh.vertices, mesh.faces, {"Part": labels}))
    assert (
        run("carry", study.folder, tmp_path / "parts.vtk", "--from", "b1", "-o", tmp_path / "out")[
            0
        ]
        == 0
    )
    table = read_csv(tmp_path / "out/regions.csv", index_col="id")
    for seed in range(3):
        row, stretches = table.loc[f"b{seed}"], np.linalg.norm(bone(seed).linear, axis=0)
        assert row["area_mm2_of_3"] == pytest.approx(
            2 * np.pi * 11**2 * stretches[:2].prod(), rel=0.05
        )
        assert row["area_mm2_of_7"] == pytest.approx(
            bone_mesh(seed).vertex_areas[labels == 7].sum(), rel=0.04
        )
        assert row["thickness_mm_of_3"] == pytest.approx(6 * stretches[2], rel=0.02)
    labelled = read_polydata(tmp_path / "out/cases/b2.regions.vtk")[0]
    vertices = np.array([labelled.GetPoint(row) for row in range(labelled.GetNumberOfPoints())])
    assert origins(vertices, 2, POSES[2])[point_array(labelled, "Region") == 1, 1].max() < -20.5


@pytest.fixture(scope="module")
def slabs(tmp_path_factory):
    """S-reps of one slab, of a larger copy, and of its mirror image."""
    matrices = [np.eye(4), motion(1, 1.2), MIRROR]
    meshes = [subject(0).transformed(matrix) for matrix in matrices]
    folder = tmp_path_factory.mktemp("slabs")
    return study_of(
        folder, meshes, {"representation": "srep"}, side=["left", "left", "right"]
    ), matrices


def test_landmarks_through_sreps(slabs, tmp_path):
    study, matrices = slabs
    points = subject(0).vertices[::400]
    write_landmarks(tmp_path / "a.mrk.json", Landmarks(list(map(str, range(len(points)))), points))
    carried = sl.carry(study, tmp_path / "a.mrk.json", "b0")
    for case_id, matrix in zip(carried.ids, matrices):
        assert carried.landmarks(case_id).points == pytest.approx(moved(points, matrix), abs=0.1)


def test_a_label_map_gives_a_slab_its_head_and_tail(slabs, tmp_path):
    study, _ = slabs
    mesh = subject(0)
    mask, matrix = voxelised(mesh)
    along = matrix[1, 3] + matrix[1, 1] * np.arange(mask.shape[1])
    cut = along[len(along) // 2] + matrix[1, 1] / 2
    write_nifti(
        tmp_path / "parts.nii.gz", (mask * (1 + (along > cut))[:, None]).astype("u1"), matrix
    )
    (tmp_path / "dseg.tsv").write_text("index\tname\n1\thead\n2\ttail\n")
    measures = sl.carry(study, tmp_path / "parts.nii.gz", "b0").measures
    head = mesh.vertex_areas[mesh.vertices[:, 1] < cut].sum()
    assert measures["area_mm2_of_head"] == pytest.approx(head * np.array([1, 1.44, 1]), rel=0.03)
    thickness = measures["thickness_mm_of_tail"]
    assert thickness == pytest.approx(thickness[0] * np.array([1, 1.2, 1]), rel=0.01)
    with pytest.raises(sl.InputError, match="no label touches"):
        sl.carry(study, tmp_path / "parts.nii.gz", "b1")


def test_landmarks_of_a_case_are_not_taken_for_the_means(tmp_path):
    """The cases share the scanner's pose, so each lies near the mean."""
    study = study_of(tmp_path, [bone_mesh(seed) for seed in range(3)])
    points = bone_mesh(1).vertices[::500]
    write_landmarks(tmp_path / "a.mrk.json", Landmarks(list(map(str, range(len(points)))), points))
    with pytest.raises(sl.InputError, match="on b1"):
        sl.carry(study, tmp_path / "a.mrk.json")
