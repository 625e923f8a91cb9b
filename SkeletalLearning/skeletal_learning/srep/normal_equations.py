"""The normal equations of one Gauss-Newton step of a set of points."""

from __future__ import annotations

from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..geometry.arrays import Array, Scalars, Vectors, dot, sum_by

DAMPING = 1e-5  # of the diagonal; keeps the single-precision factorisation positive definite


def dense_stiffness(basis: Array, stiffness: Array) -> Array:
    """K (3, points, 3, points), from a K (3, 3) for each row of `basis` times the moves."""

    def along(*axes: int) -> Array:
        """K along the sum of these axes. A matrix times its transpose takes half the work."""
        weights = stiffness[:, axes][:, :, axes].sum((1, 2))
        rows = basis * np.sqrt(np.abs(weights), dtype=np.float32)[:, None]
        return rows.T @ rows

    own = [along(axis) for axis in range(3)]
    blocks = np.zeros((3, basis.shape[1], 3, basis.shape[1]), np.float32)
    for a, b in combinations_with_replacement(range(3), 2):
        blocks[a, :, b] = own[a] if a == b else (along(a, b) - own[a] - own[b]) / 2
    return blocks


class NormalEquations:
    """Collects terms m K m - 2 m f in the points' moves m, and solves K m = f.

    So the force f is minus half of the energy's gradient. The stiffness K is single precision, for
    speed. Its rounding only bends a step, which the next one corrects.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        # Indexed by axis and point, twice. Only its upper triangle is read.
        self._stiffness = np.zeros((3, size, 3, size), dtype=np.float32)
        self.force = np.zeros((size, 3))

    def add_dense(self, stiffness: Array, force: Vectors) -> None:
        """Add a term in the last moves, with K as `dense_stiffness` gives it."""
        last = slice(self._size - len(force), None)
        self._stiffness[:, last, :, last] += stiffness
        self.force[last] += force

    def add_vectors(self, points: Array, shares: Scalars, stiffness: Array, force: Vectors) -> None:
        """Add a K (3, 3) and an f for each blend of the moves of `points` (n, k) by `shares`."""
        blocks = np.outer(shares, shares)[:, None, :, None] * stiffness[:, None, :, None]
        self._scatter(points, blocks, shares[:, None] * force[:, None])

    def add_scalars(self, points: Array, gradients: Array, wanted: Scalars, weight: float) -> None:
        """Ask that scalars change by `wanted`, given their `gradients` (n, k, 3) at `points`."""
        weighted = weight * gradients
        blocks = weighted[..., None, None] * gradients[:, None, None]
        self._scatter(points, blocks, wanted[:, None, None] * weighted)

    def _scatter(self, points: Array, blocks: Array, forces: Array) -> None:
        rows = points[..., None] + self._size * np.arange(3)
        places = 3 * self._size * rows[..., None, None] + rows[:, None, None]
        np.add.at(self._stiffness.reshape(-1), places.ravel(), blocks.astype(np.float32).ravel())
        self.force += sum_by(points.ravel(), forces.reshape(-1, 3), self._size)

    def add_isotropic(self, stiffness: Array, force: Vectors) -> None:
        """Add a term in the last moves that is alike on each axis, with K (points, points)."""
        last = slice(self._size - len(force), None)
        stiffness = stiffness.astype(np.float32)
        for axis in range(3):
            self._stiffness[axis, last, axis, last] += stiffness
        self.force[last] += force

    def solve(self) -> Vectors:
        """The moves that minimise the sum, by Cholesky's factorisation."""
        matrix = self._stiffness.reshape(3 * self._size, -1)
        matrix.flat[:: len(matrix) + 1] *= 1 + DAMPING
        factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        force = self.force.T.astype(np.float32).ravel()
        return cho_solve(factor, force, check_finite=False).reshape(3, -1).T

    def solve_along(self, directions: Vectors) -> Scalars:
        """How far the last points move, each along its own direction, while the others stay."""
        count = len(directions)
        upper = np.triu(self._stiffness.reshape(3 * self._size, -1))
        whole = (upper + np.triu(upper, 1).T).reshape(self._stiffness.shape)[:, -count:, :, -count:]
        matrix = np.einsum("ia,aibj,jb->ij", directions, whole, directions)
        return np.linalg.solve(matrix, dot(self.force[-count:], directions))
