"""Telling two classes apart by ridge regression, always scored on subjects that were held out."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..geometry.arrays import Array, Mask, Scalars
from .linear import CONFIDENCE
from .subjects import Subjects

FOLDS = 10
REPEATS = 5
MANY_SUBJECTS = 1000  # from here one repeat is enough
PENALTIES = np.logspace(-4, 0, 9)  # of the features' whole sum of squares
RESAMPLINGS = 2000


def repeats_for(subjects: Subjects) -> int:
    """How many times the subjects are dealt into folds."""
    return REPEATS if len(subjects.numbers) < MANY_SUBJECTS else 1


def folds(subjects: Subjects, seed: int) -> Iterator[Mask]:
    """The rows that each fold holds out. The labels have no say."""
    random = np.random.default_rng(seed)
    for _ in range(repeats_for(subjects)):
        dealt = random.permutation(len(subjects.numbers))[subjects.ranks] % FOLDS
        yield from (dealt == fold for fold in np.unique(dealt))


def held_out_scores(features: Array, labels: Array, subjects: Subjects, seed: int) -> Array:
    """Each row's score from its folds, for each column of labels (rows, labellings)."""
    features = features - features.mean(0)
    if features.shape[1] > len(features):
        features = np.linalg.qr(features.T)[1].T  # the same distances in fewer columns
    scores = np.zeros(labels.shape)
    for held_out in folds(subjects, seed):
        weights = _ridge(features[~held_out], labels[~held_out])
        scores[held_out] += features[held_out] @ weights
    return scores / repeats_for(subjects)


def _ridge(features: Array, labels: Array) -> Array:
    """Weights (features, labellings) that give these rows scores of unit variance.

    Each labelling takes the penalty with the least generalised cross-validation error.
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


def relabellings(labels: Mask, subjects: Subjects, count: int, seed: int) -> Array:
    """The labels, and then `count` shuffles of them (rows, 1 + count) that keep subjects whole."""
    random = np.random.default_rng(seed)
    by_subject = np.empty(len(subjects.numbers), dtype=bool)
    by_subject[subjects.ranks] = labels
    if np.array_equal(by_subject[subjects.ranks], labels):
        shuffled = random.permuted(np.tile(by_subject, (count, 1)), axis=1)[:, subjects.ranks]
    else:
        shuffled = np.empty((count, len(labels)), dtype=bool)
        for rows in subjects.blocks():
            donors = random.permuted(np.tile(np.arange(len(rows)), (count, 1)), axis=1)
            shuffled[:, rows] = random.permuted(labels[rows][donors], axis=2)
    return np.column_stack([labels, shuffled.T])


def auc(scores: Scalars, labels: Mask, weights: Scalars | float = 1) -> float:
    """The chance that a positive row outscores a negative one. A tie counts as half."""
    positives, negatives = _counts(scores, labels, weights)
    wins = positives @ (negatives.cumsum() - negatives / 2)
    pairs = positives.sum() * negatives.sum()
    return float(wins / pairs) if pairs else np.nan


def roc_curve(scores: Scalars, labels: Mask) -> tuple[Scalars, Scalars]:
    """The false and the true positive rates, as the threshold falls."""
    positives, negatives = (
        np.append(0, counts[::-1].cumsum()) for counts in _counts(scores, labels, 1)
    )
    return negatives / negatives[-1], positives / positives[-1]


def auc_interval(
    scores: Scalars, labels: Mask, subjects: Subjects, seed: int
) -> tuple[float, float]:
    """The percentile interval from resampling whole subjects."""
    random = np.random.default_rng(seed)
    count = len(subjects.numbers)
    draws = (
        np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLINGS)
    )
    aucs = [auc(scores, labels, draw[subjects.ranks]) for draw in draws]
    low, high = np.nanquantile(aucs, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _counts(scores: Scalars, labels: Mask, weights: Scalars | float) -> tuple[Scalars, Scalars]:
    """The positive and the negative rows at each distinct score, from the lowest."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return np.bincount(ranks, weights * labels), np.bincount(ranks, weights * ~labels)
