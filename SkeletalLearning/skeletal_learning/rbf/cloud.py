"""The surface's samples, as a network is trained on them."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, Points, Scalars, Vectors, dot, norm, tangents, unit
from ..geometry.neighbours import tree

WITNESSES = 4  # the nearest samples, which must agree on which side a place lies
PATCH = 2  # normals are smoothed among the samples of so many units
SMOOTHING = 0.6  # and over this radius, in unit spacings
MOST_AVERAGED = 16
OPPOSITE = -0.1  # the cosine under which a normal belongs to a thin part's other side
ROUGH = 0.8  # the mean cosine between normals and their smoothed selves
FEWEST_TO_SMOOTH = 4
PATCHES_TO_JUDGE = 200


class OrientedCloud:
    """Points with outward normals, in an order that keeps neighbours together."""

    def __init__(self, points: Points, normals: Vectors) -> None:
        order = tree(points).indices
        self.points = points[order]
        self.normals = normals[order]
        self._tree = tree(self.points)

    def depths(self, places: Points) -> Scalars:
        """How far each place is inside the surface: negative outside, and 0 if that is in doubt."""
        gaps, near = self._tree.query(places, WITNESSES)
        offsets = self.points.take(near, axis=0) - places[:, None]
        sides = np.sign(dot(offsets, self.normals.take(near, axis=0))).sum(1)
        return (np.abs(sides) == WITNESSES) * np.sign(sides) * gaps[:, 0]

    def widened(self, reach: float) -> tuple[Points, Vectors]:
        """Each point and three round it in its plane, which teach a unit the normal too."""
        planes = np.stack(tangents(self.normals), 1)
        steps = np.array([[0, 0], [1, 0], [-0.5, 0.866], [-0.5, -0.866]]) @ planes
        return (self.points[:, None] + reach * steps).reshape(-1, 3), self.normals.repeat(4, axis=0)

    def normals_for(self, units: int, area: float) -> Vectors:
        """The normals, smoothed if they follow detail that is too fine for so many units.

        On the steps of a voxel mask, say, units would otherwise face along the steps.
        """
        count = len(self.points)
        size = PATCH * count // units
        if size < FEWEST_TO_SMOOTH:
            return self.normals
        radius = SMOOTHING * np.sqrt(area / units)
        patches = np.minimum(np.arange(0, count, size)[:, None] + np.arange(size), count - 1)
        some = patches[:: 1 + len(patches) // PATCHES_TO_JUDGE]
        if dot(self._smoothed(some, radius), self.normals[some]).mean() > ROUGH:
            return self.normals
        return self._smoothed(patches, radius).reshape(-1, 3)[:count]

    def _smoothed(self, patches: Array, radius: float) -> Array:
        """For the points of each patch (m, k), the mean normal of those near it on its own side."""
        points = self.points[patches]
        normals = self.normals[patches]
        sums = 1e-3 * normals
        for column in range(0, patches.shape[1], max(patches.shape[1] // MOST_AVERAGED, 1)):
            other = normals[:, column, None]
            near = norm(points - points[:, column, None]) < radius
            sums += (near & (dot(normals, other) > OPPOSITE))[..., None] * other
        return unit(sums)
