"""The centres nearest to a point, found among the neighbours of one that is known to be close."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, Indices
from ..geometry.neighbours import tree

BLOCK = 2048  # so many points' candidates stay in the processor's cache
ROUNDING = 1e-4  # a safe share of a distance in single precision


@dataclass(frozen=True, eq=False)
class CentreSearch:
    """An exact nearest-neighbour search, which a hint makes several times as fast as a k-d tree.

    Attributes:
        centres: (m, d).
        listed: How many of its nearest centres, itself included, each one offers as candidates.
    """

    centres: Array
    listed: int

    @cached_property
    def _tree(self) -> cKDTree:
        return tree(self.centres, compact=True)

    @cached_property
    def neighbours(self) -> tuple[Array, Array]:
        """The distances and indices (m, listed) of each centre's candidates, nearest first."""
        return self._tree.query(self.centres, range(1, min(self.listed, len(self.centres)) + 1))

    @cached_property
    def _candidate_coordinates(self) -> Array:
        """(d, m, listed)."""
        return self.centres.T.astype(np.float32, order="C").take(self.neighbours[1], axis=1)

    def nearest(
        self, points: Array, count: int, hints: Indices | None = None
    ) -> tuple[Array, Array]:
        """The indices and squared distances (count, n) of each point's centres, nearest first.

        `hints` names a centre near each point. A poor hint costs time, but not accuracy.
        """
        count = min(count, len(self.centres))
        if hints is None or len(self.centres) <= self.listed:
            distances, near = self._tree.query(points, range(1, count + 1))
            return np.ascontiguousarray(near.T), np.square(distances.T, dtype=np.float32, order="C")
        near = np.empty((count, len(points)), dtype=np.intp)
        squares = np.empty((count, len(points)), dtype=np.float32)
        sure = np.empty(len(points), dtype=bool)
        for start in range(0, len(points), BLOCK):
            block = slice(start, start + BLOCK)
            found = self._among_candidates(points[block], count, hints[block])
            near[:, block], squares[:, block], sure[block] = found
        unsure = np.flatnonzero(~sure)
        near[:, unsure], squares[:, unsure] = self.nearest(points[unsure], count)
        return near, squares

    def _among_candidates(
        self, points: Array, count: int, hints: Indices
    ) -> tuple[Array, Array, Array]:
        """`nearest` among the hints' candidates, and whether no other centre could be nearer."""
        distances, candidates = self.neighbours
        listed = candidates.shape[1]
        offsets = self._candidate_coordinates.take(hints, axis=1)
        offsets -= points.T.astype(np.float32)[..., None]
        squares = np.einsum("dnk,dnk->nk", offsets, offsets)
        to_hint = np.sqrt(squares[:, 0])
        # Positive floats sort as their bits do. With its column in its lowest bits, a plain sort
        # of the squares does the work of a much slower argsort.
        column_bits = 2 ** (listed - 1).bit_length() - 1
        keys = squares.view(np.int32)
        keys &= ~column_bits
        keys |= np.arange(listed, dtype=np.int32)
        keys.sort(axis=1)
        least = np.ascontiguousarray(keys[:, :count].T)
        near = candidates.take(hints * listed + (least & column_bits))
        squares = (least & ~column_bits).view(np.float32)
        # By the triangle inequality, a centre that is not listed is at least this far away.
        unlisted = (1 - ROUNDING) * distances[hints, -1] - to_hint
        return near, squares, np.sqrt(squares[-1]) < unlisted
