"""Telling two classes apart by ridge regression, always scored on subjects that were held out."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..geometry.arrays import Array, Mask
from .clusters import Clusters
from .linear import ROUNDING

FOLDS = 10
REPEATS = 5
MANY_CLUSTERS = 1000  # from here one repeat is enough
PENALTIES = np.logspace(-4, 0, 9)  # of the features' whole sum of squares


def repeats_for(clusters: Clusters) -> int:
    """How many times the clusters are dealt into folds."""
    return REPEATS if len(clusters) < MANY_CLUSTERS else 1


def folds(clusters: Clusters, seed: int) -> Iterator[Mask]:
    """The rows that each fold holds out. The labels have no say."""
    random = np.random.default_rng(seed)
    for _ in range(repeats_for(clusters)):
        dealt = random.permutation(len(clusters))[clusters.ranks] % FOLDS
        yield from (dealt == fold for fold in np.unique(dealt))


def held_out_scores(
    features: Array, labels: Array, covariates: Array, clusters: Clusters, seed: int
) -> Array:
    """Each row's score from its folds, for each column of labels (rows, shuffles).

    What the covariates (rows, k) explain of the features is estimated from each training set alone,
    and removed from all rows.
    """
    features = features - features.mean(0)
    covariates = (covariates - covariates.mean(0)) / covariates.std(0)
    scores = np.zeros(labels.shape)
    for held_out in folds(clusters, seed):
        training = ~held_out
        centred = covariates[training] - covariates[training].mean(0)
        adjusted = features - covariates @ (np.linalg.pinv(centred, 1e-9) @ features[training])
        if np.sum(adjusted**2) > ROUNDING * np.sum(features**2):
            scores[held_out] += adjusted[held_out] @ _ridge(adjusted[training], labels[training])
    return scores / repeats_for(clusters)


def _ridge(features: Array, labels: Array) -> Array:
    """Weights (features, shuffles) that give these rows scores of unit variance.

    Each column of labels takes the penalty with the least generalised cross-validation error.
    """
    rows = len(features)
    features = features - features.mean(0)
    squares, axes = np.linalg.eigh(features.T @ features)
    products = axes.T @ (features.T @ labels)
    inverses = 1 / (squares + PENALTIES[:, None] * max(squares.sum(), 1e-300))
    explained = (2 * inverses - squares * inverses**2) @ products**2
    shares = labels.mean(0)
    errors = (rows * shares * (1 - shares) - explained) / (rows - 1 - inverses @ squares)[
        :, None
    ] ** 2
    weights = inverses[errors.argmin(0)].T * products
    deviations = np.sqrt(np.abs(squares @ weights**2) / rows)
    has_both = (shares > 0) & (shares < 1) & (deviations > 0)
    return axes @ (weights / np.where(has_both, deviations, np.inf))


def shuffled_labels(labels: Mask, clusters: Clusters, count: int, seed: int) -> Array:
    """`count` shuffles (rows, count) of the labels. Rows that always share a label move together.

    Those are the rows of a cluster or, where labels differ inside it, of the next level in.
    """
    random = np.random.default_rng(seed)
    levels = map(Clusters, (clusters.of_row, *clusters.nested, np.arange(len(labels))))
    units = next(level for level in levels if level.are_constant(labels[:, None]).all())
    of_units = labels[units.first_rows]
    shuffled = np.empty((count, len(units)), dtype=bool)
    for rows in Clusters(clusters.of_row[units.first_rows]).blocks():
        donors = random.permuted(np.tile(np.arange(len(rows)), (count, 1)), axis=1)
        shuffled[:, rows] = random.permuted(of_units[rows][donors], axis=2)
    return shuffled[:, units.ranks].T
