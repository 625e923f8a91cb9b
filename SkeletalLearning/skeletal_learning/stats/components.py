"""Principal components."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, Scalars
from .blocks import Cases, blocks_of, mean_row

LARGEST_MATRIX = 2500  # rows, of any square matrix that is made
SPARE_AXES = 60  # are iterated beside those that are wanted,
ITERATIONS = 8  # so many times


@dataclass(frozen=True, eq=False)
class Components:
    """The leading ones, largest first.

    Attributes:
        mean: Of the features.
        axes: Unit vectors, (components, features).
        scores: Each case's place along each, (cases, components).
        explained: Each one's share of the whole variance.
    """

    mean: Scalars
    axes: Array
    scores: Array
    explained: Scalars

    @property
    def deviations(self) -> Scalars:
        """The scores' standard deviations."""
        return self.scores.std(0, ddof=1)


def principal_components(features: Cases, most: int) -> Components:
    """Those of (cases, features). Each is signed so that its largest entry is positive."""
    blocks = blocks_of(features)
    cases = sum(map(len, blocks))
    mean = mean_row(blocks)
    count = min(most, cases - 1)
    if len(mean) < min(cases, LARGEST_MATRIX):
        axes = _from_scatter(blocks, mean)[:count].copy()
    elif cases <= LARGEST_MATRIX:
        axes = _from_cases(blocks, mean, count)
    else:
        axes = _by_iteration(blocks, mean, count)
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    scores = np.concatenate([(block - mean) @ axes.T for block in blocks])
    squares = sum(np.square(block - mean).sum() for block in blocks)
    return Components(mean, axes, scores, np.square(scores).sum(0) / max(squares, 1e-300))


def in_fewest_columns(features: Cases) -> Array:
    """Rows that are as far apart as these are, in no more columns than there are rows."""
    blocks = blocks_of(features)
    mean = mean_row(blocks)
    if len(mean) <= sum(map(len, blocks)):
        return np.concatenate(list(blocks))
    squares, vectors = np.linalg.eigh(_products(blocks, mean))
    return vectors * np.sqrt(np.maximum(squares, 0))


def _products(blocks: Iterable[Array], mean: Scalars) -> Array:
    """Each case's dot product with each other, about the mean."""
    rows = ((block - mean) for block in blocks)
    return np.block([[row @ (block - mean).T for block in blocks] for row in rows])


def _combined(blocks: Iterable[Array], mean: Scalars, weights: Array) -> Array:
    """Orthonormal axes (k, features) from sums of the cases with these weights (cases, k)."""
    parts = np.split(weights, np.cumsum(list(map(len, blocks)))[:-1])
    sums = sum((block - mean).T @ part for block, part in zip(blocks, parts))
    return np.linalg.qr(sums)[0].T


def _from_cases(blocks: Iterable[Array], mean: Scalars, count: int) -> Array:
    """The leading axes, from a matrix of cases by cases."""
    return _combined(blocks, mean, np.linalg.eigh(_products(blocks, mean))[1][:, ::-1][:, :count])


def _by_iteration(blocks: Iterable[Array], mean: Scalars, count: int) -> Array:
    """The same by subspace iteration, for many cases with many features."""
    axes = np.random.default_rng(0).standard_normal((count + SPARE_AXES, len(mean)))
    for _ in range(ITERATIONS):
        axes = _combined(
            blocks, mean, np.concatenate([(block - mean) @ axes.T for block in blocks])
        )
    scores = np.concatenate([(block - mean) @ axes.T for block in blocks])
    return np.linalg.svd(scores, full_matrices=False)[2][:count] @ axes


def _from_scatter(blocks: Iterable[Array], mean: Scalars) -> Array:
    """Every axis, from a running sum whose size does not depend on the number of cases."""
    scatter = np.zeros((len(mean), len(mean)))
    for block in blocks:
        centred = block - mean
        scatter += centred.T @ centred
    return np.linalg.eigh(scatter)[1].T[::-1]
