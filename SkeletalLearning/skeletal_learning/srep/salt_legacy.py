"""SlicerSALT's older layout, which ShapeVariationAnalyzer needs: a header and three meshes."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from ..geometry.arrays import norm, unit
from ..geometry.polydata import to_polydata
from ..io.mesh_files import write_polydata
from ..io.storage import write_text
from .meshes import SPOKE_SIDES
from .model import SRep


def legacy_paths(folder: Path, name: str) -> list[Path]:
    """The header, and then the up, down and crest spokes."""
    return [folder / f"{name}.xml", *(folder / f"{name}_{side}.vtp" for side in SPOKE_SIDES)]


def write_legacy(srep: SRep, paths: list[Path]) -> None:
    """Write the files that `legacy_paths` names."""
    grid = srep.grid
    header_path, *mesh_paths = paths
    index = np.arange(grid.sheet_index.size).reshape(grid.sheet_index.shape)
    following = np.roll(index, -1, axis=0)
    quads = np.dstack([index[:, :-1], following[:, :-1], following[:, 1:], index[:, 1:]])
    line = np.arange(grid.lines)
    sides = [
        (srep.sheet, srep.up_tips, quads.reshape(-1, 4)),
        (grid.down(srep.bases), srep.down_tips, quads.reshape(-1, 4)),
        # CPNS rebuilds a crest tip from the sheet's edge, so the crest spokes start there.
        (srep.sheet[:, -1], srep.crest_tips, np.column_stack([line, np.roll(line, -1)])),
    ]
    header = _header(grid.lines, grid.steps + 1)
    for side, path, (bases, tips, cells) in zip(SPOKE_SIDES, mesh_paths, sides):
        spokes = (tips - bases).reshape(-1, 3)
        arrays = {"spokeLength": norm(spokes), "spokeDirection": unit(spokes)}
        write_polydata(path, to_polydata(bases.reshape(-1, 3), cells, arrays))
        SubElement(header, f"{side}Spoke").text = path.name
    write_text(header_path, tostring(header, encoding="unicode") + "\n")


def _header(rows: int, columns: int) -> Element:
    header = Element("s-rep")
    for tag, text in {"nRows": rows, "nCols": columns, "meshType": "Quad", "isMean": False}.items():
        SubElement(header, tag).text = str(text)
    colour = SubElement(header, "color")
    for tag, share in {"red": 0, "green": 0.5, "blue": 0}.items():
        SubElement(colour, tag).text = str(share)
    SubElement(header, "meanStatPath")
    return header
