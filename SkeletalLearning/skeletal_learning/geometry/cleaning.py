"""Turning triangles as people save them into closed, outward-facing parts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from .arrays import Array, Edges, Faces, Indices, Mask, Points, Scalars, chain_ends, sum_by
from .mesh import Mesh, face_blocks

WELD_TOLERANCE = 1e-7  # of the bounding box's longest side


@dataclass(frozen=True, eq=False)
class Parts:
    """A closed mesh whose connected parts are numbered from the largest volume down.

    In `mesh` they face as they came, and `inside_out` says which of them face inward.
    """

    mesh: Mesh
    part_of_face: Indices
    volumes: Scalars
    inside_out: Mask
    patched: Scalars  # for each part, the area that closes its holes over the area that it had
    is_given: Mask  # the faces that close no hole

    @cached_property
    def given_areas(self) -> Scalars:
        """Each part's area, without what closes its holes."""
        return np.bincount(self.part_of_face, self.mesh.areas * self.is_given)

    @property
    def open_share(self) -> float:
        """The area that closes all the holes, over the area that the mesh had."""
        return float(self.patched @ self.given_areas / self.given_areas.sum())

    @cached_property
    def _faces_by_part(self) -> list[Indices]:
        order = np.argsort(self.part_of_face, kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.part_of_face))[:-1])

    def part(self, index: int) -> Mesh:
        """One part on its own, facing outward. A small one takes time for its own size alone."""
        if index == 0:
            part = self.mesh.subset(self.part_of_face == 0)
        else:
            own = self.mesh.faces[self._faces_by_part[index]]
            used, faces = np.unique(own, return_inverse=True)
            part = Mesh(self.mesh.vertices[used], faces.reshape(-1, 3))
        return part.turned_over(np.full(len(part.faces), self.inside_out[index]))

    def extremes(self) -> Array:
        """The six outermost vertices of each part: (parts, 6, 3)."""
        count = len(self.volumes)
        part_of_vertex = np.full(len(self.mesh.vertices), count)  # one more, for unused vertices
        for corner in self.mesh.faces.T:
            part_of_vertex[corner] = self.part_of_face
        outermost = np.zeros((6, count + 1), dtype=np.intp)
        for vertices, reach in zip(outermost, (*-self.mesh.coordinates, *self.mesh.coordinates)):
            farthest = np.full(count + 1, -np.inf)
            np.maximum.at(farthest, part_of_vertex, reach)
            found = np.flatnonzero(reach == farthest[part_of_vertex])
            vertices[part_of_vertex[found]] = found
        return self.mesh.vertices[outermost.T[:count]]


def _components(pairs: Edges, size: int) -> Indices:
    graph = coo_matrix(
        (np.ones(len(pairs), dtype=bool), (pairs[:, 0], pairs[:, 1])), shape=(size, size)
    )
    return connected_components(graph, directed=False)[1]


def _edges(faces: Faces) -> Edges:
    return np.column_stack([faces.ravel(), faces[:, [1, 2, 0]].ravel()])


def _keys(edges: Edges) -> Array:
    """One integer for each edge, whichever way it runs."""
    return _undirected(*edges.astype(np.int64, copy=False).T)


def _sorted_keys(faces: Faces, key: Callable[[Indices, Indices], Array]) -> Array:
    """A key for each side of each face, from its start and its end."""
    keys = np.empty((3, len(faces)), dtype=np.int64)
    for block, corners in face_blocks(faces):
        starts = corners.astype(np.int64, copy=False)
        keys[:, block] = key(starts, starts[[1, 2, 0]])
    flat = keys.ravel()
    flat.sort()
    return flat


def _undirected(starts: Indices, ends: Indices) -> Array:
    keys = np.minimum(starts, ends)
    keys <<= 32
    keys |= np.maximum(starts, ends)
    return keys


def _directed(starts: Indices, ends: Indices) -> Array:
    """An edge's two directions have an even key and the odd one after it."""
    keys = _undirected(starts, ends)
    keys <<= 1
    keys |= starts < ends
    return keys


def is_watertight(faces: Faces) -> bool:
    """Whether each edge is run along once in each direction."""
    keys = _sorted_keys(faces, _directed)
    return len(keys) % 2 == 0 and bool((np.bitwise_xor(keys[::2], keys[1::2]) == 1).all())


def euler_characteristic(mesh: Mesh) -> int:
    """Two for each piece, less two for each handle and one for each hole."""
    keys = _sorted_keys(mesh.faces, _undirected)
    edges = 1 + np.count_nonzero(keys[1:] != keys[:-1])
    return int(len(mesh.vertices) - edges + len(mesh.faces))


def count_handles(mesh: Mesh) -> int:
    """The genus of one closed part."""
    return max((2 - euler_characteristic(mesh)) // 2, 0)


def weld(vertices: Points) -> tuple[Array, Array]:
    """The index of each distinct position's first vertex, and each vertex's place among those."""
    cells = np.rint(
        (vertices - vertices.min(0)) / (WELD_TOLERANCE * np.ptp(vertices, axis=0).max())
    )
    return _distinct_rows(cells)


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    order = np.lexsort(rows.T)
    new = np.concatenate([[True], np.diff(rows[order], axis=0).any(1)])
    place = np.empty(len(rows), dtype=np.intp)
    place[order] = np.cumsum(new) - 1
    return order[new], place


def _welded(mesh: Mesh) -> Mesh:
    """Coincident vertices joined, without the faces that then collapse or are listed twice."""
    first, place = weld(mesh.vertices)
    faces = place[mesh.faces]
    faces = faces[(faces != faces[:, [1, 2, 0]]).all(1)]
    if len(faces):
        faces = faces[_distinct_rows(np.sort(faces, axis=1))[0]]
    return Mesh(mesh.vertices[first], faces)


def _oriented(mesh: Mesh) -> Mesh:
    """Faces turned to agree with most of those that they are joined to by two-sided edges."""
    edges = _edges(mesh.faces)
    count = len(mesh.faces)
    keys = _keys(edges)
    order = np.argsort(keys)
    _, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    one = order[starts[sizes == 2]]
    other = order[starts[sizes == 2] + 1]
    flips, _ = agreeing_flips(
        np.column_stack([one // 3, other // 3]), edges[one, 0] == edges[other, 0], count
    )
    return mesh.turned_over(flips)


def agreeing_flips(pairs: Edges, clash: Mask, count: int) -> tuple[Array, Array]:
    """The fewest things to turn over so that linked `pairs` do not `clash`, and their groups."""
    # Each appears twice, as it is and turned over; agreeing copies are linked.
    links = pairs + np.outer(clash, [0, count])
    side = _components(np.concatenate([links, (links + count) % (2 * count)]), 2 * count)
    votes = np.bincount(side[:count], minlength=side.max() + 1) + np.linspace(
        0, 0.5, side.max() + 1
    )
    return votes[side[:count]] < votes[side[count:]], np.minimum(side[:count], side[count:])


def _part_of_face(mesh: Mesh) -> Indices:
    """Each vertex follows its lowest neighbours to a root. Few faces then join two roots."""
    following = np.arange(len(mesh.vertices))
    for _, corners in face_blocks(mesh.faces):
        lowest = corners.min(0)
        for corner in corners:
            np.minimum.at(following, corner, lowest)
    roots = chain_ends(following)
    is_root = roots == np.arange(len(roots))
    basin = (np.cumsum(is_root) - 1)[roots]
    links = [np.zeros((0, 2), dtype=np.intp)]
    for _, corners in face_blocks(mesh.faces):
        first, *others = basin.take(corners)
        for other in others:
            differ = np.flatnonzero(first != other)
            links.append(np.column_stack([first[differ], other[differ]]))
    joined = _components(np.concatenate(links), int(is_root.sum()))[basin][mesh.faces[:, 0]]
    return (np.cumsum(np.bincount(joined) > 0) - 1)[joined]


def without_crumbs(mesh: Mesh, volume: float) -> Mesh:
    """A closed mesh without the parts and cavities smaller than `volume`.

    The largest part always stays.
    """
    part = _part_of_face(mesh)
    if not part.any():
        return mesh
    volumes = np.abs(np.bincount(part, mesh.cone_volumes))
    return mesh.subset((volumes >= min(volume, volumes.max()))[part])


def rim_edges(faces: Faces) -> Edges:
    """The edges round the holes, each running as a face that closed its hole would run along it."""
    edges = _edges(faces)
    _, first, place = np.unique(_keys(edges), return_index=True, return_inverse=True)
    surplus = np.bincount(place, np.where(edges[:, 0] == edges[first[place], 0], 1, -1)).astype(
        np.intp
    )
    return np.repeat(
        np.where(surplus[:, None] > 0, edges[first, ::-1], edges[first]), np.abs(surplus), axis=0
    )


def with_holes_closed(mesh: Mesh) -> Mesh:
    """The mesh, followed by a fan of faces over each hole."""
    rim = rim_edges(mesh.faces)
    if not len(rim):
        return mesh
    hole = np.unique(_components(rim, len(mesh.vertices))[rim[:, 0]], return_inverse=True)[1]
    centres = sum_by(hole, mesh.vertices[rim[:, 0]], hole.max() + 1) / np.bincount(hole)[:, None]
    fans = np.column_stack([rim, len(mesh.vertices) + hole])
    return Mesh(np.concatenate([mesh.vertices, centres]), np.concatenate([mesh.faces, fans]))


def closed_parts(mesh: Mesh) -> Parts:
    """Weld, orient and close a mesh where it needs that, and find its parts."""
    given = len(mesh.faces)
    if not is_watertight(mesh.faces):
        mesh = _welded(mesh)
        given = len(mesh.faces)
        mesh = with_holes_closed(_oriented(mesh)) if given else mesh
    part = _part_of_face(mesh)
    volumes = np.bincount(part, mesh.cone_volumes)
    had = np.bincount(part[:given], mesh.areas[:given], len(volumes))
    patched = np.bincount(part[given:], mesh.areas[given:], len(volumes)) / np.maximum(had, 1e-300)
    order = np.argsort(-np.abs(volumes), kind="stable")
    return Parts(
        mesh,
        np.argsort(order)[part],
        np.abs(volumes)[order],
        volumes[order] < 0,
        patched[order],
        np.arange(len(part)) < given,
    )
