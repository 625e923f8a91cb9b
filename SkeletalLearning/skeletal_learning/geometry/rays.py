"""Where axis-parallel rays cross a mesh: the basis of surface sampling and of the inside test."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .arrays import Array, Indices, Mask, Points, Voxels
from .mesh import Mesh, face_blocks

POINTS_AT_ONCE = 2000


def _enumerated(counts: Array) -> tuple[Array, Array]:
    """Every pair of an index and a rank below that index's count."""
    index = np.repeat(np.arange(len(counts)), counts)
    return index, np.arange(len(index)) - (np.cumsum(counts) - counts)[index]


def _crossings(corners: Array, axis: int, rays: Array) -> tuple[Array, Array, Array, Array]:
    """Test triangles (3, n, 3) against rays along `axis`, given by their other coordinates (n, 2).

    Returns which pairs cross and, for those, the coordinate along the ray, the way the face looks
    (+1 or -1), and its corners' shares. A ray through an edge or a vertex counts as slightly
    displaced upward on both axes, so it crosses a closed surface evenly.
    """
    u = corners[..., (axis + 1) % 3] - rays[:, 0]
    v = corners[..., (axis + 2) % 3] - rays[:, 1]
    u1 = u[[1, 2, 0]]
    v1 = v[[1, 2, 0]]
    u2 = u[[2, 0, 1]]
    v2 = v[[2, 0, 1]]
    weights = u1 * v2 - v1 * u2
    sides = np.sign(weights)
    ties = sides == 0
    sides[ties] = np.sign(np.where(v1[ties] != v2[ties], v1[ties] - v2[ties], u2[ties] - u1[ties]))
    hit = np.flatnonzero(np.abs(sides.sum(0)) == 3)
    shares = weights[:, hit] / weights[:, hit].sum(0)
    return hit, (shares * corners[:, hit, axis]).sum(0), sides[0, hit], shares.T


def _spans(mesh: Mesh, ranks: Array) -> tuple[Indices, Array, Array]:
    """The faces that a ray may cross, with the first ray (axes, k) and the number that each spans.

    `ranks` (axes, n) counts the rays before each vertex. A face must span some on two axes.
    """
    found = [(np.zeros(0, dtype=np.intp), ranks[:, :0], ranks[:, :0])]
    for block, corners in face_blocks(mesh.faces):
        at_corners = ranks.take(corners, axis=1)
        first = at_corners.min(1)
        counts = at_corners.max(1) - first
        wide = np.flatnonzero((counts > 0).sum(0, dtype=np.int8) > 1)
        found.append((block.start + wide, first.take(wide, axis=1), counts.take(wide, axis=1)))
    faces, first, counts = (np.concatenate(column, axis=-1) for column in zip(*found))
    return faces, first, counts


def _lattice(
    mesh: Mesh, spacing: float, axes: Sequence[int]
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each axis, a lattice's crossings in its units: lines, depths, faces, corners' shares."""
    faces, first, counts = _spans(mesh, np.ceil(mesh.coordinates / spacing).astype(np.int32))
    for axis in axes:
        u = (axis + 1) % 3
        v = (axis + 2) % 3
        span, rank = _enumerated(counts[u] * counts[v])
        row, column = np.divmod(rank, counts[v, span])
        lines = np.stack([first[u, span] + row, first[v, span] + column], axis=1)
        face = faces[span]
        hit, depth, _, shares = _crossings(mesh.corners_of(face) / spacing, axis, lines)
        yield lines[hit], depth, face[hit], shares


def lattice_crossings(mesh: Mesh, spacing: float) -> tuple[Points, Indices, Array, Indices]:
    """Every crossing of the mesh with the lines of a cubic lattice through the origin.

    Returns the points, their faces, their lines' two lattice indices (n, 2), and those lines' axes.
    """
    found = []
    for axis, (lines, depth, faces, _) in enumerate(_lattice(mesh, spacing, range(3))):
        points = np.roll(np.column_stack([depth, lines]), axis, axis=1) * spacing
        found.append((points, faces, lines, np.full(len(faces), axis)))
    points, faces, lines, axes = map(np.concatenate, zip(*found))
    return points, faces, lines, axes


def top_view(mesh: Mesh, size: tuple[int, int]) -> tuple[Indices, Indices, Array]:
    """Each covered pixel's flat index, the face seen there from +z, and its corners' shares."""
    pixels, depth, faces, shares = next(_lattice(mesh, 1, [2]))
    x, y = pixels.T
    shown = np.flatnonzero((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]))
    shown = shown[np.argsort(depth[shown])]
    top = np.full(size[0] * size[1], -1)
    top[y[shown] * size[0] + x[shown]] = shown  # the last to be written is the nearest
    covered = np.flatnonzero(top >= 0)
    return covered, faces[top[covered]], shares[top[covered]]


def voxelised(mesh: Mesh, margin: int) -> Voxels:
    """Which whole-numbered points are inside a mesh, from the origin to `margin` beyond it."""
    columns, depth, faces, _ = next(_lattice(mesh, 1, [2]))
    entries = np.zeros(np.ceil(mesh.vertices.max(0)).astype(int) + margin + 1, dtype=np.int8)
    inward = -np.sign(mesh.area_vectors[faces, 2]).astype(np.int8)
    np.add.at(entries, (*columns.T, np.ceil(depth).astype(int)), inward)
    return entries.cumsum(2, dtype=np.int8) > 0


def contains(mesh: Mesh, points: Points) -> Mask:
    """Whether each point lies inside a closed, outward-facing mesh."""
    order = np.argsort(points[:, 0])
    inside = np.zeros(len(points), dtype=bool)
    for start in range(0, len(points), POINTS_AT_ONCE):
        rows = order[start : start + POINTS_AT_ONCE]
        inside[rows] = _windings(mesh, points[rows]) > 0
    return inside


def _windings(mesh: Mesh, points: Points) -> Array:
    """How many more times a ray along +z leaves than enters, from points that are sorted by x."""
    ys = np.sort(points[:, 1])
    x, y, _ = mesh.coordinates
    ranks = np.array([np.searchsorted(points[:, 0], x), np.searchsorted(ys, y)], dtype=np.int32)
    faces, first, counts = _spans(mesh, ranks)
    span, rank = _enumerated(counts[0])
    point = first[0, span] + rank
    y_rank = np.searchsorted(ys, points[:, 1])[point] - first[1, span]
    near = (y_rank >= 0) & (y_rank < counts[1, span])
    point = point[near]
    hit, depth, side, _ = _crossings(mesh.corners_of(faces[span[near]]), 2, points[point, :2])
    return np.bincount(point[hit], side * (depth > points[point[hit], 2]), len(points))
