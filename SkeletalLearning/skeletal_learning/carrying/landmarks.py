"""Landmarks that follow a study's corresponding vertices."""

from __future__ import annotations

from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist

from ..errors import InputError, listed
from ..geometry.arrays import Array, Points, Scalars, dot, norm
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.patches import drawn
from ..io.markups import Landmarks
from ..study.seam.procrustes import nearest_orthogonal

# In root mean square radii.
FARTHEST_OUTSIDE = 0.15
NEIGHBOURHOOD = 0.15  # the least deviation of the Gaussian over which the local turn is found

NEIGHBOURS = 1000  # vertices, among which that is done
MOST_PAIRED = 150  # landmarks; the distances of more would not fit in a spreadsheet's row


class Anchors:
    """Each landmark as a place on a triangle, and an offset that turns and grows with the shape.

    The landmarks and their `source` are in the aligned space, whose unit is `unit_mm`.

    Attributes:
        names: The landmarks'.
        gaps: How far each is from the surface that it was made on, in mm.
    """

    def __init__(self, landmarks: Landmarks, source: Mesh, unit_mm: float) -> None:
        self.names = landmarks.names
        feet, faces = ClosestPoints(source)(landmarks.points)
        self._corners = source.faces[faces]
        self._shares = _barycentric(feet, source.vertices[self._corners])
        self._offsets = landmarks.points - feet
        gaps = norm(self._offsets)
        self.gaps = unit_mm * gaps
        size = float(np.sqrt(np.trace(source.covariance())))
        outward = source.vertex_normals[self._corners].sum(1)
        self._require_near((gaps > FARTHEST_OUTSIDE * size) & (dot(self._offsets, outward) > 0))

        self._neighbours, areas = drawn(source.vertex_areas, NEIGHBOURS)
        around = source.vertices[self._neighbours]
        widths = np.maximum(2 * gaps, NEIGHBOURHOOD * size)[:, None]
        weights = areas * np.exp(-cdist(landmarks.points, around, "sqeuclidean") / (2 * widths**2))
        weights /= weights.sum(1, keepdims=True)
        centred = around - (weights @ around)[:, None]
        spreads = dot(weights, dot(centred, centred))
        self._levers = (weights / spreads[:, None])[..., None] * centred

    def _require_near(self, are_far: Array) -> None:
        if are_far.any():
            names = [name for name, is_far in zip(self.names, are_far) if is_far]
            raise InputError(
                f"landmarks lie up to {self.gaps[are_far].max():.3g} mm outside the surface "
                f"({listed(names, 5)})"
            )

    def on(self, vertices: Points) -> Points:
        """The landmarks on a shape whose vertices correspond, and which has the source's hand."""
        moments = vertices[self._neighbours].T @ self._levers
        turns = nearest_orthogonal(moments)
        scales = (turns * moments).sum((1, 2))
        offsets = scales[:, None] * np.einsum("kij,kj->ki", turns, self._offsets)
        return np.einsum("kc,kcx->kx", self._shares, vertices[self._corners]) + offsets


def _barycentric(points: Points, corners: Array) -> Array:
    """The shares (k, 3) of each triangle's corners (k, 3, 3) in a point on it."""
    spokes = corners - points[:, None]
    opposite = norm(np.cross(np.roll(spokes, -1, 1), np.roll(spokes, -2, 1))) + 1e-30
    return opposite / opposite.sum(1, keepdims=True)


def distance_names(names: list[str]) -> list[str]:
    """The headings of `distances`."""
    pairs = combinations(names if len(names) <= MOST_PAIRED else (), 2)
    return ["centroid_size_mm", *(f"{first}_to_{second}_mm" for first, second in pairs)]


def distances(points: Points) -> Scalars:
    """The landmarks' centroid size, and then the distance between each two."""
    size = np.linalg.norm(points - points.mean(0))
    return np.append(size, pdist(points) if len(points) <= MOST_PAIRED else [])
