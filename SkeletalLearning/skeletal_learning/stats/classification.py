"""Telling two classes apart by ridge regression, always scored on subjects that were held out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Indices, Mask, Scalars
from .clusters import Clusters
from .linear import ROUNDING

FOLDS = 10
REPEATS = 5
MANY_CLUSTERS = 1000  # from here one repeat is enough
PENALTIES = np.logspace(-4, 0, 9)  # of the features' whole sum of squares
NEWTON_STEPS = 30

Fold = tuple[Mask, Mask]  # the rows that are trained on, and those that are held out


def repeats_for(clusters: Clusters) -> int:
    """How many times the clusters are dealt into folds."""
    return REPEATS if len(clusters) < MANY_CLUSTERS else 1


def dealt_folds(clusters: Clusters, seed: int) -> Iterator[Fold]:
    """Folds that keep each cluster whole. The labels have no say."""
    random = np.random.default_rng(seed)
    for _ in range(repeats_for(clusters)):
        dealt = random.permutation(len(clusters))[clusters.ranks] % FOLDS
        yield from ((dealt != fold, dealt == fold) for fold in np.unique(dealt))


def site_folds(clusters: Clusters, sites: Indices) -> Iterator[Fold]:
    """A fold for each site. A cluster that has a row there is not trained on."""
    for site in np.unique(sites):
        yield ~np.isin(clusters.of_row, clusters.of_row[sites == site]), sites == site


def held_out_scores(
    features: Array, labels: Array, covariates: Array, folds: Sequence[Fold]
) -> Array:
    """Each row's mean score from its folds, for each column of labels (rows, shuffles).

    What the covariates (rows, k) explain of the features is estimated from each training set alone,
    and removed from all rows.
    """
    features = features - features.mean(0)
    covariates = (covariates - covariates.mean(0)) / covariates.std(0)
    scores = np.zeros(labels.shape)
    for training, held_out in folds:
        adjusted = features - covariates @ _explained(covariates[training], features[training])
        if np.sum(adjusted**2) > ROUNDING * np.sum(features**2):
            scores[held_out] += adjusted[held_out] @ _ridge(adjusted[training], labels[training])
    return scores / np.sum([held_out for _, held_out in folds], axis=0)[:, None]


def trained(features: Array, labels: Mask, covariates: Array) -> tuple[Scalars, Scalars]:
    """From all the rows: the weights of the features and of the covariates in such a score."""
    slopes = _explained(covariates, features)
    weights = _ridge(features - covariates @ slopes, labels[:, None])[:, 0]
    return weights, -slopes @ weights


def _explained(covariates: Array, features: Array) -> Array:
    """The features' slopes (k, features) on the covariates."""
    return np.linalg.pinv(covariates - covariates.mean(0), 1e-9) @ features


def calibrated(scores: Scalars, labels: Mask) -> tuple[float, float]:
    """Platt's slope and intercept, from held-out scores to the log odds of the second class.

    His softened labels keep the odds finite where the classes do not overlap. The slope is never
    negative: holding cases out can make it seem so, where the scores say nothing.
    """
    positives, negatives = labels.sum(), (~labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    columns = np.column_stack([scores, np.ones(len(scores))])
    line = np.zeros(2)
    for _ in range(NEWTON_STEPS):
        chances = special.expit(columns @ line)
        curvature = columns.T * chances * (1 - chances) @ columns
        line += np.linalg.pinv(curvature) @ columns.T @ (targets - chances)
    if line[0] <= 0:
        return 0.0, float(special.logit(targets.mean()))
    return float(line[0]), float(line[1])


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


def shuffled_labels(
    labels: Mask, clusters: Clusters, count: int, seed: int, sites: Indices | None = None
) -> Array:
    """`count` shuffles (rows, count) of the labels. Rows that always share a label move together.

    Those are the rows of a cluster or, where labels differ inside it, of the next level in.
    With `sites`, clusters trade labels only with those that start at the same one.
    """
    random = np.random.default_rng(seed)
    levels = map(Clusters, (clusters.of_row, *clusters.nested, np.arange(len(labels))))
    units = next(level for level in levels if level.are_constant(labels[:, None]).all())
    of_units = labels[units.first_rows]
    shuffled = np.empty((count, len(units)), dtype=bool)
    site_of = (np.zeros(len(labels)) if sites is None else sites)[units.first_rows]
    for block in Clusters(clusters.of_row[units.first_rows]).blocks():
        for site in np.unique(site_of[block[:, 0]]):
            rows = block[site_of[block[:, 0]] == site]
            donors = random.permuted(np.tile(np.arange(len(rows)), (count, 1)), axis=1)
            shuffled[:, rows] = random.permuted(of_units[rows][donors], axis=2)
    return shuffled[:, units.ranks].T
