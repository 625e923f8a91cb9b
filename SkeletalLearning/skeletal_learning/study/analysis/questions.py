"""The three questions that can be asked of a study."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, Union

import numpy as np

from ...errors import InputError, counted, listed
from ...findings import Finding
from ...geometry.arrays import Array, Mask
from ...io.storage import PathLike
from ...options import takes
from ...stats import classification
from ...stats.features import EuclideanFeatures
from ...stats.flipping import Effects, sign_flips, tested_together
from ...stats.reliability import Agreement, agreement
from ..manifest import read_folder
from ..model import Studies, Study
from .formula import build_model
from .options import InferenceOptions, ModelOptions, TableOptions
from .results import Analysis, Classification, Classifier, Reliability
from .sample import MAPS, Sample, require_baselines, samples

StudyLike = Union[Study, Studies, PathLike]
Made = TypeVar("Made")
LEAST_IN_A_CLASS = 4  # subjects
LEAST_REPEATED = 3  # objects
LABELLINGS_AT_ONCE = 2500


@takes(ModelOptions)
def analyse(study: StudyLike, formula: str, **options: Any) -> Analysis | dict[str, Analysis]:
    """Test one term of a linear model at every point of the mean shape, and on each measure.

    Args:
        study: A study, the studies of several structures, or their folder.
        formula: Columns of the study's table, such as "group + age + sex" or "group * time".
        **options: Those below.

    Returns:
        The analysis or, for several structures, each one's by its name, with p corrected over all.

    Raises:
        InputError: The model cannot be estimated.
    """
    settings = ModelOptions.of(options)
    models = _for_each(study, settings, lambda sample: build_model(sample, formula, settings))
    subjects = np.unique(
        np.concatenate([model.sample.subject_numbers for model in models.values()])
    )
    signs = sign_flips(len(subjects), settings.permutations, settings.seed)
    signs = signs.take(np.searchsorted(subjects, np.arange(subjects[-1] + 1)), axis=1)

    def tested(name: str) -> dict[str, Effects]:
        maps = [(model.design, model.sample.field(name)) for model in models.values()]
        return dict(zip(models, tested_together(maps, signs)))

    maps = {name: tested(name) for name in MAPS}
    known = [model.sample.study.data.measures for model in models.values()]
    measures = {name: tested(name) for name in known[0] if all(name in own for own in known)}
    too_few = f"with so few subjects or permutations, no p can be below {1 / len(signs):.2g}"
    findings = (
        [Finding("model.too_few", "check", too_few)] if 1 / len(signs) > settings.alpha else []
    )
    return _as_asked(
        {
            structure: Analysis(
                maps={name: tests[structure] for name, tests in maps.items()},
                measures={name: tests[structure].at(0) for name, tests in measures.items()},
                model=model,
                options=settings,
                flips=len(signs),
                structures=len(models),
                findings=(*model.findings, *findings),
            )
            for structure, model in models.items()
        }
    )


@takes(InferenceOptions)
def classify(
    study: StudyLike, column: str, **options: Any
) -> Classification | dict[str, Classification]:
    """Tell two classes apart by shape, and by volume alone, on subjects that were held out.

    Args:
        study: A study, the studies of several structures, or their folder.
        column: One with two values.
        **options: Those below.

    Returns:
        The classification or, for several structures, each one's by its name.

    Raises:
        InputError: The column does not have two classes, or one is too small.
    """
    settings = InferenceOptions.of(options)
    return _as_asked(
        _for_each(study, settings, lambda sample: _classified(sample, column, settings))
    )


@takes(TableOptions)
def reliability(study: StudyLike, **options: Any) -> Reliability | dict[str, Reliability]:
    """The intraclass correlation of a subject's repeated scans, at every point and for each measure.

    Args:
        study: A study, the studies of several structures, or their folder.
        **options: Those below.

    Returns:
        The reliability or, for several structures, each one's by its name.

    Raises:
        InputError: Too few subjects were scanned twice.
    """
    settings = TableOptions.of(options)
    return _as_asked(_for_each(study, settings, lambda sample: _reliability(sample, settings)))


def _for_each(
    study: StudyLike, options: TableOptions, make: Callable[[Sample], Made]
) -> dict[str, Made]:
    whole = (
        study if isinstance(study, (Study, Studies)) else read_folder(Path(os.path.abspath(study)))
    )
    made = {}
    for structure, sample in samples(whole, options.table).items():
        try:
            made[structure] = make(
                sample.without([result.why_left_out for result in sample.results])
            )
        except InputError as error:
            raise (error.about(structure) if structure else error) from None
    return made


def _as_asked(answers: Mapping[str, Made]) -> Made | dict[str, Made]:
    return answers[""] if "" in answers else dict(answers)


def _classified(sample: Sample, column: str, options: InferenceOptions) -> Classification:
    sample = sample.complete_in([column])
    frame = sample.frame([column], [column], options.baseline)
    require_baselines(frame, options.baseline)
    classes = tuple(frame[column].cat.categories)
    if len(classes) != 2:
        raise InputError(
            f"to be classified, {column} must have two values, and it has {len(classes)}: {listed(classes, 6)}"
        )
    labels = frame[column].cat.codes.to_numpy() == 1
    for name, members in zip(classes, (~labels, labels)):
        count = len(np.unique(sample.subject_numbers[members]))
        if count < LEAST_IN_A_CLASS:
            raise InputError(
                f"{name!r} has {counted(count, 'subject')}, and a class needs {LEAST_IN_A_CLASS}"
            )

    data = sample.study.data
    points = sample.rows_of(data.control_points)
    features = EuclideanFeatures.of(points, data.grid.base_index).encode(points)
    shape = _classifier(features, labels, sample, options)
    volume = _classifier(sample.field("volume_mm3").values(), labels, sample, options)
    standard = (shape.scores - shape.scores.mean()) / max(shape.scores.std(), 1e-300)
    patterns = {name: standard @ sample.field(name).values() / len(standard) for name in MAPS}
    return Classification(column, classes, labels, shape, volume, patterns, sample, options)


def _classifier(
    features: Array, labels: Mask, sample: Sample, options: InferenceOptions
) -> Classifier:
    subjects = sample.subjects
    labellings = classification.relabellings(labels, subjects, options.permutations, options.seed)
    aucs: list[float] = []
    for some in np.array_split(labellings, 1 + options.permutations // LABELLINGS_AT_ONCE, axis=1)[
        ::-1
    ]:
        scores = classification.held_out_scores(features, some, subjects, options.seed)
        aucs[:0] = map(classification.auc, scores.T, some.T)
    interval = classification.auc_interval(scores[:, 0], labels, subjects, options.seed)
    return Classifier(
        aucs[0], interval, float(np.mean(np.array(aucs) >= aucs[0])), scores[:, 0].copy()
    )


def _reliability(sample: Sample, options: TableOptions) -> Reliability:
    series = sample.subjects.series
    scans = np.bincount(series)
    if np.sum(scans > 1) < LEAST_REPEATED:
        raise InputError(
            f"reliability needs a subject column, and {LEAST_REPEATED} subjects with repeated scans"
        )
    sample = sample.without(
        ["it has no second scan" if count < 2 else "" for count in scans[series]]
    )
    mirrored = np.array([result.mirrored for result in sample.results])

    def within_sides(values: Array) -> Agreement:
        """The usual difference between left and right is not one between subjects."""
        values = values.copy()
        for side in np.unique(mirrored):
            values[mirrored == side] -= values[mirrored == side].mean(0)
        return agreement(values, sample.subjects.series)

    maps = {name: within_sides(sample.field(name).values()) for name in MAPS}
    measures = {
        name: within_sides(sample.field(name).values()[:, 0]) for name in sample.study.data.measures
    }
    return Reliability(maps, measures, sample, options)
