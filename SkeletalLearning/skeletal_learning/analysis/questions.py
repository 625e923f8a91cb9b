"""The three questions that can be asked of a study."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Array
from ..options import takes
from ..roster.options import TableOptions
from ..stats.inference import TermMap, tested_maps
from ..stats.reliability import Agreement, agreement
from ..study.finished.model import Studies, Study
from ..study.folder.manifest import StudyLike, opened
from .classifying import classified
from .model import build_model
from .options import ClassifierOptions, ModelOptions
from .results import Analysis, Classification, Reliability
from .sample import Sample, samples

Made = TypeVar("Made")
LEAST_REPEATED = 3  # subjects, or families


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
    whole = opened(study)
    models = _for_each(whole, settings, lambda sample: build_model(sample, formula, settings))
    available = [model.sample.study.data.measures for model in models]
    measures = [name for name in available[0] if all(name in shared for shared in available)]
    drawn = min((model.sample.study.data.maps for model in models), key=len)
    maps = {
        name: [TermMap(model.design, model.sample.field(name), model.weights) for model in models]
        for name in (*drawn, *measures)
    }
    tests, resampling = tested_maps(maps, settings.permutations, settings.seed)
    too_few = f"with so few subjects or permutations, no p can be below {resampling.least_p:.2g}"
    findings = [Finding("model.too_few", "check", too_few)] * (resampling.least_p > settings.alpha)
    analyses = [
        Analysis(
            maps={name: tests[name][place] for name in drawn},
            measures={name: tests[name][place].at(0) for name in measures},
            model=model,
            options=settings,
            resampling=resampling,
            structures=len(models),
            findings=(*model.findings, *findings),
        )
        for place, model in enumerate(models)
    ]
    return _as_asked(whole, analyses)


@takes(ClassifierOptions)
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
    settings = ClassifierOptions.of(options)
    whole = opened(study)
    answers = _for_each(whole, settings, lambda sample: classified(sample, column, settings))
    return _as_asked(whole, answers)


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
    whole = opened(study)
    answers = _for_each(whole, settings, lambda sample: _reliability(sample, settings))
    return _as_asked(whole, answers)


def _for_each(
    whole: Study | Studies, options: TableOptions, make: Callable[[Sample], Made]
) -> list[Made]:
    made = []
    for sample in samples(whole, options):
        try:
            made.append(make(sample.included))
        except InputError as error:
            is_one_of_several = isinstance(whole, Studies)
            raise (error.about(sample.study.structure) if is_one_of_several else error) from None
    return made


def _as_asked(whole: Study | Studies, answers: Sequence[Made]) -> Made | dict[str, Made]:
    return dict(zip(whole, answers)) if isinstance(whole, Studies) else answers[0]


def _reliability(sample: Sample, options: TableOptions) -> Reliability:
    series = sample.series.of_row
    scans = np.bincount(series)
    if len(np.unique(sample.cluster_numbers[scans[series] > 1])) < LEAST_REPEATED:
        raise InputError(
            f"reliability needs a subject column, and {LEAST_REPEATED} subjects with repeated scans"
            f"{sample.cluster_hint}"
        )
    sample = sample.without(
        ["it has no second scan" if count < 2 else "" for count in scans[series]]
    )

    def within_sides(values: Array) -> Agreement:
        """The usual difference between left and right is not one between subjects."""
        values = values - sample.sides.means(values)
        return agreement(values, sample.series.of_row, len(sample.clusters))

    maps = {name: within_sides(sample.field(name).values()) for name in sample.study.data.maps}
    measures = {
        name: within_sides(sample.field(name).values()[:, 0]) for name in sample.study.data.measures
    }
    return Reliability(maps, measures, sample, options)
