"""The files that one set of skeletal points writes."""

from __future__ import annotations

from pathlib import Path

from ..io.mesh_files import write_polydata
from ..io.names import POINTS_SUFFIX
from .model import SkeletalPoints

SUFFIXES = (POINTS_SUFFIX, ".spheres.vtk")


def write_outputs(points: SkeletalPoints, folder: Path, stem: str) -> None:
    """Write the points and the surface round their spheres, in LPS."""
    write_polydata(folder / (stem + SUFFIXES[1]), points.to_space("LPS").spheres_polydata())
    points.save(folder / (stem + POINTS_SUFFIX))
