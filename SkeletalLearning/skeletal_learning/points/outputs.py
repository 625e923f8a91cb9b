"""The files that one set of skeletal points writes."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..io.mesh_files import write_polydata
from ..io.names import POINTS_SUFFIX
from ..io.storage import report_header, write_json
from .model import SkeletalPoints

SUFFIXES = (POINTS_SUFFIX, ".spheres.vtk", ".points.json")
REPORT_VERSION = 1


def write_outputs(
    points: SkeletalPoints, folder: Path, stem: str, source: Mapping[str, Any] | None = None
) -> None:
    """Write the points, the surface round their spheres and their report, in LPS."""
    write_polydata(folder / (stem + SUFFIXES[1]), points.to_space("LPS").spheres_polydata())
    points.save(folder / (stem + POINTS_SUFFIX))
    content = {**(source or {}), "points": len(points.points), "notes": points.notes}
    write_json(
        folder / (stem + SUFFIXES[2]),
        report_header("skeletal points report", REPORT_VERSION) | content,
    )
