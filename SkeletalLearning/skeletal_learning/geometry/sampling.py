"""Surface samples that depend on the shape alone, not on how it is cut into triangles."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from . import neighbours
from .arrays import Array, Cloud, Indices, Mask, Points, Scalars, Vectors, dot, unit
from .mesh import Mesh
from .rays import lattice_crossings

GRAZING = 0.3  # a line that crosses at a cosine under this gives no sample


@dataclass(frozen=True, eq=False)
class Samples:
    """Points on a surface, with its outward normals and each one's share of its area."""

    points: Points
    normals: Vectors
    weights: Scalars
    _lines: Array

    @classmethod
    def of(cls, mesh: Mesh, count: int) -> Samples:
        """About `count` points, where the lines of a lattice cross the mesh.

        The lattice is symmetric about each coordinate plane, so mirroring the mesh mirrors the
        samples. A sample's weight falls to zero before its line grazes the surface, so none appears
        or vanishes abruptly as the surface changes.
        """
        shadows = sum(np.abs(component).sum() for component in mesh.area_vectors.T)
        spacing = float(np.sqrt(shadows / count))
        points, faces, lines, axes = lattice_crossings(mesh, spacing)
        normals = unit(mesh.area_vectors[faces])
        cosines = np.abs(normals)
        # Each axis's lines stand for a share of the area, and they cross it this densely.
        shares = np.maximum(cosines - GRAZING, 0)
        own = np.arange(len(axes)), axes
        kept = shares[own] > 0
        weights = shares[own][kept] / (shares.sum(1) * cosines[own])[kept]
        return cls(points[kept], normals[kept], weights / weights.sum(), lines[kept])

    @cached_property
    def tree(self) -> cKDTree:
        """The points, for finding the nearest."""
        return neighbours.tree(self.points)

    def on_wider_lattice(self, stride: int) -> Mask:
        """Which samples `thinned` keeps."""
        first, second = self._lines.T
        return (first % stride == 0) & (second % stride == 0)

    def subset(self, keep: Mask) -> Samples:
        """Those picked by a mask, which then share the whole weight."""
        weights = self.weights[keep] / self.weights[keep].sum()
        return Samples(self.points[keep], self.normals[keep], weights, self._lines[keep])

    def thinned(self, stride: int) -> Samples:
        """The samples of a lattice `stride` times as wide: about one in `stride` squared."""
        kept = self.subset(self.on_wider_lattice(stride))
        return replace(kept, _lines=kept._lines // stride)

    def cloud(self) -> Cloud:
        """Every point, with its normal and weight."""
        return np.column_stack([self.points, self.normals, self.weights]).astype(np.float32)

    def farthest_cloud(self, count: int) -> Cloud:
        """`count` points in farthest-point order, with their normals and equal weights."""
        cloud = self.cloud()[farthest_points(self.points, count)]
        cloud[:, 6] = 1 / count
        return cloud


def random_points(mesh: Mesh, count: int, rng: np.random.Generator) -> Points:
    """Points drawn evenly by area."""
    faces = rng.choice(len(mesh.faces), count, p=mesh.areas / mesh.area)
    return np.einsum("nk,knd->nd", rng.dirichlet([1, 1, 1], count), mesh.corners_of(faces))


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
    for rank in range(count):
        chosen[rank] = index
        index = np.minimum(gaps, rows[index].dot(columns), out=gaps).argmax()
    return chosen
