"""A clean surface, and the same in its canonical pose: where every fit starts."""

from __future__ import annotations

from dataclasses import dataclass

from ..findings import Finding
from ..geometry.arrays import Vectors
from ..geometry.mesh import Mesh
from ..geometry.pose import Pose
from ..geometry.sampling import Samples
from ..geometry.spaces import Space
from .regions import Regions

SAMPLE_COUNT = 6000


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
