"""Telling a sample's two classes apart."""

from __future__ import annotations

import numpy as np

from ...errors import InputError, counted, listed
from ...geometry.arrays import Array, Mask
from ...stats.classification import auc, auc_interval, held_out_scores, relabellings
from ...stats.features import EuclideanFeatures
from ...stats.subjects import Subjects
from .covariates import covariates
from .options import InferenceOptions
from .results import Classification, Classifier
from .sample import MAPS, Sample

LEAST_IN_A_CLASS = 4  # subjects
LABELLINGS_AT_ONCE = 2500


def classified(sample: Sample, column: str, options: InferenceOptions) -> Classification:
    """By shape and by volume alone."""
    sample = sample.complete_in([column])
    values = covariates(sample, [column], [column], options.baseline)[column].cat
    classes = tuple(values.categories)
    if len(classes) != 2:
        raise InputError(f"to be classified, {column} must have two values: {listed(classes, 6)}")
    labels = values.codes.to_numpy() == 1
    for name, members in zip(classes, (~labels, labels)):
        count = len(np.unique(sample.subject_numbers[members]))
        if count < LEAST_IN_A_CLASS:
            size = counted(count, "subject")
            raise InputError(f"{name!r} has {size}, and a class needs {LEAST_IN_A_CLASS}")

    data = sample.study.data
    points = sample.rows_of(data.control_points)
    features = EuclideanFeatures.of(points, data.grid.base_index).encode(points)
    shape = _classifier(features, labels, sample.subjects, options)
    volume = _classifier(sample.field("volume_mm3").values(), labels, sample.subjects, options)
    standard = (shape.scores - shape.scores.mean()) / max(shape.scores.std(), 1e-300)
    patterns = {name: standard @ sample.field(name).values() / len(standard) for name in MAPS}
    return Classification(column, classes, labels, shape, volume, patterns, sample, options)


def _classifier(
    features: Array, labels: Mask, subjects: Subjects, options: InferenceOptions
) -> Classifier:
    scores = held_out_scores(features, labels[:, None], subjects, options.seed)[:, 0]
    observed = auc(scores, labels)
    shuffled = relabellings(labels, subjects, options.permutations, options.seed)[:, 1:]
    as_good = 1
    for some in np.array_split(shuffled, 1 + options.permutations // LABELLINGS_AT_ONCE, axis=1):
        by_chance = map(auc, held_out_scores(features, some, subjects, options.seed).T, some.T)
        as_good += sum(value >= observed for value in by_chance)
    interval = auc_interval(scores, labels, subjects, options.seed)
    return Classifier(observed, interval, as_good / (1 + options.permutations), scores)
