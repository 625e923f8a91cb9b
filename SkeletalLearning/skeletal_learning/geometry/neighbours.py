"""Nearest-neighbour search, and matches that change smoothly as points move."""

from __future__ import annotations

from dataclasses import dataclass

from scipy.spatial import cKDTree

from .arrays import Array, Points, Scalars


def tree(points: Points, compact: bool = False) -> cKDTree:
    """A k-d tree that is quick to build. A `compact` one is less so, and answers sooner."""
    return cKDTree(points, balanced_tree=False, compact_nodes=compact)


@dataclass(frozen=True, eq=False)
class Matches:
    """For each of n points, k near ones and their shares (n, k), which add up to one."""

    near: Array
    shares: Array
    distances: Array

    @classmethod
    def of(
        cls, index: cKDTree, points: Array, count: int, weights: Scalars | None = None
    ) -> Matches:
        """A share falls to zero as its point is overtaken, so no match ever jumps."""
        distances, near = index.query(points, count + 1)
        squares = distances**2
        shares = (squares[:, -1:] - squares[:, :-1] + 1e-12) ** 2
        if weights is not None:
            shares *= weights[near[:, :-1]]
        return cls(near[:, :-1], shares / shares.sum(1, keepdims=True), distances[:, :-1])

    def of_rows(self, rows: Array) -> Matches:
        """Those of some of the points."""
        return Matches(self.near[rows], self.shares[rows], self.distances[rows])

    def mean(self, values: Array) -> Array:
        """Each point's blend of its matches' rows of `values`, in their precision."""
        shares = self.shares.astype(values.dtype, copy=False)
        return (shares[:, None] @ values.take(self.near, axis=0))[:, 0]
