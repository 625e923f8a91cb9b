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
    unit,
)

BLOCK_FACES = 2**13  # so many faces' corners stay in the processor's cache


def face_blocks(faces: Faces) -> Iterator[tuple[slice, Array]]:
    """Each block's place among the faces, and its first, second and third corners (3, k)."""
    for start in range(0, len(faces), BLOCK_FACES):
        block = slice(start, start + BLOCK_FACES)
        yield block, np.ascontiguousarray(faces[block].T)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (n, 3) and triangles (m, 3), anticlockwise seen from outside."""

    vertices: Points
    faces: Faces

    def corners_of(self, faces: Indices | slice) -> Array:
        """The first, second and third corner of some faces: (3, k, 3)."""
        return self.vertices.take(self.faces[faces].T, axis=0)

    @cached_property
    def coordinates(self) -> Array:
        """The vertices' x, y and z (3, n). Sums and products run faster along whole rows."""
        return np.ascontiguousarray(self.vertices.T)

    @property
    def bounds(self) -> tuple[Vector, Vector]:
        """The lowest and the highest coordinates."""
        return self.coordinates.min(1), self.coordinates.max(1)

    @cached_property
    def area_vectors(self) -> Vectors:
        """Each face's normal, as long as its area."""
        doubled = np.empty((3, len(self.faces)))
        for block, corners in face_blocks(self.faces):
            a, b, c = self.coordinates.take(corners, axis=1).swapaxes(0, 1)
            u = b - a
            v = c - a
            for axis in range(3):
                doubled[axis, block] = u[axis - 2] * v[axis - 1] - u[axis - 1] * v[axis - 2]
        return np.multiply(doubled, 0.5, out=doubled).T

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
        offsets = self.coordinates - self.coordinates.mean(1, keepdims=True)
        volumes = np.empty(len(self.faces))
        for block, corners in face_blocks(self.faces):
            volumes[block] = dot(offsets.take(corners[0], axis=1).T, self.area_vectors[block]) / 3
        return volumes

    @property
    def volume(self) -> float:
        """The enclosed volume, negative if the mesh is inside out."""
        return float(self.cone_volumes.sum())

    @cached_property
    def vertex_normals(self) -> Vectors:
        """Unit normals, weighted by the areas of the faces around each vertex."""
        return unit(self._summed_at_vertices(self.area_vectors))

    @cached_property
    def vertex_areas(self) -> Scalars:
        """A third of the area of the faces around each vertex."""
        return self._summed_at_vertices(self.areas[:, None])[:, 0] / 3

    def _summed_at_vertices(self, values: Array) -> Array:
        """The sum of the rows of `values` (m, k) over the faces around each vertex."""
        sums = np.zeros((values.shape[1], len(self.vertices)))
        for corner in map(np.ascontiguousarray, self.faces.T):
            for total, column in zip(sums, values.T):
                total += np.bincount(corner, column, len(total))
        return sums.T

    @cached_property
    def edges(self) -> Edges:
        """Each pair of neighbouring vertices, once."""
        starts = self.faces.ravel().astype(np.int64)
        ends = self.faces[:, [1, 2, 0]].ravel()
        keys = np.sort(np.minimum(starts, ends) << 32 | np.maximum(starts, ends))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])

    @cached_property
    def centre(self) -> Vector:
        """The centre of the surface's area."""
        return self.coordinates @ self.vertex_areas / self.area

    def covariance(self) -> Matrix3:
        """The second moments of the surface's area about its centre.

        A triangle's are its area times (aa' + bb' + cc' + ss') / 12, where s = a + b + c.
        """
        offsets = self.coordinates - self.centre[:, None]
        moments = (offsets * (3 * self.vertex_areas)) @ offsets.T
        for block, corners in face_blocks(self.faces):
            sums = offsets.take(corners, axis=1).sum(1)
            moments += (sums * self.areas[block]) @ sums.T
        return moments / (12 * self.area)

    def transformed(self, matrix: Affine) -> Mesh:
        """The mesh under a 4 x 4 affine matrix; a mirror image still faces outward."""
        faces = self.faces if np.linalg.det(matrix[:3, :3]) > 0 else self.faces[:, ::-1]
        return Mesh(self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces)

    def turned_over(self, turn: Mask) -> Mesh:
        """The mesh with the faces picked by a mask facing the other way."""
        if not turn.any():
            return self
        faces = self.faces.copy()
        np.copyto(faces[:, 0], self.faces[:, 2], where=turn)
        np.copyto(faces[:, 2], self.faces[:, 0], where=turn)
        return Mesh(self.vertices, faces)

    def subset(self, keep: Mask) -> Mesh:
        """The faces picked by a mask, with only the vertices that they use."""
        faces = self.faces if keep.all() else self.faces.compress(keep, axis=0)
        used = np.zeros(len(self.vertices), dtype=bool)
        used[faces] = True
        if faces is self.faces and used.all():
            return self
        return Mesh(self.vertices.compress(used, axis=0), (np.cumsum(used) - 1).take(faces))
