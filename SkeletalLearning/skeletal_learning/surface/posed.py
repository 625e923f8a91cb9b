"""A clean surface in its canonical pose, with samples: where every fit starts."""

from __future__ import annotations

from dataclasses import dataclass

from ..geometry.mesh import Mesh
from ..geometry.pose import Pose
from ..geometry.sampling import Samples
from .loading import Surface

SAMPLE_COUNT = 6000


@dataclass(frozen=True, eq=False)
class PosedSurface:
    """A surface with its canonical pose, and its mesh and samples in that pose."""

    surface: Surface
    pose: Pose
    mesh: Mesh
    samples: Samples

    @classmethod
    def of(cls, surface: Surface, count: int = SAMPLE_COUNT) -> PosedSurface:
        """Pose and sample a surface."""
        pose = Pose.of(surface.mesh)
        mesh = pose.local_mesh(surface.mesh)
        return cls(surface, pose, mesh, Samples.of(mesh, count))
