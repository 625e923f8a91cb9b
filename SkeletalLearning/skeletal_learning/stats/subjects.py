"""Rows that belong to the same subject, and so are not independent."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, Indices

MOST_CORRELATION = 0.995


@dataclass(frozen=True, eq=False)
class Subjects:
    """Each row's subject, and its series: the rows that show one object of that subject."""

    of_row: Indices
    series: Indices

    @cached_property
    def numbers(self) -> Indices:
        """The distinct subjects, in order."""
        return np.unique(self.of_row)

    @property
    def repeat(self) -> bool:
        """Whether any has several rows."""
        return len(self.numbers) < len(self.of_row)

    @cached_property
    def ranks(self) -> Indices:
        """Each row's place in `numbers`."""
        return np.searchsorted(self.numbers, self.of_row)

    def sums(self, weights: Array, values: Array) -> Array:
        """Sums (k, subjects, points) of weights (rows, k) times values (rows, points)."""
        places = self.ranks, np.arange(len(self.ranks))
        return np.stack([sparse.csr_matrix((column, places)) @ values for column in weights.T])

    def blocks(self) -> Iterator[Array]:
        """The rows (subjects, size) of all the subjects of each size."""
        order = np.argsort(self.ranks, kind="stable")
        sizes = np.bincount(self.ranks)[self.ranks[order]]
        return (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))

    def inverse_root(self, block_of: Callable[[Array], Array]) -> sparse.csr_matrix:
        """The pseudo-inverse square root of a matrix with a symmetric block for each subject."""
        root = sparse.csr_matrix((len(self.ranks),) * 2)
        for rows in self.blocks():
            values, vectors = np.linalg.eigh(block_of(rows))
            scales = np.where(values > 1e-9, values, np.inf) ** -0.5
            blocks = (vectors * scales[:, None]) @ vectors.swapaxes(1, 2)
            places = np.broadcast_arrays(rows[:, :, None], rows[:, None])
            root += sparse.csr_matrix(
                (blocks.ravel(), [place.ravel() for place in places]), root.shape
            )
        return root

    def whitening(self, residuals: Array) -> sparse.csr_matrix:
        """What makes rows uncorrelated, if they correlate as these (rows, points) do on average.

        There is one correlation within a series, and one between a subject's series.
        """
        spreads = residuals.std(0)
        residuals = residuals / np.where(spreads > 0, spreads, 1)
        pairs = np.concatenate(
            [
                rows[:, np.column_stack(np.triu_indices(rows.shape[1], 1))].reshape(-1, 2)
                for rows in self.blocks()
            ]
        )
        first, second = pairs.T
        correlations = 1 - np.mean((residuals[first] - residuals[second]) ** 2, axis=1) / 2
        in_series = self.series[first] == self.series[second]
        between, within = (
            correlations[which].mean().clip(0, MOST_CORRELATION) if which.any() else 0
            for which in (~in_series, in_series)
        )
        within = max(within, between)

        def correlation(rows: Array) -> Array:
            same_series = self.series[rows][:, :, None] == self.series[rows][:, None]
            return between + (within - between) * same_series + (1 - within) * np.eye(rows.shape[1])

        return self.inverse_root(correlation)
