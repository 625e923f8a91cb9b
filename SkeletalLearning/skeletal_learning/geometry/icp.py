"""Rigid alignment of surfaces by point-to-plane iterative closest points."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from .arrays import Affine, Array, Points, Vectors, dot, norm
from .neighbours import tree
from .spaces import affine, transform_points


def rigid_levers(points: Points, directions: Vectors) -> Array:
    """How a small rotation (3) and shift (3) move each point along its direction: (..., 6)."""
    turning = np.cross(points, directions)
    return np.concatenate([turning, np.broadcast_to(directions, turning.shape)], axis=-1)


class Icp:
    """Aligns points to one densely sampled surface."""

    def __init__(self, points: Points, normals: Vectors) -> None:
        self._points = points
        self._normals = normals
        self._tree = tree(points, compact=True)

    def __call__(self, points: Points, start: Affine, rounds: int) -> tuple[Array, float]:
        """The 4 x 4 matrix reached from `start`, and the mean distance that is left."""
        matrix = start
        for _ in range(rounds):
            moved = transform_points(points, matrix)
            centre = moved.mean(0)
            size = norm(moved.std(0))
            near = self._tree.query(moved)[1]
            normals = self._normals[near]
            levers = rigid_levers((moved - centre) / size, normals)
            step = np.linalg.lstsq(levers, dot(self._points[near] - moved, normals), rcond=1e-2)[0]
            turn = Rotation.from_rotvec(step[:3] / size).as_matrix()
            matrix = affine(turn, centre + step[3:] - turn @ centre) @ matrix
            if norm(step) < 1e-4 * size:
                break
        return matrix, float(self._tree.query(transform_points(points, matrix))[0].mean())
