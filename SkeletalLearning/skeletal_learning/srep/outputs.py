"""The files that one fit writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .. import __version__
from ..io.mesh_files import write_polydata
from ..storage import write_json
from .model import SRep
from .quality import FAILED

REPORT_VERSION = 1
RESULT_SUFFIXES = (".srep.json", ".boundary.vtk", ".sheet.vtk", ".spokes.vtk")
REPORT_SUFFIX = ".report.json"


def measures(srep: SRep) -> dict[str, float]:
    """The whole-shape measures, named with their units."""
    return {
        "length_mm": srep.length,
        "width_mm": srep.width,
        "mean_thickness_mm": srep.mean_thickness,
        "max_thickness_mm": float(srep.thickness.max()),
        "volume_mm3": srep.volume,
    }


def report(srep: SRep, source: Mapping[str, Any]) -> dict[str, Any]:
    """The content of STEM.report.json. `source` records the input and the settings. A failed fit has no measures."""
    quality = asdict(srep.quality) if srep.quality else {}
    verdict = {key: quality.pop(key, None) for key in ("verdict", "reason", "notes")}
    measured = None if verdict["verdict"] == FAILED else {**measures(srep), "thickness_mm": srep.thickness.tolist()}
    return {
        "format": "s-rep report",
        "format_version": REPORT_VERSION,
        "software_version": __version__,
        **source,
        **verdict,
        "quality": quality,
        "measures": measured,
    }


def write_outputs(srep: SRep, folder: Path, stem: str, source: Mapping[str, Any]) -> None:
    """Write the s-rep, its meshes and its report in LPS; for a failed fit, the report alone."""
    srep = srep.to_space("LPS")
    paths = [folder / (stem + suffix) for suffix in RESULT_SUFFIXES]
    if not srep.quality or srep.quality.verdict != FAILED:
        srep.save(paths[0])
        for path, polydata in zip(paths[1:], (srep.boundary_polydata(), srep.sheet_polydata(), srep.spokes_polydata())):
            write_polydata(path, polydata)
    write_json(folder / (stem + REPORT_SUFFIX), report(srep, source))
