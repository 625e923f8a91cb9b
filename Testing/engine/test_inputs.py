import os
import subprocess
import sys
from contextlib import suppress

import nibabel
import numpy as np
import pytest
import vtk
from hypothesis import given
from hypothesis import strategies as st

from shapes import (
    box,
    ellipsoid,
    joined,
    motion,
    polydata,
    voxelised,
    write_mesh,
    write_nifti,
    write_nrrd,
)
from skeletal_learning import InputError
from skeletal_learning.geometry.cleaning import is_watertight
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.surface.labelmaps import mask_surface
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection

CENTRE = (30, -20, 10)
BODY = ellipsoid((14, 9, 6), CENTRE, 4)
RAS = np.diag([-1.0, -1, 1, 1])
GRIDS = {
    "plain": np.eye(3),
    "oblique and anisotropic": motion(1)[:3, :3] * [0.5, 0.7, 1.5],
    "left-handed": np.array([[-1.0, 0, 0], [0, 0, 1], [0, 1, 0]]).T * [-1, 1, 1],
}


def assert_is_the_body(surface, exact=False):
    assert surface.space == "LPS"
    assert is_watertight(surface.mesh.faces)
    assert surface.mesh.centre == pytest.approx(CENTRE, abs=1e-3 if exact else 0.15)
    assert surface.mesh.volume == pytest.approx(BODY.volume, rel=1e-4 if exact else 0.03)


def save(path, data, mark=None, binary=True):
    kind = path.suffix.lower()
    names = {".vtk": "PolyData", ".vtp": "XMLPolyData", ".stl": "STL", ".ply": "PLY", ".obj": "OBJ"}
    writer = getattr(vtk, f"vtk{names[kind]}Writer")()
    if kind in (".vtk", ".stl", ".ply"):
        writer.SetFileType(2 if binary else 1)
        if mark:
            (writer.AddComment if kind == ".ply" else writer.SetHeader)(
                f"3D Slicer output. SPACE={mark}"
            )
    if mark and kind == ".vtp":
        field = vtk.vtkStringArray()
        field.SetName("SPACE")
        field.InsertNextValue(mark)
        data.GetFieldData().AddArray(field)
    writer.SetInputData(data)
    writer.SetFileName(str(path))
    writer.Write()
    if mark and kind == ".obj":
        path.write_text(f"# 3D Slicer output. SPACE={mark}\n" + path.read_text())
    return path


@pytest.mark.parametrize("mark", [None, "LPS", "RAS"])
@pytest.mark.parametrize("suffix", [".vtk", ".vtp", ".stl", ".obj", ".ply"])
def test_mesh_files_follow_slicers_rule_for_spaces(tmp_path, suffix, mark):
    stored = BODY.transformed(RAS) if mark == "RAS" else BODY
    path = save(tmp_path / f"a{suffix}", polydata(stored), mark).rename(
        tmp_path / f"müller v1.2{suffix.upper()}"
    )
    assert_is_the_body(load_surface(path), exact=True)


def test_strips_and_quads():
    strips, cube = vtk.vtkStripper(), vtk.vtkCubeSource()
    strips.SetInputData(polydata(BODY))
    strips.Update()
    cube.Update()
    assert_is_the_body(load_surface(strips.GetOutput(), space="lps"), exact=True)
    assert load_surface(cube.GetOutput()).mesh.volume == pytest.approx(1)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("suffix", [".nii", ".NII.GZ", ".nrrd", ".mgz"])
def test_label_maps_use_the_whole_matrix(tmp_path, suffix, grid):
    mask, matrix = voxelised(BODY, GRIDS[grid])
    path = tmp_path / f"a{suffix.lower()}"
    if suffix == ".mgz":
        nibabel.save(nibabel.MGHImage(mask.astype(np.uint8), RAS @ matrix), path)
    else:
        (write_nrrd if suffix == ".nrrd" else write_nifti)(path, mask, matrix)
    assert_is_the_body(load_surface(path.rename(tmp_path / f"é.1{suffix}")))


def test_a_nifti_with_only_a_qform_in_metres_and_a_fourth_axis(tmp_path):
    mask, matrix = voxelised(BODY, GRIDS["oblique and anisotropic"])
    image = nibabel.Nifti1Image(17 * mask[..., None].astype(np.float32), None)
    image.set_qform(np.diag([1e-3, 1e-3, 1e-3, 1]) @ RAS @ matrix, code=1)
    image.header.set_xyzt_units("meter")
    nibabel.save(image, tmp_path / "a.nii")
    assert_is_the_body(load_surface(tmp_path / "a.nii", Selection((17,))))


def test_labels_are_chosen_and_joined(tmp_path):
    mask, matrix = voxelised(BODY)
    path = write_nifti(
        tmp_path / "a.nii", (mask * (1 + (np.indices(mask.shape)[0] > 16))).astype(np.int16), matrix
    )
    assert_is_the_body(load_surface(path, Selection((1, 2))))
    assert load_surface(path, Selection((2,))).mesh.centre[0] > CENTRE[0] + 3
    with pytest.raises(InputError, match=r"1, 2 \(label=\)"):
        load_surface(path)
    with pytest.raises(InputError, match="no voxel with label 9"):
        load_surface(path, Selection((1, 9)))


def test_segments_are_found_by_name_on_any_layer(tmp_path):
    mask, matrix = voxelised(BODY)
    fields = {
        "Segment0_Name": "all",
        "Segment0_Layer": "0",
        "Segment1_Name": "Hippocampe é",
        "Segment1_Layer": "1",
    }
    path = write_nrrd(
        tmp_path / "a.seg.nrrd",
        np.stack([np.ones_like(mask), mask]),
        matrix,
        Segment0_LabelValue="1",
    )
    path.write_bytes(
        path.read_bytes().replace(
            b"\n\n", "".join(f"\n{k}:={v}" for k, v in fields.items()).encode() + b"\n\n", 1
        )
    )
    assert_is_the_body(load_surface(path, Selection(segments="Hippocampe é")))
    for selection in (Selection(), Selection(segments="other"), Selection((1,))):
        with pytest.raises(InputError, match="'all', 'Hippocampe é'"):
            load_surface(path, selection)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_takes_the_side_that_is_off_the_border(tmp_path, sign):
    mask, matrix = voxelised(BODY)
    path = write_nifti(tmp_path / "a.nii", (sign * (mask - 0.3)).astype(np.float32), matrix)
    assert_is_the_body(load_surface(path, Selection(threshold=0)))
    with pytest.raises(InputError, match="threshold="):
        load_surface(path)


def test_an_object_cut_by_the_border_is_closed_and_reported(tmp_path):
    mask, matrix = voxelised(BODY)
    surface = load_surface(write_nifti(tmp_path / "a.nii", mask[:20], matrix))
    assert is_watertight(surface.mesh.faces)
    assert [(found.code, found.severity) for found in surface.findings] == [
        ("input.border", "check")
    ]


def test_specks_and_voids_go_and_are_reported():
    mesh = joined(ellipsoid((1, 1, 1)), BODY, ellipsoid((1, 1, 1), CENTRE))
    surface = load_surface(polydata(mesh), space="LPS")
    assert_is_the_body(surface, exact=True)
    assert [(found.message.split(",")[0], found.severity) for found in surface.findings] == [
        ("dropped 1 separate part", "note"),
        ("filled 1 inner void", "note"),
    ]


def test_comparable_parts_need_a_choice():
    both = polydata(joined(ellipsoid((14, 9, 7)), BODY))
    with pytest.raises(InputError, match=r"2: 3,1\d\d mm3 at \(30, -20, 10\).*part="):
        load_surface(both)
    assert_is_the_body(load_surface(both, Selection(part=2), "LPS"), exact=True)


@pytest.mark.parametrize(
    ("mesh", "message"),
    [
        (Mesh(np.zeros((0, 3)), np.zeros((0, 3), int)), "empty"),
        (Mesh(BODY.vertices, BODY.faces[:0]), "no faces"),
        (Mesh(BODY.vertices * [1, 1, np.nan], BODY.faces), "not finite"),
        (Mesh(BODY.vertices * [1, 1, 0], BODY.faces), "flat"),
        (Mesh(BODY.vertices * 0, BODY.faces), "flat"),
        (Mesh(BODY.vertices, BODY.faces[: len(BODY.faces) // 2]), "open"),
        (Mesh(box().vertices, box().faces + 1), "damaged"),
    ],
)
def test_unusable_geometry_is_refused(mesh, message):
    with pytest.raises(InputError, match=message):
        load_surface(polydata(mesh))


@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.7, 0.95])
@pytest.mark.parametrize(
    "name",
    [
        "a.vtk",
        "text.vtk",
        "a.vtp",
        "a.stl",
        "a.ply",
        "text.ply",
        "text.stl",
        "a.nii",
        "a.nii.gz",
        "a.nrrd",
    ],
)
def test_a_truncated_file_is_refused(tmp_path, name, share):
    path = tmp_path / name
    if ".n" in name:
        (write_nrrd if "nrrd" in name else write_nifti)(path, *voxelised(BODY))
    else:
        save(path, polydata(BODY), binary="text" not in name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError):
        load_surface(path)


def test_a_damaged_compressed_image_is_refused(tmp_path):
    path = write_nifti(tmp_path / "a.nii.gz", *voxelised(BODY))
    content = bytearray(path.read_bytes())
    content[-8] ^= 1  # its checksum
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_surface(path)


@pytest.mark.parametrize("form", ["ascii", "little", "big"])
def test_a_ply_file_with_mixed_polygons_and_other_properties(tmp_path, form):
    cube, writer = vtk.vtkCubeSource(), vtk.vtkPLYWriter()
    cube.Update()
    both = vtk.vtkAppendPolyData()
    for part in (cube.GetOutput(), polydata(BODY), cube.GetOutput()):
        both.AddInputData(part)
    writer.SetInputConnection(both.GetOutputPort())
    writer.SetFileType(1 if form == "ascii" else 2)
    writer.SetDataByteOrder(int(form == "big"))
    writer.SetColorModeToUniformCellColor()
    writer.SetFileName(str(tmp_path / "a.ply"))
    writer.Write()
    assert_is_the_body(load_surface(tmp_path / "a.ply"), exact=True)
    assert load_surface(tmp_path / "a.ply", Selection(part=2)).mesh.volume == pytest.approx(1)


def test_wrong_paths_are_named(tmp_path):
    (tmp_path / "a.txt").write_text("text")
    for path, message in (
        (tmp_path / "a.vtk", "no such file"),
        (tmp_path, "folder"),
        (tmp_path / "a.txt", "not supported"),
    ):
        with pytest.raises(InputError, match=message):
            load_surface(path)
    with pytest.raises(InputError, match="to_space"):
        load_surface(write_mesh(tmp_path / "a.vtk", BODY), space="RAS")


def oversized(path):
    """A file whose header declares far more than the limits, and that takes no room on the disk."""
    texts = {
        ".vtk": "# vtk DataFile Version 4.2\na\nBINARY\nDATASET POLYDATA\nPOINTS 900000000 float\n",
        ".vtp": '<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="9" NumberOfPolys="900000000">',
        ".ply": "ply\nformat ascii 1.0\nelement vertex 9\nelement face 900000000\nend_header\n",
        ".nrrd": "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 9000 9000 9000\nencoding: gzip\n\n",
    }
    header = nibabel.Nifti1Header()
    header.set_data_shape((9000, 9000, 9000))
    contents = {
        ".stl": bytes(80) + (21_000_000).to_bytes(4, "little"),
        ".nii": header.binaryblock + bytes(4),
    }
    path.write_bytes(contents.get(path.suffix) or texts[path.suffix].encode())
    if path.suffix == ".stl":
        os.truncate(path, 84 + 50 * 21_000_000)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="caps a process's memory")
def test_inputs_past_the_limits_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    paths = [
        oversized(tmp_path / f"a{suffix}")
        for suffix in (".vtk", ".vtp", ".ply", ".stl", ".nrrd", ".nii")
    ]
    paths.append(
        write_nifti(
            tmp_path / "noise.nii",
            np.random.default_rng(0).random((220, 220, 220)) < 0.5,
            np.eye(4),
        )
    )
    command, environment = (
        [sys.executable, "-m", "skeletal_learning", "rbf", *paths, "-o", tmp_path],
        {**os.environ, "OMP_NUM_THREADS": "1"},
    )
    done = subprocess.run(
        command, preexec_fn=cap, env=environment, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr.count("over the limit"), done.stderr.count("\n")) == (
        1,
        7,
        7,
    )


@given(
    name=st.sampled_from(["a.nii", "a.nrrd", "a.stl", "a.obj", "a.ply", "a.vtk"]),
    changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255)),
)
def test_a_corrupted_header_gives_a_surface_or_a_clear_error(tmp_path_factory, name, changes):
    path = tmp_path_factory.mktemp("corrupt") / name
    save(path, polydata(BODY)) if ".n" not in name else (
        write_nrrd if "nrrd" in name else write_nifti
    )(path, *voxelised(BODY))
    content = bytearray(path.read_bytes())
    for place, value in changes.items():
        content[place % len(content)] = value
    path.write_bytes(content)
    with suppress(InputError):
        assert load_surface(path).mesh.volume > 0


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
def test_no_pattern_of_voxels_gives_an_edge_that_smoothing_would_treat_apart(share):
    noise = np.random.default_rng(0).random((30, 30, 30)) < share
    assert is_watertight(mask_surface(noise).faces)
