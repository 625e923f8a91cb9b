"""Every surface is matched without its place and its size."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.arrays import Affine, Cloud, Matrix3, Points, Vector
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches, cube_side
from ...geometry.pose import Pose
from ...geometry.sampling import Samples
from ...geometry.spaces import affine

COARSE_SIDE = 0.13  # in root mean square radii: that of a coarse patch,
LEAST_PATCHES = 600  # unless they would then be fewer than this
DRAFT_SAMPLES = 4000


@dataclass(frozen=True, eq=False)
class UnitSurface:
    """A mesh about its centre, with a root mean square radius of one.

    Attributes:
        mesh: That mesh.
        centre: Where it was.
        size: What its radius was.
        axes: The columns that its x, y and z were.
    """

    mesh: Mesh
    centre: Vector
    size: float
    axes: Matrix3

    @classmethod
    def of(cls, mesh: Mesh, axes: Matrix3 | None = None) -> UnitSurface:
        """Along these axes, which may be left-handed, or else along the world's."""
        size = float(np.sqrt(np.trace(mesh.covariance())))
        axes = np.eye(3) if axes is None else axes
        to_unit = affine(axes.T / size, -axes.T @ mesh.centre / size)
        return cls(mesh.transformed(to_unit), mesh.centre, size, axes)

    @property
    def matrix(self) -> Affine:
        """`to_world` as a 4 x 4 matrix."""
        return affine(self.size * self.axes, self.centre)

    def to_world(self, points: Points) -> Points:
        """Points of this frame, where the mesh was."""
        return self.size * points @ self.axes.T + self.centre

    def to_unit(self, points: Points) -> Points:
        """The inverse of `to_world`."""
        return (points - self.centre) @ self.axes / self.size

    @cached_property
    def principal_axes(self) -> Matrix3:
        """Columns along its length, its width and its depth."""
        return Pose.of(self.mesh).axes

    def sampled(self, count: int) -> Patches:
        """About so many points of the surface, whatever its triangles are like."""
        samples = Samples.of(self.mesh, count)
        return Patches(samples.points, samples.normals, samples.weights)

    @property
    def coarse_side(self) -> float:
        """That of the cubes which give its coarse patches."""
        return min(COARSE_SIDE, cube_side(self.mesh.area, LEAST_PATCHES))

    def coarse(self, patches: Patches) -> Patches:
        """Its patches, merged into those by which poses are found and the field starts."""
        return patches.merged(self.coarse_side)[0]


def draft_of(mesh: Mesh) -> Cloud:
    """A surface's coarse patches, where it lies."""
    surface = UnitSurface.of(mesh)
    patches = surface.coarse(surface.sampled(DRAFT_SAMPLES))
    return replace(patches, points=surface.to_world(patches.points)).cloud()


def centre_and_size(draft: Cloud) -> tuple[Vector, float]:
    """A draft's centre and its root mean square radius."""
    patches = Patches.of_cloud(draft.astype(float))
    centre = patches.weights @ patches.points
    return centre, float(np.sqrt(patches.weights @ np.square(patches.points - centre).sum(1)))


def unit_patches(draft: Cloud) -> Patches:
    """A draft about its centre, at unit size."""
    centre, size = centre_and_size(draft)
    patches = Patches.of_cloud(draft.astype(float))
    return replace(patches, points=(patches.points - centre) / size)
