"""The input files of SlicerSALT's statistics modules, each in the form that it wants."""

from __future__ import annotations

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ...geometry.arrays import norm, unit
from ...geometry.polydata import to_polydata
from ...io.mesh_files import write_polydata
from ...io.storage import write_text
from ...srep.grid import Grid
from ...srep.model import SRep
from ..model import Study

LEGACY_SUFFIXES = (".xml", "_up.vtp", "_down.vtp", "_crest.vtp")


def case_files(folder: Path, name: str) -> dict[str, Path]:
    """Where a case's files go."""
    return {
        "native": folder / "native" / f"{name}.srep.json",
        "aligned": folder / "aligned" / f"{name}.srep.json",
        "boundary": folder / "aligned" / f"{name}.boundary.vtk",
        **{
            suffix: folder / "slicersalt" / "legacy" / (name + suffix) for suffix in LEGACY_SUFFIXES
        },
    }


def write_legacy(files: dict[str, Path], srep: SRep) -> None:
    """The older layout, a header and three meshes of spoke bases, which ShapeVariationAnalyzer needs for s-reps."""
    grid, header = srep.grid, Element("s-rep")
    index, line = (
        np.arange(srep.thickness.size).reshape(srep.thickness.shape),
        np.arange(grid.lines),
    )
    following = np.roll(index, -1, axis=0)
    quads = np.dstack([index[:, :-1], following[:, :-1], following[:, 1:], index[:, 1:]]).reshape(
        -1, 4
    )
    for tag, text in (
        ("nRows", grid.lines),
        ("nCols", grid.steps + 1),
        ("meshType", "Quad"),
        ("isMean", False),
    ):
        SubElement(header, tag).text = str(text)
    colour = SubElement(header, "color")
    for tag, share in (("red", 0), ("green", 0.5), ("blue", 0)):
        SubElement(colour, tag).text = str(share)
    SubElement(header, "meanStatPath")
    crest = grid.steps + 1
    sides: dict[str, tuple[Any, Any]] = {
        "up": (slice(crest), quads),
        "down": (slice(None, crest, -1), quads),
        "crest": (crest, np.column_stack([line, np.roll(line, -1)])),
    }
    for side, (columns, cells) in sides.items():
        bases, spokes = (
            skin[:, columns].reshape(-1, 3) for skin in (srep.bases, srep.tips - srep.bases)
        )
        path = files[f"_{side}.vtp"]
        write_polydata(
            path,
            to_polydata(
                bases, cells, {"spokeLength": norm(spokes), "spokeDirection": unit(spokes)}
            ),
        )
        SubElement(header, f"{side}Spoke").text = path.name
    write_text(files[".xml"], tostring(header, encoding="unicode") + "\n")


def module_lists(study: Study) -> tuple[dict[str, list[list[Any]]], list[str]]:
    """Each module's table of absolute paths by its file's name, and why any is not written or leaves cases out."""
    cases = [result.case for result in study.results if result.included]
    groups = sorted({case.group for case in cases} - {""}) or [""]
    grouped = [case for case in cases if case.group in groups]

    def rows(kind: str) -> list[list[Any]]:
        return [
            [str(case_files(study.folder, case.name)[kind]), groups.index(case.group)]
            for case in grouped
        ]

    lists: dict[str, list[list[Any]]] = {
        "ShapePopulationViewer.csv": [
            ["VTK Files"],
            *([str(case_files(study.folder, c.name)["boundary"])] for c in cases),
        ],
        "ShapeVariationAnalyzer.csv": [["VTK Files", "Group"], *rows("boundary")],
        "ShapeVariationAnalyzer-sreps.csv": [["VTK Files", "Group"], *rows(".xml")],
        "groups.csv": [["code", "group"], *([code, group] for code, group in enumerate(groups))],
    }
    remarks = [f"{len(cases) - len(grouped)} cases with no group are not listed by group."] * (
        len(grouped) < len(cases)
    )
    if len(groups) != 2:
        return lists, [
            *remarks,
            "SRepHypothesisTesting and DWD need a group column with exactly two groups.",
        ]
    lists["DWD.csv"] = rows("boundary")
    if study.grid != Grid(24, 2):
        return lists, [*remarks, "SRepHypothesisTesting needs 24 lines and 2 steps."]
    return {**lists, "SRepHypothesisTesting.csv": rows("aligned")}, remarks
