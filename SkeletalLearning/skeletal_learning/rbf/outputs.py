"""The files that one RBF fit writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..io.mesh_files import write_polydata
from ..io.names import RBF_SUFFIX
from ..io.storage import report_header, write_json
from .model import RbfShape

SUFFIXES = (RBF_SUFFIX, ".rbf.vtk", ".rbf.json")
REPORT_VERSION = 1


def write_outputs(
    shape: RbfShape,
    folder: Path,
    stem: str,
    source: Mapping[str, Any] | None = None,
    spacing: float | None = None,
) -> None:
    """Write the model, its surface and its report, in LPS."""
    model, mesh, report = (folder / (stem + suffix) for suffix in SUFFIXES)
    write_polydata(mesh, shape.to_space("LPS").to_polydata(spacing))
    shape.save(model)
    content = {
        **(source or {}),
        "units": shape.units,
        "error_mm": shape.error and asdict(shape.error),
        "notes": shape.notes,
    }
    write_json(report, report_header("RBF report", REPORT_VERSION) | content)
