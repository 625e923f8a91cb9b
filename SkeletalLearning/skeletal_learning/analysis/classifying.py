"""Telling a sample's two classes apart."""

from __future__ import annotations

from itertools import chain, compress

import numpy as np

from ..errors import InputError, listed
from ..geometry.arrays import Array, Mask
from ..io.spool import Stack
from ..stats.classification import held_out_scores, shuffled_labels
from ..stats.clusters import Clusters
from ..stats.components import in_fewest_columns
from ..stats.linear import LEVEL
from ..stats.roc import TRAINING_INFLATION, AucError, auc
from .covariates import covariates
from .expressions import Expression
from .formula import Term, terms_of
from .matrix import ModelMatrix
from .options import ClassifierOptions
from .results import Classification, Classifier
from .sample import Sample

LEAST_IN_A_CLASS = 4  # subjects, or families
SHUFFLES_AT_ONCE = 2500


def classified(sample: Sample, column: str, options: ClassifierOptions) -> Classification:
    """Tell the column's two classes apart, by shape and by volume alone."""
    adjusted_for = terms_of(options.adjust) if options.adjust else []
    sample = sample.complete_in([column, *(name for term in adjusted_for for name in term.columns)])
    levels = list(covariates(sample, [column], [column], ())[column].cat.categories)
    if len(levels) != 2:
        raise InputError(f"to be classified, {column} must have two values: {listed(levels, 6)}")
    classes_term = Term((Expression.column(column).inside("C"),))
    matrix = ModelMatrix(sample, [*adjusted_for, classes_term], options.baseline, classes_term)
    classes = matrix.factors[classes_term][0].levels
    labels = matrix.columns([classes_term])[:, 1] == 1
    _require_enough(sample, classes, labels)
    nuisance = matrix.columns([*adjusted_for, *matrix.added])

    data = sample.study.data
    shapes = Stack(compress(data.shapes, np.isin(data.ids, sample.ids)))
    encode = data.representation.features(shapes.blocks).encode
    features = in_fewest_columns(Stack(chain.from_iterable(map(encode, shapes.blocks))).blocks)
    volumes = sample.field(data.size_measure).values()
    shape, volume = (
        _classifier(values, labels, nuisance[:, 1:], sample.clusters, options)
        for values in (features, volumes)
    )
    scores = shape.scores - nuisance @ np.linalg.lstsq(nuisance, shape.scores, rcond=None)[0]
    standard = scores / max(scores.std(), 1e-300)
    return Classification(
        column=column,
        classes=(classes[0], classes[1]),
        labels=labels,
        shape=shape,
        volume=volume,
        patterns={
            name: standard @ sample.field(name).values() / len(standard) for name in data.maps
        },
        adjusted_for=list(map(str, [*adjusted_for, *matrix.added])),
        sample=sample,
        options=options,
        findings=(*sample.findings, *matrix.findings()),
    )


def _require_enough(sample: Sample, classes: tuple[str, ...], labels: Mask) -> None:
    for name, members in zip(classes, (~labels, labels)):
        count = len(np.unique(sample.cluster_numbers[members]))
        if count < LEAST_IN_A_CLASS:
            size = f"{count} {sample.cluster_names[count > 1]}"
            raise InputError(
                f"{name!r} has {size}, and a class needs {LEAST_IN_A_CLASS}{sample.cluster_hint}"
            )


def _classifier(
    features: Array, labels: Mask, nuisance: Array, clusters: Clusters, options: ClassifierOptions
) -> Classifier:
    """Its p and its interval each yield to the other where that is the more doubtful."""

    def scores_for(shuffles: Array) -> Array:
        return held_out_scores(features, shuffles, nuisance, clusters, options.seed).T

    scores = scores_for(labels[:, None])[0]
    observed = auc(scores, labels)
    shuffled = shuffled_labels(labels, clusters, options.permutations, options.seed)
    as_good = 1
    for some in np.array_split(shuffled, 1 + options.permutations // SHUFFLES_AT_ONCE, axis=1):
        as_good += sum(value >= observed for value in map(auc, scores_for(some), some.T))
    is_trained = features.shape[1] > 1  # of one feature, only the sign is learnt
    error = AucError.of(labels, clusters, TRAINING_INFLATION if is_trained else 1)
    p = max(as_good / (1 + options.permutations), error.p(observed))
    low, high = error.interval(observed)
    is_significant = p <= LEVEL
    return Classifier(observed, (low if is_significant else min(low, 0.5), high), p, scores)
