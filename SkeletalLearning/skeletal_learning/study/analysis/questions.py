"""The three questions that can be asked of a study."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, Union

import numpy as np

from ...errors import InputError
from ...findings import Finding
from ...geometry.arrays import Array
from ...io.storage import PathLike
from ...options import takes
from ...stats.flipping import Effects, sign_flips, tested_together
from ...stats.reliability import Agreement, agreement
from ..manifest import read_folder
from ..model import Studies, Study
from .classifying import classified
from .formula import build_model
from .options import InferenceOptions, ModelOptions, TableOptions
from .results import Analysis, Classification, Reliability
from .sample import MAPS, Sample, samples

StudyLike = Union[Study, Studies, PathLike]
Made = TypeVar("Made")
LEAST_REPEATED = 3  # objects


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
    signs = _signs([model.sample for model in models.values()], settings)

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


def _signs(used: list[Sample], options: ModelOptions) -> Array:
    """The flips, with a column for each subject's number. All structures share them."""
    subjects = np.unique(np.concatenate([sample.subject_numbers for sample in used]))
    signs = sign_flips(len(subjects), options.permutations, options.seed)
    if len(subjects) > subjects[-1]:
        return signs
    return signs.take(np.searchsorted(subjects, np.arange(subjects[-1] + 1)), axis=1)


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
        _for_each(study, settings, lambda sample: classified(sample, column, settings))
    )


@takes(TableOptions)
def reliability(study: StudyLike, **options: Any) -> Reliability | dict[str, Reliability]:
    """The intraclass correlation of a subject's repeated scans, for each map and measure.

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
    if not isinstance(study, (Study, Studies)):
        study = read_folder(Path(study).absolute())
    made = {}
    for structure, sample in samples(study, options.table).items():
        try:
            made[structure] = make(sample.included)
        except InputError as error:
            raise (error.about(structure) if structure else error) from None
    return made


def _as_asked(answers: Mapping[str, Made]) -> Made | dict[str, Made]:
    return answers[""] if "" in answers else dict(answers)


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
