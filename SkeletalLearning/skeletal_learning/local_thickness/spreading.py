"""Carrying values from a few places on a surface to all of a mesh's vertices."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, Indices, Points, Scalars, Vectors, dot
from ..geometry.mesh import Mesh
from ..geometry.neighbours import Matches, tree

FACING = 0.65  # in matching, a reversed normal counts as twice this many spacings
NEIGHBOURS = 5
UNLIKE = 0.7  # the logarithm of the ratio of two values at which a match no longer counts
RIDGE = 0.01  # in squared spacings; it keeps a slope from following noise


def at_vertices(
    mesh: Mesh, points: Points, normals: Vectors, values: Scalars, spacing: float
) -> Scalars:
    """Positive values at points about `spacing` apart, carried to the vertices.

    Each patch of vertices takes a plane through the nearest values, and none goes beyond them.
    """
    patch, places = _patches(mesh, spacing)
    index = tree(np.hstack([points, FACING * spacing * normals]))
    nearby = Matches.of(index, places, NEIGHBOURS)
    known = values[nearby.near]
    # A value far from the nearest one's belongs to another part, as across a narrow gap.
    shares = nearby.shares * np.maximum(1 - (np.log(known / known[:, :1]) / UNLIKE) ** 2, 0)
    nearby = replace(nearby, shares=shares / shares.sum(1, keepdims=True))
    means = dot(nearby.shares, known)
    centres = nearby.mean(points)
    offsets = points.take(nearby.near, axis=0) - centres[:, None]
    weighted = (offsets * nearby.shares[..., None]).swapaxes(1, 2)
    matrices = weighted @ offsets + RIDGE * spacing**2 * np.eye(3)
    slopes = np.linalg.solve(matrices, weighted @ known[..., None])[..., 0]
    planes = (means - dot(slopes, centres))[patch] + dot(slopes.take(patch, axis=0), mesh.vertices)
    counted = np.where(shares > 0, known, known[:, :1])
    return np.clip(planes, counted.min(1)[patch], counted.max(1)[patch])


def _patches(mesh: Mesh, spacing: float) -> tuple[Indices, Array]:
    """Vertices that share a cube and face alike: each one's patch, and the patches' mean places."""
    normals = mesh.vertex_normals.T
    keys = np.zeros(len(mesh.vertices), dtype=np.int64)
    for row in (*mesh.coordinates / spacing, *0.9 * normals):
        cells = np.rint(row, out=row).astype(np.int64)
        cells -= cells.min()
        keys *= cells.max() + 1
        keys += cells
    patch = np.unique(keys, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(patch, row) for row in (*mesh.coordinates, *normals)])
    scales = np.repeat([1, FACING * spacing], 3)
    return patch, scales * sums / np.bincount(patch)[:, None]
