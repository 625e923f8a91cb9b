"""Labels by their names, and the small faults that real files have."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest

import skeletal_learning as sl
from shapes import ellipsoid, joined, polydata, voxelised, write_nifti
from skeletal_learning.io.label_names import read_lookup_table
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def scan(name, labels):
    voxels = np.zeros((3, 3, len(labels)), np.int16)
    voxels[1, 1] = labels
    write_nifti(Path("in", name), voxels, np.eye(4))


def objects(structures, lut=None):
    if lut:
        Path("lut.txt").write_text(lut)
    found = sl.read_roster("in", "out", structures=structures, lut=lut and "lut.txt")
    return [f"{case.title} {case.selection.describe()}" for case in found.cases], found.findings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("freesurfer.txt", "# a comment\n0 Unknown 0 0 0 0\n17  Left Hippocampus  220 216 20 0"),
        ("itksnap.txt", '  0 0 0 0 0 0 0 "Clear Label"\n 17 255 0 0 1 1 1 "Left Hippocampus"'),
        (
            "synthseg.txt",
            "Some words.\n\nlabels  structures\n0  background\n17  Left Hippocampus\r\n",
        ),
        ("fastsurfer.tsv", "ID\tLabelName\tR\n17\tLeft Hippocampus\t1"),
        ("dseg.tsv", "index\tname\themisphere\n17\tHippocampus\tLeft"),
    ],
)
def test_the_forms_of_look_up_table(name, text):
    Path(name).write_text(text)
    assert read_lookup_table(Path(name)) == {17: "Left Hippocampus"}


def test_a_name_means_the_label_that_the_images_hold():
    scan("a.nii", [10, 49, 18])
    lut = "9 Left-Thalamus\n10 Left-Thalamus-Proper\n49 Right-Thalamus-Proper\n7 CST\n8 cst\n"
    lut += "18 Left-Amygdala\n54 Right-Amygdala\n218 Amygdala"
    assert objects("thalamus", lut)[0] == ["thalamus a_left 10", "thalamus a_right 49"]
    assert objects("amygdala", lut)[0] == ["amygdala a_left 18"]
    assert len(objects("all", lut)[0]) == 3
    with pytest.raises(sl.InputError, match="could mean any of"):
        objects("x", "10 x\n49 X")


def test_a_part_of_a_name_is_not_the_name():
    scan("a.nii", [4])
    with pytest.raises(sl.InputError, match="named 'patella'; there are 'patellar_cartilage'"):
        objects("patella", "1 femur\n4 patellar_cartilage")


@pytest.mark.parametrize("only", [3, 7], ids=["sampled", "not sampled"])
def test_a_side_that_only_one_scan_has_is_found_and_its_absence_is_named(only):
    for number in range(9):
        scan(f"s{number}.nii", [1, 2] if number == only else [1])
    cases, findings = objects("kidney", "1 kidney_left\n2 kidney_right")
    assert [case for case in cases if "right" in case] == [f"kidney s{only}_right 2"]
    assert "there is no right kidney in 's0'" in findings[0].message


@pytest.mark.parametrize("name", ["aal.nii", "aseg.nii"])
def test_another_atlas_is_not_taken_for_freesurfers(name):
    scan(name, range(1, 117))
    with pytest.raises(sl.InputError, match="not FreeSurfer's"):
        objects("hippocampus")
    scan(name, [2, 17, 41, 53, 1005])
    assert [case[-2:] for case in objects("hippocampus")[0]] == ["17", "53"]


def test_names_in_a_nifti_header():
    image = nibabel.Nifti1Image(np.arange(8, dtype=np.uint8).reshape(2, 2, 2), np.eye(4))
    table = b'<Label Key="3" Red="1"><![CDATA[kidney_left]]></Label><Label Key="5">liver</Label>'
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, table))
    nibabel.save(image, "in/a.nii.gz")
    assert objects("all")[0] == ["kidney a_left 3", "liver a 5"]


@pytest.mark.parametrize("axes", [np.eye(3), np.diag([-1.0, 1, 1]), np.eye(3)[[2, 0, 1]]])
def test_one_label_for_both_kidneys_splits_by_side(axes):
    left, right = ellipsoid((5, 6, 9), (20, 0, 0)), ellipsoid((6, 7, 10), (-20, 3, -5))  # in LPS
    write_nifti(Path("in/a.nii"), *voxelised(joined(left, right), axes))
    Path("lut.txt").write_text("1 kidney")
    cases = sl.read_roster("in", "out", structures="kidney", lut="lut.txt").cases
    centres = {case.side: load_surface(case.path, case.selection).mesh.centre[0] for case in cases}
    assert centres == pytest.approx({"left": 20, "right": -20}, abs=0.3)
    in_ras = load_surface(polydata(joined(left, right)), Selection(part="left"), "RAS")
    assert in_ras.mesh.centre[0] == pytest.approx(-20)


def test_pieces_that_are_not_side_by_side_have_no_sides():
    pieces = joined(ellipsoid((5, 6, 9)), ellipsoid((5, 6, 9), (4, 0, 30)))
    write_nifti(Path("in/a.nii"), *voxelised(pieces))
    assert objects("disc", "1 disc")[0] == ["disc a 1"]
    with pytest.raises(sl.InputError, match="not two pieces side by side"):
        load_surface("in/a.nii", Selection(part="left"))


@pytest.mark.parametrize("version", [257, 0xFFFF01])
def test_an_mgh_file_may_carry_an_intent(version):
    mask, _ = voxelised(ellipsoid((9, 7, 5)))
    content = nibabel.MGHImage(mask.astype(np.uint8), np.eye(4)).to_bytes()
    Path("a.mgz").write_bytes(gzip.compress(version.to_bytes(4, "big") + content[4:]))
    assert load_surface("a.mgz").mesh.volume == pytest.approx(mask.sum(), rel=0.05)


def test_an_mgh_file_of_unsigned_shorts():
    mask, _ = voxelised(ellipsoid((9, 7, 5)))
    voxels = (40000 * mask).astype(np.uint16).view(np.int16)
    content = nibabel.MGHImage(voxels, np.eye(4)).to_bytes()
    Path("a.mgh").write_bytes(content[:20] + (10).to_bytes(4, "big") + content[24:])
    volume = load_surface("a.mgh", Selection(40000)).mesh.volume
    assert volume == pytest.approx(mask.sum(), rel=0.05)


def test_a_mesh_loses_only_the_triangles_at_its_nan_vertices():
    mesh = ellipsoid((9, 7, 5), density=12)
    volume = mesh.volume
    mesh.vertices[[0, 200], 1] = np.nan
    surface = load_surface(polydata(mesh))
    assert surface.mesh.volume == pytest.approx(volume, rel=0.001)
    assert "dropped the triangles at 2 points" in surface.findings[0].message
    mesh.vertices[::10] = np.inf
    with pytest.raises(sl.InputError, match="not finite"):
        load_surface(polydata(mesh))
