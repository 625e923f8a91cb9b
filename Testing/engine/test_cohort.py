"""Correspondence, and what a study's folder holds."""

import shutil
from dataclasses import replace
from pathlib import PurePosixPath, PureWindowsPath
from xml.etree import ElementTree

import numpy as np
import pytest
import vtk
from scipy.stats import ttest_ind

import skeletal_learning as sl
from shapes import (
    PATCH,
    ellipsoid,
    gap,
    motion,
    moved,
    subject,
    torus,
    voxelised,
    write_mesh,
    write_nifti,
)
from skeletal_learning.geometry.arrays import norm
from skeletal_learning.geometry.distance import ClosestPoints
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.polydata import from_polydata, point_array
from skeletal_learning.io import tables
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.study.options import StudyOptions
from skeletal_learning.study.run.drafting import draft_file
from skeletal_learning.study.seam.procrustes import alignment
from skeletal_learning.study.seam.template import Orientation, OrientedCase
from skeletal_learning.study.sreps import fitting as jobs
from skeletal_learning.study.sreps.fitter import CohortFitter
from skeletal_learning.surface.selection import Selection
from studies import records, rows, write_table

COUNT = 6


def aligned(study):
    return np.array(
        [
            sl.load(study.folder / "aligned" / f"{each.case.name}.srep.json").control_points
            for each in study.results
        ]
    )


def difference(first, second):
    """The largest between two studies' aligned cases, whichever way each study lies as a whole."""
    ours, theirs = aligned(first), aligned(second)
    labellings = (ours[:, order] for order in first.representation.grid.symmetries)
    return min(
        norm(moved(points, alignment(points.mean(0), theirs.mean(0), scale=False)) - theirs).max()
        for points in labellings
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    lines = [
        (write_mesh(folder / f"s{i}.vtk", subject(i)).name, ("patient", "control")[i % 2], 20 + i)
        for i in range(COUNT)
    ]
    return sl.fit_cohort(
        write_table(folder / "study.csv", ("path", "group", "age"), *lines), folder / "out"
    )


def test_native_results_lie_on_their_inputs_and_the_transforms_align_them(study):
    transforms = records(study.folder / "transforms.csv")
    for index, control_points in enumerate(aligned(study)):
        native = sl.load(study.folder / "native" / f"s{index}.srep.json")
        matrix = np.array(list(transforms[f"s{index}"].values())[1:], dtype=float).reshape(3, 4)
        assert ClosestPoints(subject(index)).distances(native.tips.reshape(-1, 3)).mean() < 0.03
        assert matrix[:, :3] @ matrix[:, :3].T == pytest.approx(np.eye(3), abs=1e-8)
        assert moved(native.control_points, matrix) == pytest.approx(control_points, abs=1e-6)
    assert aligned(study).mean(0) == pytest.approx(
        sl.load(study.folder / "mean.srep.json").control_points, abs=1e-4
    )


def test_the_tables_have_a_row_for_each_case(study):
    measures, thickness = (
        records(study.folder / name)["s3"] for name in ("measures.csv", "thickness.csv")
    )
    srep = study.results[3].aligned
    assert (measures["group"], measures["age"], measures["verdict"]) == ("control", "23", "good")
    assert float(measures["volume_mm3"]) == pytest.approx(subject(3).volume, rel=0.01)
    assert len(thickness) == 1 + 61
    assert float(thickness["line07_step2"]) == pytest.approx(srep.thickness[7, 2])
    assert point_array(
        read_polydata(study.folder / "aligned" / "s3.boundary.vtk")[0], "Thickness"
    ) == pytest.approx(srep.boundary_thickness)


def test_each_slicersalt_module_gets_its_own_form(study):
    salt, out = study.folder / "slicersalt", study.folder / "aligned"
    assert rows(salt / "groups.csv")[1:] == [["0", "control"], ["1", "patient"]]
    assert rows(salt / "SRepHypothesisTesting.csv")[:2] == [
        [str(out / "s0.srep.json"), "1"],
        [str(out / "s1.srep.json"), "0"],
    ]
    assert rows(salt / "DWD.csv")[0] == [str(out / "s0.boundary.vtk"), "1"]
    assert rows(salt / "ShapeVariationAnalyzer.csv") == [
        ["VTK Files", "Group"],
        *rows(salt / "DWD.csv"),
    ]
    assert len(rows(salt / "ShapePopulationViewer.csv")) == 1 + COUNT
    header = ElementTree.parse(rows(salt / "ShapeVariationAnalyzer-sreps.csv")[1][0])
    down = read_polydata(salt / "legacy" / header.findtext("downSpoke"))[0]
    assert (down.GetNumberOfPoints(), down.GetNumberOfPolys(), header.findtext("nRows")) == (
        72,
        48,
        "24",
    )
    tip = (
        down.GetPoint(16)
        + point_array(down, "spokeDirection")[16] * point_array(down, "spokeLength")[16]
    )
    assert tip == pytest.approx(study.results[0].aligned.down_tips[5, 1])
    crest = read_polydata(salt / "legacy" / header.findtext("crestSpoke"))[0]
    spokes = point_array(crest, "spokeDirection") * point_array(crest, "spokeLength")[:, None]
    from_the_edge = from_polydata(down).vertices[2::3] + spokes
    assert from_the_edge == pytest.approx(study.results[0].aligned.crest_tips)


@pytest.mark.parametrize("folder", [PureWindowsPath(r"C:\new\table, é"), PurePosixPath("/a b/c")])
def test_slicersalts_reader_gets_the_lists_paths_back(study, tmp_path, folder):
    lists = replace(study, folder=folder).lists()[0]
    for name in ("ShapePopulationViewer", "ShapeVariationAnalyzer", "ShapeVariationAnalyzer-sreps"):
        tables.write_table(tmp_path / "list.csv", lists[f"slicersalt/{name}.csv"], for_people=False)
        reader = vtk.vtkDelimitedTextReader()
        reader.SetFileName(str(tmp_path / "list.csv"))
        reader.SetHaveHeaders(True)
        reader.Update()
        path = type(folder)(reader.GetOutput().GetValue(1, 0).ToString())
        assert path in (folder / "aligned/s1.boundary.vtk", folder / "slicersalt/legacy/s1.xml")


def test_the_studys_arrays_are_those_of_its_files(study):
    data = study.data
    mean = from_polydata(read_polydata(study.folder / "mean.boundary.vtk")[0])
    polydata = read_polydata(study.folder / "aligned" / "s2.boundary.vtk")[0]
    offsets = from_polydata(polydata).vertices - mean.vertices
    assert data.ids[2] == "s2"
    assert data.displacement.values[2] == pytest.approx(
        (offsets * mean.vertex_normals).sum(1), abs=1e-5
    )
    assert data.boundary_thickness.values[2] == pytest.approx(point_array(polydata, "Thickness"))
    assert data.displacement.areas.sum() == pytest.approx(subject(0).area, rel=0.05)
    assert len(data.displacement.neighbours) == 3 * len(mean.vertices) - 6  # Euler's formula
    assert data.thickness.values.shape == (COUNT, len(data.thickness.areas))
    assert data.measures["volume_mm3"] == pytest.approx(
        [subject(i).volume for i in range(COUNT)], rel=0.01
    )


def test_the_distance_to_the_mean_is_that_of_the_aligned_files(study):
    distances = norm(aligned(study) - aligned(study).mean(0)).mean(1)
    table = records(study.folder / "measures.csv")
    assert [float(row["distance_to_mean_mm"]) for row in table.values()] == pytest.approx(
        distances, rel=0.01
    )


def test_a_moved_study_folder_opens_whole(study, tmp_path):
    opened = sl.load(shutil.copytree(study.folder, tmp_path / "copy"))
    assert [each.case for each in opened.results] == [each.case for each in study.results]
    assert np.array_equal(opened.results[2].aligned.tips, study.results[2].aligned.tips)


def test_pose_and_order_change_nothing(study, tmp_path):
    paths = [
        write_mesh(tmp_path / f"s{i}.vtk", subject(i).transformed(motion(i))) for i in range(COUNT)
    ]
    assert difference(sl.fit_cohort(paths[::-1], tmp_path / "out"), study) < 0.1


def test_a_marked_other_side_is_mirrored(study, tmp_path):
    lines = [
        (
            write_mesh(
                tmp_path / f"s{i}.vtk", subject(i).transformed(motion(i, mirror=i % 2))
            ).name,
            "LR"[i % 2],
        )
        for i in range(COUNT)
    ]
    pooled = sl.fit_cohort(
        write_table(tmp_path / "study.csv", ("path", "side"), *lines), tmp_path / "out"
    )
    assert pooled.count("good") == COUNT
    assert difference(pooled, study) < 0.1
    thickness = np.array(rows(pooled.folder / "thickness.csv"))[1:, 1:].astype(float)
    for row, result in zip(thickness, pooled.results):
        assert row[pooled.representation.grid.sheet_index] == pytest.approx(
            result.aligned.thickness
        )
    assert pooled.results[1].native.volume > 0

    lines[0] = ("s0.vtk", "right")
    mistaken = sl.fit_cohort(
        write_table(tmp_path / "study.csv", ("path", "side"), *lines), tmp_path / "out"
    ).results[0]
    assert (mistaken.verdict, mistaken.included) == ("check", False)
    assert "s0." not in (tmp_path / "out" / "slicersalt" / "ShapePopulationViewer.csv").read_text()


def test_an_unmarked_mirror_image_is_found(study, tmp_path):
    for i in range(COUNT):
        write_mesh(tmp_path / f"s{i}.vtk", subject(i).transformed(motion(i, mirror=i in (0, 3))))
    pooled = sl.fit_cohort(tmp_path, tmp_path / "out")
    assert [
        i
        for i, each in enumerate(pooled.results)
        if each.verdict == "check" and "mirror" in each.reason
    ] == [0, 3]
    assert difference(pooled, study) < 0.1


def test_a_case_in_metres_is_flagged_and_kept_out_of_the_mean(tmp_path):
    for i in range(3):
        write_mesh(tmp_path / f"s{i}.vtk", subject(i).transformed(motion(i, 1 if i else 0.001)))
    study = sl.fit_cohort(tmp_path, tmp_path / "out")
    assert "other units" in study.results[0].reason
    assert study.mean_shape.volume == pytest.approx(subject(1).volume, rel=0.1)
    assert (
        sl.fit_cohort(tmp_path, tmp_path / "out", scale=True).results[0].included
    )  # size no longer matters


def test_a_sheet_that_could_lie_across_the_others_follows_them_or_is_left_out(tmp_path):
    """A bent, tapering body whose width is just over its thickness, and in one case just under."""

    def body(width, thickness):
        mesh = ellipsoid((16, width, thickness))
        x, y, z = mesh.vertices.T
        return Mesh(
            np.column_stack(
                [x, (y + x * z / 90) * (1 + x / 50), z * (1 + x / 50) + (x / 16) ** 3 + y * y / 40]
            ),
            mesh.faces,
        )

    for i, axes in enumerate([(8, 7), (8.1, 7.1), (7.9, 7.1), (8, 7.2), (7.1, 7.9)]):
        write_mesh(tmp_path / f"s{i}.vtk", body(*axes))
    *usual, odd = sl.fit_cohort(tmp_path, tmp_path / "out").results
    assert all(each.verdict == "good" for each in usual)
    assert not odd.included or gap(odd.native.tips, usual[0].native.tips) < 2


def test_without_the_refit_a_strongly_bent_shape_is_still_labelled_alike(tmp_path):
    """Its bend, not its grid, decides how two of its labellings align."""
    for seed in range(6):
        x, y, z = subject(seed).vertices.T
        bent = Mesh(np.column_stack([x + y**2 / 30, y, z]), subject(seed).faces)
        write_mesh(tmp_path / f"{seed}.vtk", bent.transformed(np.diag([1, 1, 1 + seed / 50, 1])))
    study = sl.fit_cohort(tmp_path, tmp_path / "out", refit=False)
    template = study.template.points
    for order in study.representation.grid.symmetries:
        ((surface, draft),) = draft_file(
            tmp_path / "0.vtk", [Selection()], CohortFitter(StudyOptions())
        )
        case = OrientedCase(surface, draft[order], Orientation(np.eye(3)))
        fit = jobs.finish_cases([case], template, StudyOptions(refit=False))[0]
        assert gap(fit.native.control_points, template) < 2.5
    assert max(result.distance_to_mean_mm for result in study.results) < 2


def finished(path, template):
    """One case's fit from a template that lies on it."""
    ((surface, draft),) = draft_file(path, [Selection()], CohortFitter(StudyOptions()))
    case = OrientedCase(surface, draft, Orientation(np.eye(3)))
    return jobs.finish_cases([case], template, StudyOptions())[0]


def test_a_case_is_refitted_from_the_template_and_so_takes_its_grid(tmp_path):
    path = write_mesh(tmp_path / "a.vtk", ellipsoid((20, 10, 4)))
    own = sl.fit_srep(path)
    slid = np.arange(24) + 1
    tips = own.tips[slid % 24] * 0.5 + own.tips * 0.5
    template = sl.SRep(own.bases, tips).control_points
    refit = finished(path, template).native
    assert gap(refit.crest_tips, tips[:, 3]) < 0.7 * gap(own.crest_tips, tips[:, 3])


def test_a_refit_that_fits_much_worse_gives_way_to_the_cases_own(tmp_path, monkeypatch):
    path = write_mesh(tmp_path / "a.vtk", subject(0))
    own = sl.fit_srep(path)
    refine = jobs.refine
    monkeypatch.setattr(jobs, "refine", lambda *args: refine(*args) * (0.7 if args[-1] else 1))
    fit = finished(path, own.control_points)
    assert [finding.code for finding in fit.quality.findings] == ["case.own_fit"]
    assert gap(fit.native.tips, own.tips) < 0.01


def test_later_subjects_join_without_moving_the_earlier(study, tmp_path):
    later = [
        write_mesh(tmp_path / "later.vtk", subject(1).transformed(motion(9))),
        write_mesh(tmp_path / "new.vtk", subject(9)),
    ]
    joined = sl.fit_cohort(later, tmp_path / "out", reference=study.folder)
    assert [each.case.id for each in joined.results] == [
        "later",
        "new",
        *(f"s{i}" for i in range(COUNT)),
    ]
    for name in ("mean.srep.json", "aligned/s1.srep.json", "native/s4.srep.json"):
        assert (joined.folder / name).read_bytes() == (study.folder / name).read_bytes()
    assert norm(aligned(joined)[0] - aligned(study)[1]).max() < 0.05
    with pytest.raises(sl.InputError, match="already has the id 's1'"):
        sl.fit_cohort(
            write_mesh(tmp_path / "s1.vtk", subject(7)), tmp_path / "other", reference=study.folder
        )
    with pytest.raises(sl.InputError, match=r"other settings \(lines\)"):
        sl.fit_cohort(later, tmp_path / "other", reference=study.folder, lines=12)


def test_a_planted_thinning_is_found_in_its_place_and_size(tmp_path):
    """Thirty subjects, voxelised once as they are and once, on other grids, thinned by 0.5 mm."""
    for group, thinning in enumerate([0, 0.5]):
        for i in range(30):
            mask, matrix = voxelised(subject(i, thinning), motion(30 * group + i)[:3, :3])
            write_nifti(tmp_path / f"{group}-{i:02d}.nii.gz", mask, matrix)
    study = sl.fit_cohort(tmp_path, tmp_path / "out")
    plain, thinned = (
        np.array(rows(study.folder / "thickness.csv"))[1:, 1:].astype(float).reshape(2, 30, 61)
    )
    distances = norm(
        np.mean([each.native.control_points[:61] for each in study.results], axis=0) - PATCH
    )
    found = ttest_ind(plain, thinned).pvalue < 0.05 / 61
    assert found.any()
    assert distances[found].max() < 9
    assert (plain - thinned).mean(0)[distances < 4].mean() == pytest.approx(0.5, rel=0.2)
    assert not (ttest_ind(plain[::2], plain[1::2]).pvalue < 0.05 / 61).any()


def test_the_report_is_worst_first_and_users_text_stays_text(tmp_path):
    hostile = '=1+1 <script>alert("x")</script>/../../up'
    for i in range(4):
        write_mesh(tmp_path / f"{i}.vtk", subject(i))
    write_mesh(tmp_path / "long.vtk", subject(5).transformed(np.diag([1.5, 1.5, 1.5, 1])))
    write_mesh(tmp_path / "ring.vtk", torus())
    (tmp_path / "bad.vtk").write_text("nothing")
    lines = [
        (hostile, "0.vtk", "@SUM(A1)", "-1.5"),
        *(("", f"{name}.vtk", "é", 1) for name in (1, 2, 3, "long", "ring", "bad")),
    ]
    study = sl.fit_cohort(
        write_table(tmp_path / "t.csv", ("id", "path", "site", "verdict"), *lines),
        tmp_path / "deep" / "out",
    )
    page, measures = (
        (study.folder / "report.html").read_text(encoding="utf-8"),
        records(study.folder / "measures.csv"),
    )
    assert "<script" not in page.partition('<script type="application/json"')[0]
    assert page.count('<img src="data:image/jpeg') == 6
    places = [page.rindex(f">{name}<") for name in ("bad", "ring", "long", "1")]
    assert places == sorted(places)
    assert (measures[f"'{hostile}"]["site"], measures[f"'{hostile}"]["input_verdict"]) == (
        "'@SUM(A1)",
        "-1.5",
    )
    assert (measures["bad"]["verdict"], measures["bad"]["volume_mm3"], measures["1"]["site"]) == (
        "failed",
        "",
        "é",
    )
    assert measures["long"]["outlier"] == "1"
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]
    assert len(list((study.folder / "native").iterdir())) == study.count("good") + study.count(
        "check"
    )
