"""Surface samples that depend on the shape alone, not on how it is cut into triangles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Array, Cloud, Indices, Points, Scalars, Vectors, dot, unit
from .mesh import Mesh
from .rays import lattice_crossings


@dataclass(frozen=True, eq=False)
class Samples:
    """Points on a surface, with its outward normals and each one's share of its area."""

    points: Points
    normals: Vectors
    weights: Scalars
    faces: Indices
    _lines: Array

    @classmethod
    def of(cls, mesh: Mesh, count: int) -> Samples:
        """About `count` points, where the lines of a lattice cross the mesh.

        The lattice is symmetric about each coordinate plane, so mirroring the mesh mirrors the
        samples.
        """
        spacing = float(np.sqrt(np.abs(mesh.area_vectors).sum() / count))
        points, faces, lines = lattice_crossings(mesh, spacing)
        normals = unit(mesh.area_vectors[faces])
        weights = 1 / np.maximum(np.abs(normals).sum(1), 1)
        return cls(points, normals, weights / weights.sum(), faces, lines)

    def thinned(self, stride: int) -> Samples:
        """The samples of a lattice `stride` times as wide: about one in `stride` squared."""
        keep = ~(self._lines % stride).any(1)
        weights = self.weights[keep]
        return Samples(
            self.points[keep],
            self.normals[keep],
            weights / weights.sum(),
            self.faces[keep],
            self._lines[keep] // stride,
        )

    def cloud(self, count: int) -> Cloud:
        """`count` points with their normals (count, 6), in farthest-point order."""
        chosen = farthest_points(self.points, count)
        return np.hstack([self.points[chosen], self.normals[chosen]]).astype(np.float32)


def random_points(mesh: Mesh, count: int, rng: np.random.Generator) -> Points:
    """Points drawn evenly by area."""
    faces = rng.choice(len(mesh.faces), count, p=mesh.areas / mesh.area)
    return np.einsum("nk,knd->nd", rng.dirichlet([1, 1, 1], count), mesh.corners[:, faces])


def farthest_points(points: Points, count: int) -> Indices:
    """Farthest-point sampling, starting from the point that is farthest from the origin.

    Every prefix is itself an even sample. Indices repeat once the points run out.
    """
    squares = dot(points, points)
    ones = np.ones(len(points))
    rows = np.column_stack([points, squares, ones])
    columns = np.vstack([-2 * points.T, ones, squares])
    chosen = np.empty(count, dtype=np.intp)
    gaps = np.full(len(points), np.inf)
    index = squares.argmax()
    for i in range(count):
        chosen[i] = index
        index = np.minimum(gaps, rows[index].dot(columns), out=gaps).argmax()
    return chosen
