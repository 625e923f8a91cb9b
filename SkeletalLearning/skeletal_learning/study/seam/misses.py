"""Where a fit and its input lie apart, in a picture and as points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, Matrix3, Points, Scalars, dot, norm
from ...geometry.drawing import CASE_SIZE, ERROR_RAMP, FROM_EDGE, Camera, Raster, coloured
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree

MOST_POINTS = 200
RING = 7  # pixels


@dataclass(frozen=True, eq=False)
class Misses:
    """The points of either surface that are over half of `limit` from the other.

    Attributes:
        surface: The input.
        gaps: About how far each of its vertices is from the fit.
        points: Those of the worst, worst first.
        distances: Theirs.
        limit: The distance that is drawn in full red.
    """

    surface: Mesh
    gaps: Scalars
    points: Points
    distances: Scalars
    limit: float

    @classmethod
    def of(cls, surface: Mesh, fit: Mesh, strays: Scalars | None, limit: float) -> Misses:
        """`strays` is how far each vertex of the fit is from the input, unless they lie on it."""
        gaps = _gaps(surface.vertices, fit)
        points, distances = surface.vertices, gaps
        if strays is not None:
            points, distances = np.vstack([points, fit.vertices]), np.append(gaps, strays)
        far = np.flatnonzero(distances > limit / 2)
        far = far[np.argsort(-distances[far], kind="stable")][:: 1 + len(far) // MOST_POINTS]
        return cls(surface, gaps, points[far], distances[far], limit)

    def picture(self, from_up: Matrix3, closed: bool) -> Array:
        """The input in the colours of its gaps, with the worst place ringed and facing us."""
        vertices = self.surface.vertices
        if len(self.points):
            nearest = norm(vertices - self.points[0]).argmin()
            if self.surface.vertex_normals[nearest] @ from_up[2] < 0:
                from_up = FROM_EDGE @ FROM_EDGE @ from_up
        camera = Camera.framing(vertices, from_up, CASE_SIZE)
        colours = coloured(self.gaps, 0, self.limit, ERROR_RAMP)
        image = Raster(camera, self.surface, closed).painted(colours, shading=0.6)
        if len(self.points) and self.distances[0] >= self.limit:
            across, down = camera.place(self.points[0])
            rows, columns = np.indices(image.shape[:2])
            radii = np.hypot(columns - across, len(image) - rows - down)
            image[np.abs(radii - RING) < 1.2] = ERROR_RAMP[-1]
        return image


def _gaps(points: Points, mesh: Mesh) -> Scalars:
    """About how far each point is from the mesh, with each vertex taken for a small disc."""
    nearest = tree(mesh.vertices).query(points, eps=0.2)[1]
    offsets = points - mesh.vertices[nearest]
    across = np.abs(dot(offsets, mesh.vertex_normals[nearest]))
    return np.maximum(across, norm(offsets) - np.sqrt(mesh.vertex_areas[nearest]) / 2)
