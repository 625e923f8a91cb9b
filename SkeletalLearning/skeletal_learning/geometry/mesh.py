"""A triangle mesh and its exact integrals."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import (
    Affine,
    Array,
    Edges,
    Faces,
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


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices (n, 3) and triangles (m, 3), anticlockwise seen from outside."""

    vertices: Points
    faces: Faces

    @cached_property
    def corners(self) -> Array:
        """The first, second and third corner of every face: (3, m, 3)."""
        return self.vertices.take(self.faces.T, axis=0)

    @cached_property
    def face_bounds(self) -> tuple[Array, Array]:
        """The lowest and the highest coordinates (m, 3) of every face."""
        return self.corners.min(0), self.corners.max(0)

    @cached_property
    def area_vectors(self) -> Vectors:
        """Each face's normal, as long as its area."""
        a, b, c = self.corners
        return np.cross(b - a, c - a) / 2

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
        return dot(self.corners[0] - self.vertices.mean(0), self.area_vectors) / 3

    @property
    def volume(self) -> float:
        """The enclosed volume, negative if the mesh is inside out."""
        return float(self.cone_volumes.sum())

    @cached_property
    def vertex_normals(self) -> Vectors:
        """Unit normals, weighted by the areas of the faces around each vertex."""
        return unit(
            np.sum(
                [sum_by(corner, self.area_vectors, len(self.vertices)) for corner in self.faces.T],
                axis=0,
            )
        )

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
        return (self.areas @ self.corners).sum(0) / (3 * self.area)

    def covariance(self) -> Matrix3:
        """The second moments of the surface's area about its centre."""
        corners = self.corners - self.centre
        terms = (*corners, corners.sum(0))
        return np.sum([(term.T * self.areas) @ term for term in terms], axis=0) / (12 * self.area)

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
