"""The files of a study's surfaces."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from ...geometry.arrays import Indices
from ...io.mesh_files import write_polydata
from ...io.names import POINTS_SUFFIX
from ...io.storage import write_text
from ..seam.protocols import FileSet
from .model import FittedSurface

PARTICLES = 1024  # of the vertices go in ShapeWorks' files
PARTICLE_SUFFIX = ".particles"


def file_set(
    stem: str, has_skeleton: bool, particles: str = "", chosen: Indices | None = None
) -> FileSet:
    """A shape's boundary, any skeleton, and any file of its `chosen` vertices for ShapeWorks."""
    patterns = (
        f"{stem}.boundary.vtk",
        *[stem + POINTS_SUFFIX] * has_skeleton,
        *[particles + PARTICLE_SUFFIX] * bool(particles),
    )
    return FileSet(patterns, partial(_write, chosen))


def _write(chosen: Indices | None, surface: FittedSurface, paths: list[Path]) -> None:
    boundary, *others = paths
    write_polydata(boundary, surface.boundary_polydata())
    for path in others:
        if path.name.endswith(PARTICLE_SUFFIX):
            points = surface.boundary.vertices[chosen]
            write_text(path, "%.7g %.7g %.7g\n" * len(points) % tuple(points.ravel().tolist()))
        elif surface.skeleton:
            surface.skeleton.save(path)
