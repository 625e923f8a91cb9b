"""Rigid frames: a shape's canonical pose, and the rotation between corresponding points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import Affine, Matrix3, Points, Scalars, Vector
from .mesh import Mesh
from .spaces import affine

RADIUS_IN_RMS = 1.8  # puts an elongated organ roughly in the unit sphere


@dataclass(frozen=True, eq=False)
class Pose:
    """A centre, a rotation whose columns are the longest to shortest axes, and a size."""

    centre: Vector
    axes: Matrix3
    scale: float

    @classmethod
    def of(cls, mesh: Mesh) -> Pose:
        """From exact surface moments, so the meshing has no say. The axes' signs are arbitrary."""
        return cls._from_moments(mesh.centre, mesh.covariance())

    @classmethod
    def of_points(cls, points: Points) -> Pose:
        """From the moments of points."""
        return cls._from_moments(points.mean(0), np.cov(points.T))

    @classmethod
    def _from_moments(cls, centre: Vector, covariance: Matrix3) -> Pose:
        variances, axes = np.linalg.eigh(covariance)
        axes = axes[:, ::-1]
        return cls(
            centre,
            axes * np.sign(np.linalg.det(axes)),
            RADIUS_IN_RMS * float(np.sqrt(variances.sum())),
        )

    @property
    def matrix(self) -> Affine:
        """`to_world` as a 4 x 4 matrix."""
        return affine(self.scale * self.axes, self.centre)

    def to_local(self, points: Points) -> Points:
        """World points in the canonical frame."""
        return (points - self.centre) @ (self.axes / self.scale)

    def local_mesh(self, mesh: Mesh) -> Mesh:
        """A world mesh in the canonical frame."""
        local = Mesh(self.to_local(mesh.vertices), mesh.faces)
        # Turning the area vectors is several times faster than finding them again.
        vars(local)["area_vectors"] = (self.axes.T / self.scale**2 @ mesh.area_vectors.T).T
        return local

    def to_world(self, points: Points) -> Points:
        """Canonical points in the world."""
        return points @ (self.axes.T * self.scale) + self.centre


def third_moments(points: Points, weights: Scalars) -> Vector:
    """Third moments of a posed surface that tell each axis from its reverse.

    They are positive if the shape tapers along x, and if its ends are bent towards y and z.
    """
    x, y, z = points.T
    return np.array([x * (x * x - y * y - z * z), y * x * x, z * (x * x + y * y)]) @ weights


def kabsch_rotation(source: Points, target: Points) -> Matrix3:
    """Kabsch's rotation R, for which centred `source @ R` is closest to centred `target`."""
    left, _, right = np.linalg.svd((source - source.mean(0)).T @ (target - target.mean(0)))
    left[:, -1] *= np.sign(np.linalg.det(left @ right))
    return left @ right
