"""Cuts through a mesh, which can be followed on any mesh whose vertices correspond."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Array, Edges, Points, Scalars, Vectors, dot, norm
from .mesh import Mesh


class Sections:
    """Where some planes cut a mesh: a straight piece in each triangle that is cut.

    With `nearest_loop`, each keeps only the loop that passes nearest to its origin, so that a plane
    through one limb of a horseshoe takes no account of the other.
    """

    def __init__(self, mesh: Mesh, origins: Points, normals: Vectors, nearest_loop: bool) -> None:
        cuts = [_cut(mesh, *plane, nearest_loop) for plane in zip(origins, normals)]
        self._edges, self._shares = map(np.concatenate, zip(*cuts))
        self._section = np.repeat(np.arange(len(cuts)), [len(edges) for edges, _ in cuts])
        self._count = len(cuts)
        self._lengths = norm(np.subtract(*self._ends(mesh.vertices)))

    def _ends(self, values: Array) -> Array:
        return _interpolated(values, self._edges, self._shares).swapaxes(0, 1)

    def _sums(self, values: Scalars) -> Scalars:
        return np.bincount(self._section, values, self._count)

    def areas(self, vertices: Points, normals: Vectors) -> Scalars:
        """What each encloses on a closed mesh, as seen along its normal. Holes do not count."""
        starts, ends = self._ends(vertices)
        return np.abs(self._sums(dot(np.cross(starts, ends), normals[self._section]))) / 2

    def means(self, values: Scalars) -> Scalars:
        """Those of the vertices' values along each."""
        totals = self._sums(self._lengths * self._ends(values).mean(0))
        return totals / self._sums(self._lengths).clip(1e-300)

    def ranges(self, values: Scalars) -> Scalars:
        """The greatest less the least of the vertices' values along each."""
        parts = np.split(
            self._ends(values), np.searchsorted(self._section, range(1, self._count)), 1
        )
        return np.array([np.ptp(part) if part.size else 0 for part in parts])


def _cut(mesh: Mesh, origin: Points, normal: Vectors, nearest_loop: bool) -> tuple[Edges, Array]:
    """For both ends of each piece, its edge (pieces, 2, 2) and its share of the way along that."""
    heights = (mesh.vertices - origin) @ normal
    sides = np.stack([mesh.faces, np.roll(mesh.faces, -1, axis=1)], axis=-1)
    from_above, to_above = np.moveaxis(heights[sides] > 0, -1, 0)
    edges = np.stack([sides[to_above & ~from_above], sides[from_above & ~to_above][:, ::-1]], 1)
    below, above = np.moveaxis(heights[edges], -1, 0)
    shares = below / (below - above)
    if not (nearest_loop and len(edges)):
        return edges, shares
    nodes = np.unique(edges @ [len(heights), 1], return_inverse=True)[1].reshape(-1, 2)
    graph = sparse.csr_matrix((np.ones(len(nodes)), nodes.T), shape=(nodes.max() + 1,) * 2)
    loops = connected_components(graph, directed=False)[1][nodes[:, 0]]
    starts = _interpolated(mesh.vertices, edges, shares)[:, 0]
    kept = loops == loops[norm(starts - origin).argmin()]
    return edges[kept], shares[kept]


def _interpolated(values: Array, edges: Edges, shares: Array) -> Array:
    first, second = values[edges[..., 0]], values[edges[..., 1]]
    return first + shares.reshape(shares.shape + (1,) * (values.ndim - 1)) * (second - first)
