"""S-reps as Euclidean vectors, all in mm. docs/statistics.md gives the equations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, Indices, Scalars, Vectors, dot, norm, unit
from ...stats.blocks import Cases, blocks_of, mean_row

MEAN_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class EuclideanFeatures:
    """Sheet points as they are, and each spoke by its logarithm at the mean spoke.

    Attributes:
        bases: The sheet point that each spoke leaves.
        lengths: Each spoke's geometric mean length.
        directions: Each spoke's Frechet mean direction.
    """

    bases: Indices
    lengths: Scalars
    directions: Vectors

    @classmethod
    def of(cls, control_points: Cases, bases: Indices) -> EuclideanFeatures:
        """About the mean of aligned s-reps (cases, sheet points + spokes, 3)."""

        def spokes() -> Iterator[Array]:
            return (_spokes(block, bases) for block in blocks_of(control_points))

        mean = unit(mean_row(map(unit, spokes())))
        for _ in range(MEAN_ROUNDS):
            mean = _exp(mean, mean_row(_log(mean, unit(block)) for block in spokes()))
        lengths = np.exp(mean_row(np.log(norm(block)) for block in spokes()))
        return cls(bases, lengths, mean)

    def encode(self, control_points: Array) -> Array:
        """(cases, features). A spoke's length lies along its mean, and its turn across it."""
        spokes = _spokes(control_points, self.bases)
        growth = np.log(norm(spokes) / self.lengths)[..., None] * self.directions
        logarithms = self.lengths[:, None] * (growth + _log(self.directions, unit(spokes)))
        sheet = control_points[:, : -len(self.bases)]
        return np.concatenate([sheet, logarithms], axis=1).reshape(len(spokes), -1)

    def decode(self, features: Scalars) -> Array:
        """The control points of one vector."""
        sheet, logarithms = np.split(features.reshape(-1, 3), [-len(self.bases)])
        logarithms = logarithms / self.lengths[:, None]
        growth = dot(logarithms, self.directions)
        directions = _exp(self.directions, logarithms - growth[:, None] * self.directions)
        spokes = (self.lengths * np.exp(growth))[:, None] * directions
        return np.concatenate([sheet, sheet[self.bases] + spokes])


def _spokes(control_points: Array, bases: Indices) -> Array:
    return control_points[:, -len(bases) :] - control_points[:, bases]


def _log(origins: Vectors, directions: Array) -> Array:
    """The sphere's logarithm: the tangent that is as long as the arc to each direction."""
    cosines = dot(directions, origins)
    tangents = directions - cosines[..., None] * origins
    return np.arctan2(norm(tangents), cosines)[..., None] * unit(tangents)


def _exp(origins: Vectors, tangents: Vectors) -> Vectors:
    angles = norm(tangents)[:, None]
    return np.cos(angles) * origins + np.sin(angles) * unit(tangents)
