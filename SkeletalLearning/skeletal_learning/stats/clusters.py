"""Rows that are not independent: those of one family, of one subject, or of one object."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..geometry.arrays import Array, Indices, Mask

MOST_CORRELATION = 0.995


@dataclass(frozen=True, eq=False)
class Clusters:
    """Groups of rows that are independent of each other, and the smaller groups inside them.

    Attributes:
        of_row: The number of each row's cluster: its family or, without one, its subject.
        nested: The rows' numbers at each inner level, such as the subject and then the series.
    """

    of_row: Indices
    nested: tuple[Indices, ...] = ()

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def numbers(self) -> Indices:
        """The distinct clusters, in order."""
        return np.unique(self.of_row)

    @property
    def repeat(self) -> bool:
        """Whether any cluster has several rows."""
        return len(self) < len(self.of_row)

    @cached_property
    def ranks(self) -> Indices:
        """Each row's place in `numbers`."""
        return np.searchsorted(self.numbers, self.of_row)

    @cached_property
    def first_rows(self) -> Indices:
        """Each cluster's first."""
        return np.unique(self.ranks, return_index=True)[1]

    def sums(self, weights: Array, values: Array) -> Array:
        """Sums (k, clusters, points) of weights (rows, k) times values (rows, points)."""
        return np.stack([self.summing(column) @ values for column in weights.T])

    def summing(self, weights: Array) -> sparse.csr_matrix:
        """The matrix (clusters, rows) that takes each cluster's weighted sum."""
        return sparse.csr_matrix((weights, (self.ranks, np.arange(len(self.ranks)))))

    def means(self, values: Array) -> Array:
        """For each row, the mean of the values (rows, ...) over its cluster."""
        sizes = np.bincount(self.ranks)[self.ranks]
        return (self.summing(1 / sizes) @ values)[self.ranks]

    def are_constant(self, values: Array) -> Mask:
        """Whether each cluster's rows all have the same values (rows, k)."""
        differs = (values != values[self.first_rows[self.ranks]]).any(1)
        return np.bincount(self.ranks, differs) == 0

    def blocks(self) -> Iterator[Array]:
        """The rows (clusters, size) of all the clusters of each size."""
        order = np.argsort(self.ranks, kind="stable")
        sizes = np.bincount(self.ranks)[self.ranks[order]]
        return (order[sizes == size].reshape(-1, size) for size in np.unique(sizes))

    def inverse_root(self, block_of: Callable[[Array], Array]) -> sparse.csr_matrix:
        """The pseudo-inverse square root of a matrix with a symmetric block for each cluster."""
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

        Each level has one correlation, which is at least that of the level round it (equation 2).
        """
        spreads = residuals.std(0)
        residuals = residuals / np.where(spreads > 0, spreads, 1)
        pairs = [
            rows[:, np.column_stack(np.triu_indices(rows.shape[1], 1))].reshape(-1, 2)
            for rows in self.blocks()
        ]
        first, second = np.concatenate(pairs).T
        of_pairs = 1 - np.mean((residuals[first] - residuals[second]) ** 2, axis=1) / 2
        depths = self._shared_depth(first, second)
        at_depths = [
            of_pairs[depths == depth].mean() if depth in depths else 0
            for depth in range(len(self.nested) + 1)
        ]
        correlations = np.maximum.accumulate(np.clip(at_depths, 0, MOST_CORRELATION))

        def correlation(rows: Array) -> Array:
            between_rows = correlations[self._shared_depth(rows[:, :, None], rows[:, None])]
            return np.where(np.eye(rows.shape[1]), 1, between_rows)

        return self.inverse_root(correlation)

    def _shared_depth(self, first: Indices, second: Indices) -> Indices:
        """How many of the inner levels these rows of one cluster share."""
        depths = np.zeros(np.broadcast_shapes(first.shape, second.shape), np.intp)
        for level in self.nested:
            depths += level[first] == level[second]
        return depths
