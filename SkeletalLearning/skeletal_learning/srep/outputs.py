"""The files that one fit writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..io.mesh_files import write_polydata
from ..io.storage import report_header, write_json
from .model import SRep
from .quality import FAILED

REPORT_VERSION = 1
RESULT_SUFFIXES = (".srep.json", ".boundary.vtk", ".sheet.vtk", ".spokes.vtk")
REPORT_SUFFIX = ".report.json"
SUFFIXES = (*RESULT_SUFFIXES, REPORT_SUFFIX)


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
    measured = (
        None
        if verdict["verdict"] == FAILED
        else {**measures(srep), "thickness_mm": srep.thickness.tolist()}
    )
    return {
        **report_header("s-rep report", REPORT_VERSION),
        **source,
        **verdict,
        "quality": quality,
        "measures": measured,
    }


def write_outputs(
    srep: SRep, folder: Path, stem: str, source: Mapping[str, Any] | None = None
) -> None:
    """Write the s-rep, its meshes and its report in LPS. A failed fit leaves its report alone, with no older s-rep."""
    if not srep.quality or srep.quality.verdict != FAILED:
        write_geometry(srep, folder, stem)
    else:
        for suffix in RESULT_SUFFIXES:
            (folder / (stem + suffix)).unlink(missing_ok=True)
    write_json(folder / (stem + REPORT_SUFFIX), report(srep, source or {}))


def write_geometry(srep: SRep, folder: Path, stem: str) -> None:
    """Write the s-rep and its meshes in LPS."""
    srep = srep.to_space("LPS")
    paths = [folder / (stem + suffix) for suffix in RESULT_SUFFIXES]
    srep.save(paths[0])
    for path, polydata in zip(
        paths[1:], (srep.boundary_polydata(), srep.sheet_polydata(), srep.spokes_polydata())
    ):
        write_polydata(path, polydata)
