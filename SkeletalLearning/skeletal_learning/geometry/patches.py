"""A surface at a coarser scale: small patches, each with a centre, a normal and an area."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .arrays import Array, Cloud, Indices, Matrix3, Points, Scalars, Vectors, dot, unit
from .mesh import Mesh
from .neighbours import tree

CUBES_CUT = 1.5  # by a surface, on average, for each square of their side in its area
OTHER_SIDE = -0.2  # normals with a smaller cosine are those of a wall's two sides
NEIGHBOURS = 8
RIDGE = 0.1  # in squared spacings; it keeps a curvature from following noise


@dataclass(frozen=True, eq=False)
class Patches:
    """Points, their outward normals, and weights that add up to one."""

    points: Points
    normals: Vectors
    weights: Scalars

    @classmethod
    def of_vertices(cls, mesh: Mesh) -> Patches:
        """One for each vertex."""
        return cls(mesh.vertices, mesh.vertex_normals, mesh.vertex_areas / mesh.area)

    @classmethod
    def of_cloud(cls, cloud: Cloud) -> Patches:
        """The inverse of `cloud`."""
        return cls(cloud[:, :3], cloud[:, 3:6], cloud[:, 6])

    def cloud(self) -> Cloud:
        """In one array."""
        return np.column_stack([self.points, self.normals, self.weights]).astype(np.float32)

    def turned(self, matrix: Matrix3) -> Patches:
        """Under a rotation or a mirroring."""
        return Patches(self.points @ matrix.T, self.normals @ matrix.T, self.weights)

    def lifted(self, facing: float) -> Array:
        """Positions and normals (n, 6), in which a reversed normal is twice `facing` away."""
        return np.hstack([self.points, facing * self.normals])

    def merged(self, side: float) -> tuple[Patches, sparse.csr_matrix]:
        """One patch for each cube of this side, or two for a wall, and the averaging matrix."""
        cubes = np.floor((self.points - self.points.min(0)) / side).astype(np.int64)
        keys = cubes[:, 0] << 40 | cubes[:, 1] << 20 | cubes[:, 2]
        _, first, cube = np.unique(keys, return_index=True, return_inverse=True)
        halves = 2 * cube + (dot(self.normals, self.normals[first[cube]]) < OTHER_SIDE)
        patch = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        weights = np.bincount(patch, self.weights) + 1e-30
        columns = np.arange(len(patch) + 1)
        averaging = sparse.csc_matrix((self.weights / weights[patch], patch, columns)).tocsr()
        return Patches(averaging @ self.points, unit(averaging @ self.normals), weights), averaging

    def shape_operators(self, spacing: float) -> Array:
        """At each patch, the matrix S (n, 3, 3) for which a step d turns the normal by S d."""
        lifted = self.lifted(spacing / 2)
        near = tree(lifted).query(lifted, min(NEIGHBOURS + 1, len(lifted)))[1][:, 1:]
        own = self.normals[:, None]
        agreement = np.clip(1 + dot(self.normals[near], own), 0, 1)[..., None]

        def tangential(offsets: Array) -> Array:
            return agreement * (offsets - dot(offsets, own)[..., None] * own)

        steps = tangential(self.points[near] - self.points[:, None])
        turns = tangential(self.normals[near])
        across = steps.swapaxes(1, 2)
        operators = np.linalg.solve(across @ steps + RIDGE * spacing**2 * np.eye(3), across @ turns)
        return (operators + operators.swapaxes(1, 2)) / 2


def cube_side(area: float, count: float) -> float:
    """That which merges a surface of this area into about so many patches."""
    return float(np.sqrt(CUBES_CUT * area / count))


def drawn(weights: Scalars, count: int, phase: float = 0.5) -> tuple[Indices, Scalars]:
    """A systematic sample of `count` by these weights: the distinct ones, and their shares."""
    ends = np.cumsum(weights)
    picks = np.searchsorted(ends, (np.arange(count) + phase) * (ends[-1] / count))
    indices, times = np.unique(picks, return_counts=True)
    return indices, times / count
