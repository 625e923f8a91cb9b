"""Files that released versions wrote must always open, whole. They are never regenerated."""

from pathlib import Path

import numpy as np
import pytest

import skeletal_learning as sl
from people import shape_of
from shapes import gap, motion, polydata, sample, write_mesh
from skeletal_learning.analysis.sample import samples
from skeletal_learning.roster.decisions import Decisions
from skeletal_learning.roster.options import TableOptions

STORED = Path(__file__).resolve().parent.parent / "stored" / "version-1"
SECOND = STORED.with_name("version-2")
THIRD = STORED.with_name("version-3")
FOURTH = STORED.with_name("version-4")
FIFTH = STORED.with_name("version-5")


def test_an_srep():
    srep = sl.load(STORED / "sample.srep.json")
    assert (srep.grid.lines, srep.quality.verdict) == (8, "good")
    assert srep.volume == pytest.approx(srep.quality.surface_volume_mm3, rel=0.03)


def test_skeletal_points(shape):
    assert sl.load(STORED / "sample.points.vtk").boundary.volume == pytest.approx(
        shape.volume, rel=0.06
    )


def test_an_rbf_model(shape):
    model = sl.load(STORED / "sample.rbf.npz")
    assert abs(model.value(shape.vertices)).mean() == pytest.approx(model.error.mean, rel=0.5)
    assert model.classify([[0, 0, 0], [0, 0, 200]]).tolist() == [1, -1]


def test_a_study():
    study = sl.load(STORED / "study")
    assert [(each.case.id, each.case.covariates, each.verdict) for each in study.results] == [
        ("a", {"age": "61"}, "good"),
        ("b", {"age": "67"}, "good"),
    ]
    assert study.results[0].aligned.volume == pytest.approx(study.mean_shape.volume, rel=0.1)


def test_weights(shape):
    srep = sl.fit_srep(polydata(shape), model=STORED / "srep.npz", refine=False)
    assert srep.quality.mean_distance_mm < 0.1


def test_a_first_study_is_extended_without_moving_its_cases(tmp_path):
    old = sl.load(STORED / "study")
    mesh = old.results[0].native.boundary.transformed(motion(3))
    options = {"lines": old.representation.grid.lines, "steps": old.representation.grid.steps}
    new = sl.fit_cohort(
        write_mesh(tmp_path / "c.vtk", mesh), tmp_path / "new", reference=old.folder, **options
    )
    assert new.data.ids == ["a", "b", "c"]
    assert new.data.control_points[:2] == pytest.approx(old.data.control_points)
    assert gap(new.data.control_points[2], old.data.control_points[0]) < 2
    assert f"release 0.1.0 for 2 cases and {sl.__version__} for 1 case" in new.findings[0].message


def test_a_thickness_map():
    regions = sl.load(STORED / "ball.thickness.vtk").regional_measures()
    assert {name: figures["mean_mm"] for name, figures in regions.items()} == pytest.approx(
        {"1": 12, "2": 12}, rel=0.12
    )


def test_second_weights(shape):
    srep = sl.fit_srep(polydata(shape), model=SECOND / "srep.npz", refine=False)
    assert srep.quality.mean_distance_mm < 0.1


def test_a_second_study_with_its_structures_visits_and_decisions():
    study = sl.load(SECOND / "studies")["slab"]
    cases = [(result.case.subject, result.case.time, result.included) for result in study.results]
    assert cases == [("a", 0, True), ("a", 1, True), ("b", 0, False)]
    assert study.results[1].fit.shares_a_sheet
    assert study.anatomy.name([0, 0, 1]) == "superior"
    assert Decisions(study.folder).of(study.results[0].case).labelling == "accept"


def test_a_third_study_whose_mean_has_left_its_target():
    study = sl.load(THIRD / "study")
    assert study.data.ids == ["a", "b", "c"]
    assert study.data.control_points.mean(0) == pytest.approx(study.mean)
    assert study.data.control_points[:2].mean(0) == pytest.approx(study.target, abs=1e-5)
    assert gap(study.mean, study.target) > 0.01
    result = study.results[2]
    assert result.fit.profiles[:, 2] == pytest.approx(result.native.profiles()["width_mm"])


def test_a_fourth_study_whose_right_sides_were_mirrored_already():
    study = sl.load(FOURTH / "study")
    assert [(result.case.side, result.mirrored) for result in study.results] == [
        ("left", False),
        ("right", False),
    ] * 3
    assert study.template.sides_are_alike
    first = study.results[0]
    assert (first.release, Decisions(study.folder).of(first.case).content) == (
        "0.2.2",
        first.content,
    )
    assert [study.anatomy.name(axis) for axis in ([1, 0, 0], [0, 0, 1])] == ["left", "superior"]


def test_a_fifth_study_of_surfaces():
    study = sl.load(FIFTH / "study")
    assert (study.settings.representation, study.data.ids) == ("surface", ["a", "b"])
    for result, tube in zip(study.results, (4, 4.4)):
        assert result.aligned.boundary.volume == pytest.approx(
            2 * np.pi**2 * 12 * tube**2, rel=0.05
        )
        assert result.native.thickness == pytest.approx(2 * tube, rel=0.03)
        assert result.native.skeleton.radii == pytest.approx(tube, rel=0.03)


def test_norms(tmp_path):
    """Of `people`'s left sides, for age and sex. Its patients have a dent."""
    path = write_mesh(tmp_path / "new.vtk", shape_of(101, "left", is_patient=True))
    case = sl.assess(path, STORED / "people.norms.npz", person="age=60,sex=f,side=left").cases[
        "new"
    ]
    assert (case.map_p, case.probability > 0.8) == (1 / 25, True)
    volume = case.centiles["volume_mm3"]
    assert volume.expected == pytest.approx(sample().volume, rel=0.03)


def test_a_second_study_is_analysed_with_its_visits_aligned_as_one():
    study = sl.load(SECOND / "studies")["slab"]
    first, second = samples(study, TableOptions())[0].study.data.control_points[
        :, : study.representation.grid.sheet_size
    ]
    assert second == pytest.approx(first, abs=1e-6)
