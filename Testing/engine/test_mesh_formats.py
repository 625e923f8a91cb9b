"""Mesh files as the field's tools save them, and the formats that we only name."""

import nibabel
import numpy as np
import pytest
import vtk

import skeletal_learning as sl
from shapes import box, ellipsoid, polydata, write_mesh
from skeletal_learning import InputError
from skeletal_learning.io import limits
from skeletal_learning.io.folders import shape_files
from skeletal_learning.roster.gathering import gather
from skeletal_learning.surface.loading import load_surface, load_surfaces
from skeletal_learning.surface.selection import Selection

RAS = np.diag([-1.0, -1, 1, 1])
CENTRE = (30, -20, 10)
BODY = ellipsoid((14, 9, 6), CENTRE, 2)
TETRAHEDRON = "v 0 0 0\nv 6 0 0\nv 0 6 0\nv 0 0 6\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def assert_is_the_body(surface):
    assert surface.mesh.centre == pytest.approx(CENTRE, abs=1e-3)
    assert surface.mesh.volume == pytest.approx(BODY.volume, rel=1e-4)


def save(writer, data, path):
    writer.SetInputData(data)
    getattr(writer, "SetGeometryFileName", getattr(writer, "SetFileName", None))(str(path))
    writer.Write()
    return path


def output_of(algorithm, data):
    algorithm.SetInputData(data)
    algorithm.Update()
    return algorithm.GetOutput()


def with_text(data, name, text):
    array = vtk.vtkStringArray()
    array.SetName(name)
    array.InsertNextValue(text)
    data.GetFieldData().AddArray(array)
    return data


def gifti(path, **arrays):
    parts = [nibabel.gifti.GiftiDataArray(data, intent) for intent, data in arrays.items()]
    nibabel.save(nibabel.GiftiImage(darrays=parts), path)
    return path


def write_body(path):
    if path.suffix == ".byu":
        return save(vtk.vtkBYUWriter(), polydata(BODY), path)
    stored = BODY.transformed(RAS)
    if path.suffix == ".gii":
        return gifti(
            path, pointset=stored.vertices.astype("f4"), triangle=stored.faces.astype("i4")
        )
    grid = with_text(output_of(vtk.vtkAppendFilter(), polydata(stored)), "SPACE", "RAS")
    return save(vtk.vtkXMLUnstructuredGridWriter(), grid, path)


@pytest.mark.parametrize("name", ["a.vtu", "a.byu", "a.surf.gii", "a.gii"])
def test_each_format_whole_and_truncated(tmp_path, name):
    path = write_body(tmp_path / name)
    assert_is_the_body(load_surface(path))
    content = path.read_bytes()
    for share in (0.01, 0.5, 0.9):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match="damaged"):
            load_surface(path)


def test_tetrahedra_give_their_outer_surface(tmp_path):
    grid = output_of(vtk.vtkDelaunay3D(), polydata(box()))
    path = save(vtk.vtkXMLUnstructuredGridWriter(), grid, tmp_path / "a.vtu")
    assert load_surface(path).mesh.volume == pytest.approx(box().volume)


def test_a_gifti_file_of_values_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"give the \.surf\.gii"):
        load_surface(gifti(tmp_path / "a.shape.gii", shape=np.ones(9, "f4")))


def test_a_segmentation_of_surfaces(tmp_path):
    blocks = vtk.vtkMultiBlockDataSet()
    for index, (name, mesh) in enumerate({"box": box(), "body": BODY.transformed(RAS)}.items()):
        blocks.SetBlock(index, with_text(polydata(mesh), "Segment_Name", name))
    path = save(vtk.vtkXMLMultiBlockDataWriter(), blocks, tmp_path / "a.seg.vtm")
    assert shape_files(tmp_path) == ([path], [])
    assert_is_the_body(load_surface(path, Selection(segments="body").suited_to(path)))
    assert_is_the_body(load_surface(path, Selection(labels="Body")))
    with pytest.raises(InputError, match=r"'box', 'body' \(segment=\)"):
        load_surface(path)


@pytest.mark.parametrize(
    "text",
    [
        TETRAHEDRON.replace("f 1 3 2", "f 1/1 3/3 2/2").replace("f 2 3 4", "f 2//9 3//9 4/9/9"),
        "mtllib a b.mtl\nusemtl\ng\no\ns off\nvt 0\nvp 1 2\n" + TETRAHEDRON,
        "\ufeff" + TETRAHEDRON.replace("f 1 3", "f 1 \\\n 3").replace("\n", "\r\n"),
        "# C:\\\n" + TETRAHEDRON.replace(" ", "\t").replace("\n", " # remark\n  ").rstrip(),
        TETRAHEDRON.replace("v 6 0 0", "v 6.0e0 0 0 0.5 0.5 0.5").replace("\n", "\r"),
        "v 0 0 0\nv 6 0 0\nv 0 6 0\nf -3 -1 -2\nv 0 0 6\nf -4 -3 -1\nf 1 -1 3\nf 2 3 4\nl 1 2",
    ],
)
def test_obj_files_as_other_programs_write_them(tmp_path, text):
    (tmp_path / "a.obj").write_bytes(text.encode())
    surface = load_surface(tmp_path / "a.obj")
    assert (surface.mesh.volume, surface.findings) == (pytest.approx(36), ())


def test_an_obj_point_cloud_keeps_its_normals(tmp_path):
    (tmp_path / "a.obj").write_text("v 1 2 3\nvn 0 0 1\nv 4 5 6\nvn 0 1 0\n")
    assert load_surface(tmp_path / "a.obj", bare=True).normals.tolist() == [[0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    "fault", ["f 1 2 9", "f 0 1 2", "f 1 2 x", "f 1 2 -9", "v 1 2", "f 1 2 3-"]
)
def test_a_damaged_obj_file_is_refused(tmp_path, fault):
    (tmp_path / "a.obj").write_text(TETRAHEDRON + fault)
    with pytest.raises(InputError, match="damaged"):
        load_surface(tmp_path / "a.obj")


def test_an_unmarked_mesh_can_be_declared_ras(tmp_path):
    path = save(vtk.vtkPolyDataWriter(), polydata(BODY.transformed(RAS)), tmp_path / "a.vtk")
    declared = Selection(mesh_space="ras")
    assert load_surface(path).mesh.centre == pytest.approx((-30, 20, 10), abs=1e-3)
    (tmp_path / "cases.csv").write_text("path\na.vtk")
    for inputs in (path, tmp_path / "cases.csv"):
        (case,) = gather([inputs], declared).cases
        assert_is_the_body(*load_surfaces(case.path, [case.selection]))
    marked = write_mesh(tmp_path / "marked.vtk", BODY)
    assert sl.compare(path, marked, mesh_space="RAS").hausdorff < 1e-3
    assert "marked LPS" in load_surface(marked, declared).findings[0].message


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mnc", b"CDF", "MINC.*mnc2nii"),
        ("a.obj", b"P 0.3 0.3 0.4 10 1 40962\n 1 2 3", r"MNI \.obj.*convert"),
        ("a.dcm", b"x", "DICOM.*Slicer"),
        ("IM0001", bytes(128) + b"DICM", "DICOM.*Slicer"),
        ("a.msh", b"$MeshFormat", "tetrahedral.*meshio"),
    ],
)
def test_other_formats_are_named_with_the_way_to_convert_them(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_surface(tmp_path / name)
    if name != "a.obj":
        for inputs in (tmp_path, tmp_path / name):
            with pytest.raises(InputError, match=message):
                gather([inputs], Selection())


LEGACY = "# vtk DataFile Version 4.2\na\nASCII\nDATASET POLYDATA\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.vtk", LEGACY + "POINTS 50000000 double\n"),
        ("a.vtk", LEGACY + "POINTS 1 float\n0 0 0\nPOLYGONS 1 2000000000\n"),
        ("a.vtk", LEGACY + "FIELD f 1\nvalues 9 900000000 double\n"),
        ("a.vtu", '<VTKFile><Piece NumberOfPoints="9"><DataArray NumberOfComponents="900000000">'),
        ("a.vtp", " " * 5000 + '<Piece NumberOfPoints="900000000">'),
        ("a.byu", "1 900000000 1 3\n1 1\n"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_small_file_that_claims_gigabytes(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"over the limit|declares more"):
        load_surface(tmp_path / name)


def test_a_gifti_file_that_inflates_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_INFLATED", 10**6)
    with pytest.raises(InputError, match="would inflate"):
        load_surface(gifti(tmp_path / "a.gii", pointset=np.zeros((10**6, 3), "f4")))
