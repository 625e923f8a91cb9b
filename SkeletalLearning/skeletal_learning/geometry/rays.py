"""Where axis-parallel rays cross a mesh: the basis of surface sampling and of the inside test."""

from __future__ import annotations

import numpy as np

from .arrays import Array
from .mesh import Mesh

PAIRS_AT_ONCE = 20_000_000


def _crossings(corners: Array, axis: int, rays: Array) -> tuple[Array, Array, Array]:
    """Test triangles (3, n, 3) against rays along `axis`, given by their two other coordinates (n, 2).

    Returns which pairs cross and, for those, the coordinate along the ray and the way the face looks (+1 or -1).
    A ray through an edge or a vertex counts as slightly displaced, so that it crosses a closed surface evenly.
    """
    u, v = corners[..., (axis + 1) % 3] - rays[:, 0], corners[..., (axis + 2) % 3] - rays[:, 1]
    u1, v1, u2, v2 = u[[1, 2, 0]], v[[1, 2, 0]], u[[2, 0, 1]], v[[2, 0, 1]]
    weights = u1 * v2 - v1 * u2
    sides = np.sign(weights)
    ties = sides == 0
    sides[ties] = np.sign(np.where(v1[ties] != v2[ties], v1[ties] - v2[ties], u2[ties] - u1[ties]))
    hit = np.flatnonzero(np.abs(sides.sum(0)) == 3)
    weights = weights[:, hit]
    return hit, (weights * corners[:, hit, axis]).sum(0) / weights.sum(0), sides[0, hit]


def lattice_crossings(mesh: Mesh, spacing: float) -> tuple[Array, Array, Array]:
    """Every crossing of the mesh with the lines of a cubic lattice through the origin.

    Returns the points (n, 3), their faces (n,), and their lines' two lattice indices (n, 2).
    """
    corners = mesh.corners / spacing
    first = np.ceil(corners.min(0)).astype(np.intp)
    counts = np.floor(corners.max(0)).astype(np.intp) - first + 1
    found = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        per_face = counts[:, u] * counts[:, v]
        face = np.repeat(np.arange(len(per_face)), per_face)
        row, column = np.divmod(np.arange(len(face)) - (np.cumsum(per_face) - per_face)[face], counts[face, v])
        lines = np.stack([first[face, u] + row, first[face, v] + column], axis=1)
        hit, depth, _ = _crossings(corners.take(face, axis=1), axis, lines)
        found.append((np.roll(np.column_stack([depth, lines[hit]]), axis, axis=1) * spacing, face[hit], lines[hit]))
    points, faces, lines = map(np.concatenate, zip(*found))
    return points, faces, lines


def contains(mesh: Mesh, points: Array) -> Array:
    """Whether each point lies inside a closed, outward-facing mesh."""
    low, high = mesh.corners.min(0).T.copy(), mesh.corners.max(0).T.copy()
    inside = []
    for chunk in np.array_split(points, 1 + len(points) * len(mesh.faces) // PAIRS_AT_ONCE):
        point, face = np.nonzero((low[0] <= chunk[:, :1]) & (chunk[:, :1] <= high[0]))
        near = (low[1, face] <= chunk[point, 1]) & (chunk[point, 1] <= high[1, face])
        point, face = point[near], face[near]
        hit, depth, side = _crossings(mesh.corners.take(face, axis=1), 2, chunk[point, :2])
        inside.append(np.bincount(point[hit], side * (depth > chunk[point[hit], 2]), len(chunk)) > 0)
    return np.concatenate(inside)
