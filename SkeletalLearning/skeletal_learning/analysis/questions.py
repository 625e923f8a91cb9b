"""The three questions that can be asked of a study."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from ..carrying.folder import carried_measures
from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Array, Scalars
from ..options import takes
from ..stats.fields import Field
from ..stats.inference import Effects, TermMap, global_p, tested_maps
from ..stats.reliability import Agreement, agreement
from ..study.finished.model import Studies, Study
from ..study.folder.manifest import StudyLike, opened
from .classifying import classified
from .model import Model, build_model
from .options import ClassifierOptions, ModelOptions, SampleOptions
from .pairs import paired
from .results import Analysis, Classification, Reliability
from .sample import Sample, samples
from .subsets import chosen

Made = TypeVar("Made")
NULL_MAPS = 400  # are the noise from which a map's power is found
LEAST_REPEATED = 3  # subjects, or families


@takes(ModelOptions)
def analyse(study: StudyLike, formula: str, **options: Any) -> Analysis | dict[str, Analysis]:
    """Test one term of a linear model at every point of the mean shape, and on each measure.

    Args:
        study: A study, the studies of several structures, or their folder.
        formula: Columns of the study's table, such as "group + age + sex" or "group * time".
            With `asymmetry`, "1" tests whether left and right differ on average.
        **options: Those below.

    Returns:
        The analysis or, for several structures, each one's by its name, with p corrected over all.

    Raises:
        InputError: The model cannot be estimated.
    """
    settings = ModelOptions.of(options)
    whole = opened(study)
    models = _for_each(whole, settings, lambda sample: build_model(sample, formula, settings))
    carried = carried_measures(settings.carried, whole) if settings.carried else {}
    drawn = min((model.sample.study.data.maps for model in models), key=len)
    measures = [
        name
        for name in models[0].sample.measures
        if all(name in each.sample.measures for each in models)
    ]
    families = [_families(model.sample, carried) for model in models]
    maps = {name: [_on_surface(model, name, settings) for model in models] for name in drawn}
    for name in measures:
        maps[name] = [_of_columns(model, [model.sample.measures[name]]) for model in models]
    for name in families[0]:
        maps[name] = [
            _of_columns(model, own[name].values()) for model, own in zip(models, families)
        ]
    tests, resampling = tested_maps(maps, settings.permutations, settings.seed)
    of_shapes = global_p([[tests[name][place] for name in drawn] for place in range(len(models))])
    too_few = f"with so few subjects or permutations, no p can be below {resampling.least_p:.2g}"
    findings = [Finding("model.too_few", "check", too_few)] * (resampling.least_p > settings.alpha)
    analyses = [
        Analysis(
            maps={name: tests[name][place] for name in drawn},
            measures={name: tests[name][place].at(0) for name in measures},
            profiles=_split(tests["profiles"][place], families[place]["profiles"]),
            carried=_split(tests["carried"][place], families[place]["carried"]) if carried else {},
            carried_means={name: own.mean() for name, own in model.sample.named(carried).items()},
            global_p=of_shapes[place],
            model=model,
            options=settings,
            resampling=resampling,
            structures=len(models),
            findings=(*model.findings, *findings),
        )
        for place, model in enumerate(models)
    ]
    return _as_asked(whole, analyses)


def _families(sample: Sample, carried: Mapping[str, Scalars]) -> dict[str, dict[str, Array]]:
    """The sets of quantities whose p-values are corrected together."""
    families = {"profiles": sample.study.data.profiles.values, "carried": carried}
    return {name: sample.named(members) for name, members in families.items() if members}


def _on_surface(model: Model, name: str, options: ModelOptions) -> TermMap:
    extent = model.sample.study.data.extent(name)
    is_enhanced = options.correction == "tfce"
    null_maps = NULL_MAPS if options.power else 0
    field = model.sample.map(name)
    return TermMap(model.design, field, model.weights, extent, is_enhanced, null_maps)


def _of_columns(model: Model, columns: Iterable[Array]) -> TermMap:
    return TermMap(model.design, Field(np.column_stack(list(columns))), model.weights)


def _split(effects: Effects, members: Mapping[str, Array]) -> dict[str, Effects]:
    """Each member's part of a family's test."""
    parts = {}
    start = 0
    for name, values in members.items():
        end = start + values[0].size
        parts[name] = effects.at(slice(start, end) if values.ndim > 1 else start)
        start = end
    return parts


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


@takes(SampleOptions)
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
    settings = SampleOptions.of(options)
    whole = opened(study)
    answers = _for_each(whole, settings, lambda sample: _reliability(sample, settings))
    return _as_asked(whole, answers)


def _for_each(
    whole: Study | Studies, options: SampleOptions, make: Callable[[Sample], Made]
) -> list[Made]:
    made = []
    for sample in samples(whole, options):
        try:
            rows = paired(sample) if options.asymmetry else sample
            made.append(make(chosen(rows, options.where, "where").included))
        except InputError as error:
            is_one_of_several = isinstance(whole, Studies)
            raise (error.about(sample.study.structure) if is_one_of_several else error) from None
    return made


def _as_asked(whole: Study | Studies, answers: Sequence[Made]) -> Made | dict[str, Made]:
    return dict(zip(whole, answers)) if isinstance(whole, Studies) else answers[0]


def _reliability(sample: Sample, options: SampleOptions) -> Reliability:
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

    maps = {name: within_sides(sample.map(name).values()) for name in sample.study.data.maps}
    measures = {name: within_sides(values) for name, values in sample.measures.items()}
    return Reliability(maps, measures, sample, options)
