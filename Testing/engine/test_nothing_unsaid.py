"""No input or option is passed over in silence, and no finding is made up."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import skeletal_learning as sl
from shapes import ellipsoid, polydata, voxelised, write_mesh, write_nifti, write_nrrd
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection
from studies import records, write_subjects, write_table

BODY = ellipsoid((14, 9, 6), (30, -20, 10), 4)


def codes(surface):
    return [finding.code for finding in surface.findings]


@pytest.mark.parametrize("command", [["cohort"], ["finetune", "--steps", 1, "--batch", 1]])
def test_all_of_a_folder_is_used_or_named(run, tmp_path, command):
    folder = tmp_path / "in"
    write_subjects(folder, range(2))
    (folder / "gone.nii.gz").symlink_to(tmp_path / "nowhere")
    (folder / "scan.mnc").write_bytes(b"CDF")
    (folder / "later").mkdir()
    code, _, err = run(*command, folder, "-o", tmp_path / "out")
    assert code == 1
    assert "link to nothing" in next(line for line in err.splitlines() if "error: gone" in line)
    assert "other formats: 'scan.mnc'" in err
    assert "subfolders: 'later'" in err


def segmentation(path, mask, matrix, scan_size=None, corner=(0, 0, 0)):
    """As Slicer saves one. `corner` is where the saved voxels lie in the scan."""
    fields = {"Segment0_Name": "body", "Segment0_Layer": "0"}
    if scan_size:
        extent = [limit for size in scan_size for limit in (0, size - 1)]
        numbers = [*(np.diag([-1, -1, 1, 1]) @ matrix).ravel(), *extent]
        geometry = "".join(f"{number};" for number in numbers)
        fields["Segmentation_ConversionParameters"] = (
            f"A|1|a&Reference image geometry|{geometry}|b&"
        )
    shift = np.eye(4)
    shift[:3, 3] = corner
    return write_nrrd(path, mask, matrix @ shift, **fields)


@pytest.mark.parametrize("saved", ["whole", "cropped", "with no reference geometry"])
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_segmentation_knows_its_scans_border(tmp_path, saved, is_cut):
    mask, matrix = voxelised(BODY)
    mask = mask[:24] if is_cut else mask
    size, corner = None if saved == "with no reference geometry" else mask.shape, np.zeros(3)
    if saved == "cropped":
        corner, last = np.argwhere(mask).min(0), np.argwhere(mask).max(0)
        mask = mask[tuple(map(slice, corner, last + 1))]
    srep = sl.fit_srep(segmentation(tmp_path / "a.seg.nrrd", mask, matrix, size, corner))
    assert ("input.border" in codes(srep)) == is_cut
    assert srep.quality.verdict == ("check" if is_cut else "good")
    assert ("border" in srep.quality.reason) == is_cut


def test_segments_on_different_layers_are_joined(tmp_path):
    mask, matrix = voxelised(BODY)
    index = np.indices(mask.shape)[0]
    layers = np.stack([mask & (index < 18), mask & (index > 14)])
    path = write_nrrd(tmp_path / "a.seg.nrrd", layers, matrix, Segment0_Name="a", Segment1_Name="b")
    assert sl.fit_srep(path, segment=["a", "b"]).volume == pytest.approx(BODY.volume, rel=0.03)


@pytest.mark.parametrize("option", ["--label", "--segment", "--part", "--lines", "--output"])
def test_an_option_given_twice_is_refused(run, capfd, option):
    with pytest.raises(SystemExit):
        run("fit", "a.nii", option, 16, option, 52, "-o", "out")
    assert "given twice" in capfd.readouterr().err


@pytest.mark.parametrize("command", ["fit", "points", "rbf", "cohort", "compare"])
def test_a_label_for_meshes_alone_is_refused(run, tmp_path, command):
    code, _, err = run(
        command, *write_subjects(tmp_path, range(2)), "--label", 17, "-o", tmp_path / "out"
    )
    assert code == 1
    assert "applies to an image" in err
    assert not (tmp_path / "out").exists()


def test_a_mesh_among_images_is_taken_whole_and_records_no_label(run, tmp_path):
    inputs = write_mesh(tmp_path / "a.vtk", BODY), write_nifti(tmp_path / "b.nii", *voxelised(BODY))
    for command in ("fit", "cohort"):
        assert (
            "a.vtk has no labels"
            in run(command, *inputs, "--label", 1, "-o", tmp_path / command)[2]
        )
    assert json.loads((tmp_path / "fit/a.report.json").read_text())["object"] == ""
    assert [row["object"] for row in records(tmp_path / "cohort/measures.csv").values()] == [
        "",
        "1",
    ]
    assert sl.compare(*inputs, label=1).mean < 0.2
    with pytest.raises(sl.InputError, match="line 2: a label"):
        sl.fit_cohort(write_table(tmp_path / "t.csv", ("path", "label"), ("a.vtk", 1)), tmp_path)
    with pytest.raises(sl.InputError, match="applies to an image"):
        sl.fit_srep(inputs[0], label=1)


def test_a_coarse_rbf_mesh_is_refused_or_gives_its_own_error(run, tmp_path):
    path = write_mesh(tmp_path / "a.vtk", BODY)
    code, _, err = run("rbf", path, "--units", 500, "--spacing", 1000, "-o", tmp_path / "out")
    assert (code, "--spacing" in err) == (1, True)
    assert not (tmp_path / "out").exists()
    assert "its mesh adds" in run("rbf", path, "--units", 500, "--spacing", 3, "-o", tmp_path)[1]
    reported = json.loads((tmp_path / "a.rbf.json").read_text())["mesh_error_mm"]["mean"]
    assert reported == pytest.approx(sl.compare(path, tmp_path / "a.rbf.vtk").a_to_b.mean, rel=0.15)
    assert sl.load(tmp_path / "a.rbf.npz").spacing == 3


def test_specks_are_not_smoothing_loss_but_a_thin_shapes_loss_is(tmp_path):
    mask, matrix = voxelised(BODY, margin=14)
    mask[1:9:2, 1:-1:3, 1:-1:3] = True
    assert mask[:10].sum() > 0.15 * mask.sum()
    assert codes(load_surface(write_nifti(tmp_path / "specks.nii", mask, matrix))) == [
        "input.dropped"
    ]
    rod = np.pad(np.ones((30, 3, 3), bool), 2)
    surface = load_surface(write_nifti(tmp_path / "rod.nii", rod, np.eye(4)), Selection())
    (finding,) = surface.findings
    assert finding.severity == "check"
    assert f"{1 - surface.mesh.volume / 270:.0%} of their volume" in finding.message


def test_a_damaged_file_in_another_thread_does_not_taint_a_sound_one(tmp_path):
    sound = write_mesh(tmp_path / "sound.vtk", BODY)
    (tmp_path / "cut.vtk").write_bytes(sound.read_bytes()[:9000])

    def can_read(name):
        try:
            return load_surface(tmp_path / name) is not None
        except sl.InputError:
            return False

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(can_read, ["sound.vtk", "cut.vtk"] * 150)) == [True, False] * 150


def test_an_inputs_concern_reaches_the_verdict():
    rival = ellipsoid((6, 5, 3), (70, 0, 0))
    from shapes import joined

    quality = sl.fit_srep(polydata(joined(BODY, rival))).quality
    assert quality.verdict == "check"
    assert quality.reason == "dropped 1 separate part, 11.9% of the volume"
