"""Several structures and both sides in one run, and cases that must stay out of a mean."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import skeletal_learning as sl
from shapes import ellipsoid, joined, motion, polydata, subject, voxelised, write_mesh, write_nifti
from skeletal_learning.geometry.mesh import Mesh
from skeletal_learning.geometry.spaces import affine
from skeletal_learning.roster.decisions import Decisions
from skeletal_learning.roster.gathering import gather
from skeletal_learning.roster.options import CaseOptions
from skeletal_learning.srep.fitting import SRepFitter
from skeletal_learning.study.options import StudyOptions
from skeletal_learning.study.run.drafting import draft_file
from skeletal_learning.study.sreps.fitter import CohortFitter
from skeletal_learning.surface import loading
from skeletal_learning.surface.selection import Selection
from studies import records, snapshot, write_subjects, write_table

MIRROR = np.diag([-1.0, 1, 1, 1])
PEOPLE = 6


def nut(seed):
    """So round and even that its shape alone cannot say how its grid lies."""
    axes = np.random.default_rng(seed).normal([8.2, 7, 6], 0.2)
    return ellipsoid(axes, (0, 0, 18))


def brain(seed):
    """FreeSurfer's labels for both hippocampi and amygdalae."""
    shift = affine(np.eye(3), [22, 0, 0])
    left = [subject(seed).transformed(shift), nut(seed).transformed(shift)]
    right = [
        subject(seed + 50, thinning=1.5).transformed(MIRROR @ shift),
        nut(seed + 50).transformed(MIRROR @ shift),
    ]
    mask, matrix = voxelised(joined(*left, *right))
    x, _, z = np.indices(mask.shape) + matrix[:3, 3, None, None, None]
    return (mask * (np.where(x > 0, 17, 53) + (z > 10))).astype(np.uint8), matrix


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("brains")
    for seed in range(PEOPLE):
        (folder / f"bids/sub-{seed}/anat").mkdir(parents=True)
        write_nifti(folder / f"bids/sub-{seed}/anat/sub-{seed}_desc-aseg_dseg.nii.gz", *brain(seed))
    (folder / "people.tsv").write_text(
        "participant_id\tage\n" + "".join(f"sub-{seed}\t{60 + seed}\n" for seed in range(PEOPLE))
    )
    return sl.fit_cohort(
        folder / "bids",
        folder / "study",
        structures="hippocampus,amygdala",
        table=folder / "people.tsv",
    )


def test_each_structure_has_a_study_under_one_overview_and_one_wide_table(studies):
    assert {
        name: (len(study.results), study.count("good"))
        for name, study in sl.load(studies.folder).items()
    } == {"amygdala": (12, 12), "hippocampus": (12, 12)}
    wide = records(studies.folder / "measures.csv")
    assert len(wide) == PEOPLE
    assert wide["sub-2"]["age"] == "62"
    assert float(wide["sub-2"]["amygdala_left_volume_mm3"]) == pytest.approx(
        nut(2).volume, rel=0.09
    )
    assert float(wide["sub-2"]["hippocampus_right_volume_mm3"]) == pytest.approx(
        subject(52, 1.5).volume, rel=0.09
    )
    assert 'href="amygdala/report.html"' in (studies.folder / "report.html").read_text(
        encoding="utf-8"
    )


def test_round_structures_of_both_sides_lie_as_they_do_in_the_scanner(studies):
    for result in studies["amygdala"].results:
        assert result.mirrored == (result.case.side == "right")
        turn = result.matrix[:3, :3] @ (MIRROR[:3, :3] if result.mirrored else np.eye(3))
        assert np.degrees(Rotation.from_matrix(turn).magnitude()) < 20


def test_left_against_right_is_corrected_over_the_structures(studies, tmp_path):
    together = sl.analyse(studies, "side")
    alone = sl.analyse(studies["amygdala"], "side")
    thinning = together["hippocampus"].maps["thickness"]
    assert thinning.effect.min() == pytest.approx(-1.5, abs=0.5)
    assert thinning.p.min() == pytest.approx(1 / 2 ** (PEOPLE - 1))
    corrected, uncorrected = (
        result.measures["volume_mm3"].p for result in (together["amygdala"], alone)
    )
    assert corrected > uncorrected
    page = sl.save_statistics(tmp_path, together).read_text(encoding="utf-8")
    assert "all 32 sign flips" in page
    assert "in all 2 structures" in page
    assert (tmp_path / "figures/amygdala.effects.pdf").exists()


@pytest.mark.parametrize(("owner", "step"), [(loading, "_of_file"), (SRepFitter, "control_points")])
def test_an_unexpected_error_in_one_structure_costs_no_other(tmp_path, monkeypatch, owner, step):
    path = write_nifti(tmp_path / "brain.nii.gz", *brain(0))
    usual = getattr(owner, step)

    def faulty(*args, **keywords):
        result = usual(*args, **keywords)
        if (args[1].surface if owner is SRepFitter else result).mesh.volume < 2000:
            raise ZeroDivisionError("in the amygdala")
        return result

    monkeypatch.setattr(owner, step, faulty)
    selections = [Selection(labels=(18,)), Selection(labels=(17,))]
    error, (surface, _) = draft_file(path, selections, CohortFitter(StudyOptions()))
    assert error.message == "unexpected ZeroDivisionError: in the amygdala"
    assert surface.mesh.volume == pytest.approx(subject(0).volume, rel=0.09)


def test_regional_thickness_is_in_the_wide_table_and_in_the_changes(tmp_path):
    lines = []
    for person, time in np.ndindex(2, 2):
        mask, matrix = voxelised(subject(person, thinning=0.5 * time))
        halves = 1 + (np.arange(len(mask)) > len(mask) / 2)[:, None, None]
        labels = (mask * halves * (1 + person * (halves - 1))).astype(np.uint8)
        path = write_nifti(tmp_path / f"p{person}_{time}.nii.gz", labels, matrix)
        lines.append([path, ("1+2", "1+4")[person], "body", f"p{person}", 2 * time])
    header = ["path", "label", "structure", "subject", "time"]
    out = sl.fit_cohort(write_table(tmp_path / "t.csv", header, *lines), tmp_path / "out").folder
    wide, own, change = (
        records(out / name) for name in ("measures.csv", "body/measures.csv", "body/change.csv")
    )
    first, last = (own[f"p0_{time}"]["thickness_mm_of_2"] for time in range(2))
    assert wide["p0_2"]["body_thickness_mm_of_2"] == last
    difference = float(last) - float(first)
    assert difference < 0
    assert float(change["p0"]["thickness_mm_of_2_change"]) == pytest.approx(difference, abs=1e-6)
    assert float(change["p0"]["thickness_mm_of_2_rate"]) == pytest.approx(difference / 2, abs=1e-6)
    assert wide["p1_0"]["body_thickness_mm_of_2"] == change["p1"]["thickness_mm_of_2_rate"] == ""


def test_a_label_may_be_given_by_its_name(studies):
    case = studies["amygdala"].results[0].case
    assert sl.fit_srep(case.path, label="left amygdala").volume == pytest.approx(
        nut(0).volume, rel=0.09
    )
    with pytest.raises(sl.InputError, match="no one label is named 'amygdala'"):
        sl.fit_srep(case.path, label="amygdala")


@pytest.mark.parametrize(
    ("names", "structure", "expected"),
    [
        (
            ["a/mri/aseg.mgz", "b/mri/aseg.mgz", "b/mri/T1.mgz"],
            "caudate",
            [
                ("a", "left", (11,)),
                ("a", "right", (50,)),
                ("b", "left", (11,)),
                ("b", "right", (50,)),
            ],
        ),
        (
            [
                "a/kidney_left.nii.gz",
                "a/kidney_right.nii.gz",
                "a/liver.nii.gz",
                "b/kidney_left.nii.gz",
                "b/liver.nii.gz",
            ],
            "kidney",
            [("a", "left", ()), ("a", "right", ()), ("b", "left", ())],
        ),
    ],
)
def test_other_programs_folders_are_taken_as_they_are(tmp_path, names, structure, expected):
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"not read here")
    request = gather([tmp_path], Selection(), CaseOptions(structures=structure), tmp_path / "out")
    assert (
        sorted((case.subject, case.side, case.selection.labels) for case in request.of(structure))
        == expected
    )


def test_a_stranger_never_enters_the_mean(tmp_path):
    paths = write_subjects(tmp_path, range(5))
    strangers = [write_mesh(tmp_path / f"x{seed}.vtk", nut(seed)) for seed in range(2)]
    mixed, pure = (
        sl.fit_cohort(paths + strangers, tmp_path / "mixed"),
        sl.fit_cohort(paths, tmp_path / "pure"),
    )
    assert mixed.data.ids == pure.data.ids
    assert "another structure" in mixed.results[-1].reason
    assert mixed.mean_shape.thickness == pytest.approx(pure.mean_shape.thickness, abs=0.05)


def test_a_doubt_stays_out_until_the_table_settles_it_and_exclude_changes_no_fit(tmp_path):
    shapes = [ellipsoid([20 + seed, 9, 4]).transformed(motion(seed)) for seed in range(4)]
    paths = [write_mesh(tmp_path / f"e{seed}.vtk", mesh) for seed, mesh in enumerate(shapes)]

    def fitted(labellings, reasons=("",) * 4):
        table = write_table(
            tmp_path / "t.csv", ["path", "labelling", "exclude"], *zip(paths, labellings, reasons)
        )
        return sl.fit_cohort(table, tmp_path / "study")

    assert [(result.verdict, result.included) for result in fitted([""] * 4).results] == [
        ("check", False)
    ] * 4
    accepted = fitted(["accept"] * 4)
    assert [(result.verdict, result.included) for result in accepted.results] == [
        ("good", True)
    ] * 4
    fits = snapshot(tmp_path / "study/fits")
    fewer = fitted(["accept"] * 4, ["", "0", "no", "motion"])
    assert snapshot(tmp_path / "study/fits") == fits
    assert fewer.data.ids == ["e0", "e1", "e2"]
    assert fewer.mean_shape.length == pytest.approx(2 * 21, rel=0.01)
    assert '<td class="words">motion<' in (tmp_path / "study/report.html").read_text(
        encoding="utf-8"
    )
    Decisions(fewer.folder).decide(fewer.results[0].case, "", exclude=True, labelling="accept")
    with pytest.raises(sl.InputError, match="decisions on 'e0' are not in the results yet"):
        sl.analyse(fewer, "length_mm")
    Decisions(fewer.folder).undo(fewer.results[0].case)
    before, after = (
        accepted.results[0].native,
        fitted(["swap-ends", *["accept"] * 3]).results[0].native,
    )
    assert after.crest_tips[0] == pytest.approx(before.crest_tips[12], abs=0.5)
    assert after.up_tips[6, 0] == pytest.approx(before.up_tips[6, 0], abs=0.5)


def test_a_fit_is_smooth_in_its_surface_and_in_its_cohort(tmp_path):
    mesh = subject(0)
    nudged = Mesh(mesh.vertices + 0.01 * np.sin(mesh.vertices[:, [1, 2, 0]] / 4), mesh.faces)
    first, second = (sl.fit_srep(polydata(shape)).thickness for shape in (mesh, nudged))
    assert np.abs(first - second).max() < 0.06
    paths = write_subjects(tmp_path, range(8))
    whole, less = (
        sl.fit_cohort(paths, tmp_path / "whole"),
        sl.fit_cohort(paths[1:], tmp_path / "less"),
    )
    assert np.abs(whole.data.thickness.values[1:] - less.data.thickness.values).max() < 0.08
