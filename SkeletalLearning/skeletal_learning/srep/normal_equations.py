"""Normal equations for one Gauss-Newton step of a set of points."""

from __future__ import annotations

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..geometry.arrays import Array, sum_by

DAMPING = 1e-5  # of the diagonal; keeps the single-precision factorisation positive definite


class NormalEquations:
    """Collects quadratic terms in the points' moves, and solves for them.

    The matrix is single precision, for speed. Its rounding only bends a step, which the next one corrects.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._matrix = np.zeros(
            (3, size, 3, size), dtype=np.float32
        )  # only its upper triangle is read
        self._right = np.zeros((size, 3))

    def add_dense(self, basis: Array, stiffness: Array, force: Array) -> None:
        """Add v K v - 2 v f for each vector v of `basis` times the last points' moves, with its own K (3, 3) and f."""
        first = self._size - basis.shape[1]
        stiffness = stiffness.astype(np.float32)
        for a, b in zip(*np.triu_indices(3)):
            self._matrix[a, first:, b, first:] += basis.T @ (basis * stiffness[:, a, b, None])
        self._right[first:] += basis.T @ force.astype(np.float32)

    def add_vectors(self, points: Array, shares: Array, stiffness: Array, force: Array) -> None:
        """The same, for vectors that each combine the moves of a few `points` (n, k) in the same `shares` (k,)."""
        blocks = np.outer(shares, shares)[:, None, :, None] * stiffness[:, None, :, None]
        self._scatter(points, blocks, shares[:, None] * force[:, None])

    def add_scalars(self, points: Array, gradients: Array, wanted: Array, weight: float) -> None:
        """Ask that scalars change by `wanted` (n,), given their `gradients` (n, k, 3) at a few `points` (n, k)."""
        weighted = weight * gradients
        self._scatter(
            points,
            weighted[..., None, None] * gradients[:, None, None],
            wanted[:, None, None] * weighted,
        )

    def _scatter(self, points: Array, blocks: Array, forces: Array) -> None:
        rows = points[..., None] + self._size * np.arange(3)
        places = 3 * self._size * rows[..., None, None] + rows[:, None, None]
        np.add.at(self._matrix.reshape(-1), places.ravel(), blocks.astype(np.float32).ravel())
        self._right += sum_by(points.ravel(), forces.reshape(-1, 3), self._size)

    def add_isotropic(self, matrix: Array, force: Array) -> None:
        """Add m M m - 2 m f for each coordinate m of the moves."""
        for axis in range(3):
            self._matrix[axis, :, axis] += matrix
        self._right += force

    def solve(self) -> Array:
        """The moves (points, 3) that minimise the sum."""
        matrix = self._matrix.reshape(3 * self._size, -1)
        matrix.flat[:: len(matrix) + 1] *= 1 + DAMPING
        factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        return (
            cho_solve(factor, self._right.T.astype(np.float32).ravel(), check_finite=False)
            .reshape(3, -1)
            .T
        )
