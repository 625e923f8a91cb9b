"""A triangle mesh and its exact integrals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import (
    Affine,
    Array,
    Edges,
    Faces,
    Indices,
    Mask,
    Matrix3,
    Points,
    Scalars,
    Vector,
    Vectors,
    dot,
    norm,
    sum_by,
    unit,
)

BLOCK_FACES = 2**15  # so many faces' corners stay in the processor's cache
MOST_KEPT = 2**21  # a mesh with more faces is measured without keeping its corners


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (n, 3) and triangles (m, 3), anticlockwise seen from outside."""

    vertices: Points
    faces: Faces

    def corners_of(self, faces: Indices | slice) -> Array:
        """The first, second and third corner of some faces: (3, k, 3)."""
        return self.vertices.take(self.faces[faces].T, axis=0)

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        """The faces and their corners, a block at a time."""
        for start in range(0, max(len(self.faces), 1), BLOCK_FACES):
            block = slice(start, start + BLOCK_FACES)
            yield block, self.corners_of(block) if self._is_large else self.corners[:, block]

    @property
    def _is_large(self) -> bool:
        return len(self.faces) > MOST_KEPT

    @cached_property
    def corners(self) -> Array:
        """The corners of every face: (3, m, 3). They are bulky; `corners_of` keeps nothing."""
        return self.corners_of(slice(None))

    @property
    def face_bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest coordinates (m, 3) of every face."""
        return self._find_face_bounds() if self._is_large else self._kept_face_bounds

    @cached_property
    def _kept_face_bounds(self) -> tuple[Array, Array]:
        return self._find_face_bounds()

    def _find_face_bounds(self) -> tuple[Array, Array]:
        low, high = np.empty((2, len(self.faces), 3))
        for block, corners in self._blocks():
            corners.min(0, out=low[block])
            corners.max(0, out=high[block])
        return low, high

    @cached_property
    def area_vectors(self) -> Vectors:
        """Each face's normal, as long as its area."""
        vectors = np.empty((len(self.faces), 3))
        for block, (a, b, c) in self._blocks():
            vectors[block] = np.cross(b - a, c - a) / 2
        return vectors

    @cached_property
    def areas(self) -> Scalars:
        """Each face's area."""
        return norm(self.area_vectors)

    @cached_property
    def area(self) -> float:
        """The total area."""
        return float(self.areas.sum())

    @cached_property
    def cone_volumes(self) -> Scalars:
        """Signed volumes of the cones from the vertex mean to each face."""
        apex_to_faces = (self.vertices - self.vertices.mean(0)).take(self.faces[:, 0], axis=0)
        return dot(apex_to_faces, self.area_vectors) / 3

    @property
    def volume(self) -> float:
        """The enclosed volume, negative if the mesh is inside out."""
        return float(self.cone_volumes.sum())

    @cached_property
    def vertex_normals(self) -> Vectors:
        """Unit normals, weighted by the areas of the faces around each vertex."""
        vectors = self.area_vectors
        sums = np.zeros(self.vertices.shape)
        for corner in self.faces.T:
            sums += sum_by(np.ascontiguousarray(corner), vectors, len(sums))
        return unit(sums)

    @cached_property
    def vertex_areas(self) -> Scalars:
        """A third of the area of the faces around each vertex."""
        return np.bincount(self.faces.ravel(), np.repeat(self.areas, 3), len(self.vertices)) / 3

    @cached_property
    def edges(self) -> Edges:
        """Each pair of neighbouring vertices, once."""
        pairs = np.column_stack([self.faces.ravel(), self.faces[:, [1, 2, 0]].ravel()])
        return np.unique(np.sort(pairs, axis=1), axis=0)

    @cached_property
    def centre(self) -> Vector:
        """The centre of the surface's area."""
        moments = [(self.areas[block] @ corners).sum(0) for block, corners in self._blocks()]
        return np.sum(moments, axis=0) / (3 * self.area)

    def covariance(self) -> Matrix3:
        """The second moments of the surface's area about its centre."""
        moments = np.zeros((3, 3))
        for block, corners in self._blocks():
            offsets = corners - self.centre
            for term in (*offsets, offsets.sum(0)):
                moments += (term.T * self.areas[block]) @ term
        return moments / (12 * self.area)

    def transformed(self, matrix: Affine) -> Mesh:
        """The mesh under a 4 x 4 affine matrix; a mirror image still faces outward."""
        faces = self.faces if np.linalg.det(matrix[:3, :3]) > 0 else self.faces[:, ::-1]
        return Mesh(self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)

    def subset(self, keep: Mask) -> Mesh:
        """The faces picked by a mask, with only the vertices that they use."""
        faces = self.faces if keep.all() else self.faces[keep]
        used = np.zeros(len(self.vertices), dtype=bool)
        used[faces] = True
        if faces is self.faces and used.all():
            return self
        return Mesh(self.vertices[used], (np.cumsum(used) - 1)[faces])
