"""Well-shaped triangles for a surface of any form: the dual of a centroidal Voronoi diagram on it.

The cells grow along the surface, so two walls that are close together stay apart. A turn of the
normal counts as a distance too, so ridges and tips get more vertices than flat parts do.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .arrays import Array, Edges, Faces, Indices, Mask, Scalars, dot, norm, sum_by
from .cleaning import rim_edges
from .mesh import Mesh

BENDING = 1.0  # in spacings: the distance that a turn of one radian counts as
LONGEST_EDGE = 0.9  # in spacings, of the mesh that the cells grow on
LLOYD_ROUNDS = 4


def even_mesh(mesh: Mesh, count: int) -> Mesh:
    """The same surface with about `count` vertices. Its pieces, handles and rims are kept."""
    lifted = np.hstack([mesh.vertices, BENDING * np.sqrt(mesh.area / count) * mesh.vertex_normals])
    spacing = np.sqrt(_areas(lifted, mesh.faces).sum() / count)
    lifted, faces = refined(lifted, mesh.faces, LONGEST_EDGE * spacing)
    fine = Mesh(lifted[:, :3], faces)
    graph = _graph(lifted, fine.edges)
    is_on_rim = np.zeros(len(lifted), dtype=bool)
    is_on_rim[rim_edges(faces)] = True
    seeds = _spread_seeds(fine.vertex_areas, graph, count)
    for _ in range(LLOYD_ROUNDS):
        cells = _cells(graph, seeds)
        centres, seeds = _centres(lifted, fine.vertex_areas, cells, is_on_rim)
    dual = _net_faces(cells[faces][(cells[faces] >= 0).all(1)])
    return Mesh(centres[:, :3], dual).subset(np.ones(len(dual), dtype=bool))


def _areas(vertices: Array, faces: Faces) -> Scalars:
    """The triangles' areas, in any number of dimensions."""
    a, b, c = vertices[faces.T]
    squares = dot(b - a, b - a) * dot(c - a, c - a) - dot(b - a, c - a) ** 2
    return np.sqrt(np.maximum(squares, 0)) / 2


def refined(vertices: Array, faces: Faces, longest: float) -> tuple[Array, Faces]:
    """The same surface, with edges halved until none is longer than this."""
    finished = []
    while len(faces):
        sides = np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1)
        lengths = norm(vertices[sides[..., 0]] - vertices[sides[..., 1]])
        is_long = lengths > longest
        is_split = is_long.any(1)
        finished.append(faces[~is_split])
        faces, sides, is_long = faces[is_split], sides[is_split], is_long[is_split]
        halved, place = _distinct_edges(sides[is_long])
        middles = np.full(faces.shape, -1)
        middles[is_long] = len(vertices) + place
        vertices = np.concatenate([vertices, vertices[halved].mean(1)])
        faces = _split(faces, middles, lengths[is_split])
    return vertices, np.concatenate(finished)


def _distinct_edges(edges: Edges) -> tuple[Edges, Indices]:
    keys = edges.min(1).astype(np.int64) << 32 | edges.max(1)
    _, first, place = np.unique(keys, return_index=True, return_inverse=True)
    return edges[first], place


def _split(faces: Faces, middles: Faces, lengths: Array) -> Faces:
    """Halve each face at each side that has a middle vertex, the longest side first."""
    finished = [faces[:0]]
    while len(faces):
        order = (lengths.argmax(1)[:, None] + np.arange(3)) % 3
        (a, b, c), (ab, bc, ca), (_, b_to_c, c_to_a) = (
            np.take_along_axis(rows, order, 1).T for rows in (faces, middles, lengths)
        )
        none = np.full(len(a), -1)
        faces = np.hstack([[a, ab, c], [ab, b, c]]).T
        middles = np.hstack([[none, none, ca], [none, bc, none]]).T
        lengths = np.hstack([[none, none, c_to_a], [none, b_to_c, none]]).T
        is_waiting = (middles >= 0).any(1)
        finished.append(faces[~is_waiting])
        faces, middles, lengths = faces[is_waiting], middles[is_waiting], lengths[is_waiting]
    return np.concatenate(finished)


def _graph(vertices: Array, edges: Edges) -> sparse.csr_matrix:
    starts, ends = np.concatenate([edges, edges[:, ::-1]]).T
    lengths = norm(vertices[starts] - vertices[ends]) + 1e-30
    return sparse.csr_matrix((lengths, (starts, ends)), (len(vertices),) * 2)


def _spread_seeds(areas: Scalars, graph: sparse.csr_matrix, count: int) -> Indices:
    """A few at random, and then again and again the farthest vertex of the widest cells."""
    seeds = np.random.default_rng(0).choice(len(areas), 1 + count // 6, p=areas / areas.sum())
    seeds = np.unique(seeds)
    while len(seeds) < min(count, len(areas)):
        distances, _, nearest = dijkstra(graph, True, seeds, True, min_only=True)
        order = np.argsort(-distances, kind="stable")
        farthest = order[np.sort(np.unique(nearest[order], return_index=True)[1])]
        seeds = np.union1d(seeds, farthest[: min(1 + 3 * len(seeds) // 5, count - len(seeds))])
    return seeds


def _cells(graph: sparse.csr_matrix, seeds: Indices) -> Indices:
    """Each vertex's nearest seed along the surface, or -1 on a piece that has none."""
    nearest = dijkstra(graph, True, seeds, True, min_only=True)[2]
    return np.where(nearest < 0, -1, np.searchsorted(seeds, nearest))


def _centres(
    vertices: Array, areas: Scalars, cells: Indices, is_on_rim: Mask
) -> tuple[Array, Indices]:
    """Each cell's centre, and the vertices that are nearest to them. On a rim, only it counts."""
    has_rim = np.isin(cells, cells[is_on_rim])
    members = np.flatnonzero((cells >= 0) & (is_on_rim | ~has_rim))
    cells = cells[members]
    weights = areas[members, None] + 1e-30
    sums = sum_by(cells, np.hstack([weights * vertices[members], weights]), cells.max() + 1)
    centres = sums[:, :-1] / sums[:, -1:]
    offsets = vertices[members] - centres[cells]
    order = np.lexsort([dot(offsets, offsets), cells])
    return centres, np.sort(members[order[np.diff(cells[order], prepend=-1) > 0]])


def _net_faces(faces: Faces) -> Faces:
    """Each face of three different vertices, once. Two that face opposite ways cancel."""
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(1)]
    ways = np.sign(np.roll(faces, -1, axis=1) - faces).sum(1)
    distinct, place = np.unique(np.sort(faces, axis=1), axis=0, return_inverse=True)
    net = np.bincount(place.ravel(), ways)
    return np.where(net[:, None] > 0, distinct, distinct[:, ::-1])[net != 0]
