"""Values at many points that follow from a few numbers for each row."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..geometry.arrays import Array


@dataclass(frozen=True, eq=False)
class Field:
    """Values (rows, points) as `weights` (rows, k) times `basis` (k, points), or `weights` alone.

    An s-rep's boundary is linear in its spokes. Sums over rows are far cheaper on the weights.
    """

    weights: Array
    basis: Array | None = None

    @property
    def points(self) -> int:
        """How many there are."""
        return (self.weights if self.basis is None else self.basis).shape[1]

    def values(self, points: slice = slice(None)) -> Array:
        """(rows, points)."""
        return (
            self.weights[:, points] if self.basis is None else self.weights @ self.basis[:, points]
        )

    def mean(self, areas: Array) -> Array:
        """Each row's mean over the points, weighted by their areas."""
        shares = areas / areas.sum()
        return self.weights @ (shares if self.basis is None else self.basis @ shares)

    def with_weights(self, weights: Array) -> Field:
        """Other rows on the same basis."""
        return replace(self, weights=weights)

    def in_single_precision(self) -> Field:
        """A copy that is half the size, and twice as fast to multiply."""
        basis = None if self.basis is None else self.basis.astype("f4")
        return Field(self.weights.astype("f4"), basis)
