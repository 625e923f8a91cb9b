"""A clean surface, and the same in its canonical pose: where every fit starts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from ..findings import Finding
from ..geometry.arrays import Vectors, unit
from ..geometry.cleaning import count_handles
from ..geometry.mesh import Mesh
from ..geometry.pinholes import without_pinholes
from ..geometry.pose import Pose
from ..geometry.roughness import smoothed, staircase_share
from ..geometry.sampling import Samples
from ..geometry.spaces import Space
from .regions import Regions

SAMPLE_COUNT = 6000
WIDEST_PINHOLE = 0.1  # as a share of the size


@dataclass(frozen=True, eq=False)
class Surface:
    """A closed, outward-facing mesh, or a bare point cloud with any normals that it came with.

    One that joins several labels has `regions`.
    """

    mesh: Mesh
    space: Space | None
    findings: tuple[Finding, ...] = ()
    normals: Vectors | None = None
    regions: Regions | None = None


def staircase_findings(share: float) -> list[Finding]:
    """What to say of samples that were smoothed for this `staircase_share`."""
    message = "averaged out the surface's voxel staircase"
    return [Finding("input.staircase", "note", message)] if share > 0.5 else []


@dataclass(frozen=True, eq=False)
class PosedSurface:
    """A surface with its canonical pose, and its mesh and samples in that pose."""

    surface: Surface
    pose: Pose
    mesh: Mesh
    samples: Samples

    @classmethod
    def of(cls, surface: Surface) -> PosedSurface:
        """Pose and sample a surface."""
        pose = Pose.of(surface.mesh)
        mesh = pose.local_mesh(surface.mesh)
        return cls(surface, pose, mesh, Samples.of(mesh, SAMPLE_COUNT))

    @cached_property
    def handles(self) -> int:
        """The surface's genus."""
        return count_handles(self.mesh)

    @cached_property
    def closed_samples(self) -> Samples:
        """The samples without those in pinholes, which would draw a grid's tips inside."""
        if not self.handles:
            return self.samples
        return without_pinholes(self.mesh, self.samples, WIDEST_PINHOLE)

    @cached_property
    def _staircase(self) -> float:
        return staircase_share(self.samples)

    @cached_property
    def smooth_samples(self) -> Samples:
        """The closed samples without any voxel staircase, whose steps a grid would follow."""
        rough = self.closed_samples
        if not self._staircase:
            return rough
        smooth = smoothed(rough, self._staircase)
        points = rough.points + self._staircase * (smooth.points - rough.points)
        normals = rough.normals + self._staircase * (smooth.normals - rough.normals)
        return replace(rough, points=points, normals=unit(normals))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The surface's, and what `smooth_samples` did."""
        return (*self.surface.findings, *staircase_findings(self._staircase))
