"""Image files and headers as the field's tools save them. The matrices are those Slicer shows."""

import bz2
import gzip
import sys
import tracemalloc

import nibabel
import nrrd
import numpy as np
import pytest

from shapes import ellipsoid, motion, voxelised, write_nifti
from skeletal_learning import InputError
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.io import limits
from skeletal_learning.io.folders import shape_files
from skeletal_learning.io.images import Segment, read_image
from skeletal_learning.io.label_names import segment_names
from skeletal_learning.io.storage import file_digest
from skeletal_learning.roster.contents import Contents
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection

RAS = np.diag([-1.0, -1, 1, 1])
BODY = ellipsoid((14, 9, 6), (30, -20, 10), 3)
MASK, MATRIX = voxelised(BODY, motion(1)[:3, :3] * [0.8, 1, 1.5])
MASK = MASK.astype(np.uint8)
QFORM = affine(np.diag([2.0, 3, 4]), [5, 6, 7])
SFORM = affine(np.diag([2.0, 3, 4]), [50, 60, 70])
SHEARED = SFORM + np.outer([1, 0, 0, 0], [0, 1, 0, 0])
DIRECTIONS = "space directions: (2,0,0) (0,3,0) (0,0,4)\nspace origin: (5,6,7)\n"


def write_image(path):
    if path.name.endswith((".mha", ".mhd", ".gipl", ".gipl.gz")):
        itk = pytest.importorskip("SimpleITK")
        spacing = np.linalg.norm(MATRIX[:3, :3], axis=0)
        image = itk.GetImageFromArray(MASK.T)
        image.SetSpacing(spacing)
        image.SetOrigin(MATRIX[:3, 3])
        image.SetDirection((MATRIX[:3, :3] / spacing).ravel())
        itk.WriteImage(image, str(path), useCompression=path.suffix == ".mha")
    elif path.suffix == ".nhdr":
        header = {"space": "LPS", "space directions": MATRIX[:3, :3].T}
        nrrd.write(str(path), MASK, {**header, "space origin": MATRIX[:3, 3]})
    else:
        kinds = {"mgh": nibabel.MGHImage, "nii": nibabel.Nifti2Image}
        kind = kinds.get(path.name.split(".")[1], nibabel.Nifti1Pair)
        nibabel.save(kind(MASK, RAS @ MATRIX), path)
    return path


@pytest.mark.parametrize(
    "name", ["a.nhdr", "a.mgh", "a.hdr", "a.img", "a.img.gz", "a.nii", "a.mha", "a.mhd"]
)
def test_each_format_keeps_its_voxels_and_its_whole_matrix(tmp_path, name):
    image = read_image(write_image(tmp_path / name))
    assert np.array_equal(image.layers[0], MASK)
    assert image.matrix == pytest.approx(MATRIX, abs=1e-4)
    assert not image.notes


@pytest.mark.parametrize("name", ["a.gipl", "a.gipl.gz"])
def test_gipl_has_a_spacing_and_an_origin_but_no_direction(tmp_path, name):
    image = read_image(write_image(tmp_path / name))
    assert np.array_equal(image.layers[0], MASK)
    assert image.matrix == pytest.approx(affine(np.diag([0.8, 1, 1.5]), MATRIX[:3, 3]), abs=1e-4)


@pytest.mark.parametrize("name", ["a.mgh", "a.img", "a.mha", "a.gipl", "a.gipl.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = write_image(tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(0.8 * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        read_image(path)


def test_without_simpleitk_the_refusal_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "SimpleITK", None)
    (tmp_path / "a.mha").write_text("ObjectType = Image")
    with pytest.raises(InputError, match=r"skeletal-learning\[itk\].*pip install SimpleITK"):
        load_surface(tmp_path / "a.mha")


@pytest.mark.parametrize("name", ["a.nhdr", "a.hdr", "a.mhd"])
def test_a_header_and_its_data_are_one_input(tmp_path, name):
    path = write_image(tmp_path / name)
    (data,) = set(tmp_path.iterdir()) - {path}
    assert shape_files(tmp_path) == ([path], [])
    before = Contents().digest(path)
    data.write_bytes(data.read_bytes() + b"\0")
    assert Contents().digest(path) != before
    data.unlink()
    assert data.name in Contents().error(path).message
    with pytest.raises(InputError, match=f"{data.name}, which is missing"):
        load_surface(path)


def test_a_single_file_keeps_the_digest_that_studies_have_stored(tmp_path):
    path = write_nifti(tmp_path / "a.nii", MASK, MATRIX)
    assert Contents().digest(path) == file_digest(path)


def nifti(folder, sform=SFORM, codes=(1, 1), **fields):
    header = nibabel.Nifti1Header()
    header.set_data_shape((4, 5, 6))
    header.set_data_dtype("u1")
    header.set_qform(QFORM, codes[1])
    header.set_sform(sform, codes[0])
    for name, value in fields.items():
        header[name] = value
    (folder / "a.nii").write_bytes(header.binaryblock + bytes(124))
    return read_image(folder / "a.nii")


NEGATIVE = {"pixdim": [1, -2, 3, 4, 1, 1, 1, 1]}
FLIP = np.diag([-1, 1, 1, 1])


@pytest.mark.parametrize(
    ("fields", "to_ras", "note"),
    [
        ({"sform": QFORM}, QFORM, ""),
        ({}, SFORM, "the sform is used"),
        ({"codes": (2, 1)}, QFORM, "the qform is used"),
        ({"codes": (2, 0)}, SFORM, ""),
        ({"sform": SHEARED}, QFORM, "sheared"),
        ({"sform": SHEARED, "codes": (1, 0)}, SHEARED, "sheared"),
        ({"sform": 0 * SFORM}, QFORM, "empty"),
        ({"sform": SFORM * [2, 2, 2, 1], "codes": (1, 0)}, SFORM, "pixdim sizes"),
        ({"codes": (0, 1), **NEGATIVE}, QFORM @ FLIP, "negative"),
        ({"codes": (1, 0), **NEGATIVE}, SFORM @ FLIP, "negative"),
        ({"codes": (0, 0)}, RAS @ np.diag([2, 3, 4, 1]), "no orientation"),
        ({"codes": (1, 0), "xyzt_units": 7}, SFORM, ""),
        ({"codes": (1, 0), "xyzt_units": 3 + 56}, np.diag([1e-3, 1e-3, 1e-3, 1]) @ SFORM, ""),
        (
            {"codes": (0, 1), "quatern_b": 0.70711, "quatern_c": 0.70711},
            affine(np.array([[0, 3, 0], [2, 0, 0], [0, 0, -4]]), [5, 6, 7]),
            "",
        ),
    ],
)
def test_nifti_headers(tmp_path, fields, to_ras, note):
    image = nifti(tmp_path, **fields)
    assert image.matrix == pytest.approx(RAS @ to_ras, abs=1e-5)
    assert [note in text for text in image.notes] == [True] * bool(note)


def test_a_nifti_with_only_an_empty_sform_is_refused(tmp_path):
    with pytest.raises(InputError, match="singular"):
        nifti(tmp_path, 0 * SFORM, (1, 0))


def test_an_analyze_file_is_lps_and_its_note_reaches_the_surface(tmp_path):
    nibabel.save(nibabel.AnalyzeImage(MASK, QFORM), tmp_path / "a.hdr")
    assert read_image(tmp_path / "a.hdr").matrix == pytest.approx(np.diag([2, 3, 4, 1]))
    (finding,) = load_surface(tmp_path / "a.img").findings
    assert (finding.severity, "left and right are unknown" in finding.message) == ("note", True)


@pytest.mark.parametrize(("dtype", "highest"), [("i2", 251), ("i2", 14175), ("u1", 85)])
def test_labels_that_were_rescaled_on_saving(tmp_path, dtype, highest):
    labels = 17.0 * MASK
    labels[0, 0, :2] = 18, highest
    image = nibabel.Nifti1Image(labels, RAS @ MATRIX)
    image.set_data_dtype(dtype)
    nibabel.save(image, tmp_path / "a.nii.gz")
    assert np.array_equal(read_image(tmp_path / "a.nii.gz").layers[0], labels)


def test_rescaled_labels_that_were_saved_again_as_floats(tmp_path):
    path = write_nifti(tmp_path / "a.nii", np.float32(17.0014) * MASK, MATRIX)
    assert load_surface(path, Selection((17,))).mesh.volume == pytest.approx(BODY.volume, rel=0.05)


def test_a_rescaled_probability_map_is_not_rounded(tmp_path):
    values = np.linspace(0, 1, 120).reshape(4, 5, 6)
    image = nibabel.Nifti1Image(values, QFORM)
    image.set_data_dtype("u1")
    nibabel.save(image, tmp_path / "a.nii")
    assert read_image(tmp_path / "a.nii").layers[0] == pytest.approx(values, abs=0.003)


def nrrd_file(folder, fields, sizes="4 5 6", encoding="raw", data=bytes(120)):
    start = f"NRRD0004\ntype: uchar\ndimension: {len(sizes.split())}\nsizes: {sizes}\n"
    (folder / "a.nrrd").write_bytes(f"{start}encoding: {encoding}\n{fields}\n".encode() + data)
    return folder / "a.nrrd"


TENFOLD = np.diag([10, 10, 10, 1])
ON_CELLS = affine(np.diag([2, 3, 4]), [6, 7.5, 9])


@pytest.mark.parametrize(
    ("fields", "to_lps", "note"),
    [
        ("space: right anterior superior\n" + DIRECTIONS, RAS @ QFORM, ""),
        ("space: Left_Anterior_Superior\n" + DIRECTIONS, np.diag([1, -1, 1, 1]) @ QFORM, ""),
        ("Space: RAS\n" + DIRECTIONS.replace("space ", "Space"), RAS @ QFORM, ""),
        ("space: scanner-xyz\n" + DIRECTIONS, QFORM, "no left or right"),
        ('space units: "cm" "cm" "cm"\n' + DIRECTIONS, TENFOLD @ QFORM, "converted"),
        ('space units: "mm" "mm" "mm"\n' + DIRECTIONS, QFORM, ""),
        ('space units: "pixel" "pixel" "pixel"\n' + DIRECTIONS, QFORM, "not known"),
        ('spacings: 2 3 4\nunits: "µm" "µm" "µm"\n', np.diag([2e-3, 3e-3, 4e-3, 1]), "converted"),
        ("spacings: 2 3 4\naxis mins: 5 6 7\n", ON_CELLS, ""),
        ("spacings: 2 3 4\naxismins: 5 6 7\ncenters: node node node\n", QFORM, ""),
        ("axis mins: 5 6 7\naxis maxs: 13 21 31\n", ON_CELLS, "axis mins and maxs"),
    ],
)
def test_nrrd_headers(tmp_path, fields, to_lps, note):
    image = read_image(nrrd_file(tmp_path, fields))
    assert image.matrix == pytest.approx(to_lps)
    assert [note in text for text in image.notes] == [True] * bool(note)


@pytest.mark.parametrize(
    ("fields", "message"),
    [("space: RAI\n" + DIRECTIONS, "space 'RAI'"), ("data file: s%03d.raw 1 6 1\n", "each slice")],
)
def test_nrrd_headers_that_are_refused(tmp_path, fields, message):
    with pytest.raises(InputError, match=message):
        read_image(nrrd_file(tmp_path, fields))


def test_segmentations_that_lack_optional_keys(tmp_path):
    keys = "Segment0_Name:=x\nSegment0_LabelValue:=4\nSegment2_ID:=y\nSegment2_LabelValue:=7\n"
    path = nrrd_file(tmp_path, DIRECTIONS + keys)
    assert read_image(path).segments == (Segment("x", 0, 4), Segment("y", 0, 7))
    assert segment_names(path) == ["x", "y"]
    layered = DIRECTIONS.replace("(2", "none (2") + "Segment0_Name:=x\nSegment1_Name:=y\n"
    path = nrrd_file(tmp_path, layered, "2 4 5 3")
    assert read_image(path).segments == (Segment("x", 0, 1), Segment("y", 1, 1))


def assert_is_refused_in_little_memory(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_image(path)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_a_small_file_that_claims_gigabytes(tmp_path, save):
    header = nibabel.Nifti1Header()
    header.set_data_shape((1200, 1200, 1200))
    (tmp_path / "a.nii.gz").write_bytes(save(header.binaryblock + bytes(1000)))
    assert_is_refused_in_little_memory(tmp_path / "a.nii.gz", "truncated")


@pytest.mark.parametrize(
    ("encoding", "compress"), [("gzip", gzip.compress), ("bzip2", bz2.compress)]
)
def test_data_that_inflates_past_its_header(tmp_path, encoding, compress):
    data = compress(bytes(50_000_000), 1) + bytes(300_000)
    path = nrrd_file(tmp_path, "", encoding=encoding, data=data)
    assert_is_refused_in_little_memory(path, "more than its header")


def test_a_small_file_that_does_inflate_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_INFLATED", 10**7)
    path = write_nifti(tmp_path / "a.nii.gz", np.zeros((400, 400, 250), np.uint8), QFORM)
    assert_is_refused_in_little_memory(path, "would inflate")
