"""An s-rep's whole-shape measures and its profiles. docs/reference.md defines them."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, Points, Scalars, norm
from .grid import Grid, SheetTable
from .interpolation import interpolate_sheet, round_lines

NAMES = ("length_mm", "width_mm", "mean_thickness_mm", "max_thickness_mm", "volume_mm3")
FINER = 8  # times as many lines, for the arcs


def _paths(sheet: SheetTable, crest_tips: Points) -> Array:
    """Many lines (lines, points, 3), each from the spine to the crest."""
    lines, points_on_a_line = sheet.shape[:2]
    fine = Grid(FINER * lines, 4 * (points_on_a_line - 1))
    crest = round_lines(crest_tips, fine.lines)
    return np.concatenate([interpolate_sheet(sheet, fine), crest[:, None]], axis=1)


def _arcs(paths: Array) -> tuple[Scalars, Scalars]:
    """Each line's length, and the distance along the spine from the crest at line 0."""
    spine_to_crest = norm(np.diff(paths, axis=1)).sum(1)
    along_spine = norm(np.diff(paths[: len(paths) // 2 + 1, 0], axis=0))
    return spine_to_crest, np.cumsum([spine_to_crest[0], *along_spine])


def length_and_width(sheet: SheetTable, crest_tips: Points) -> tuple[float, float]:
    """The arcs from crest to crest: along the spine, and across the middle of the sheet."""
    spine_to_crest, positions = _arcs(_paths(sheet, crest_tips))
    _, first_side, second_end, second_side = spine_to_crest[:: len(spine_to_crest) // 4]
    return float(positions[-1] + second_end), float(first_side + second_side)


def positions_and_widths(sheet: SheetTable, crest_tips: Points) -> tuple[Scalars, Scalars]:
    """At each spine point: how far along it is, and the ways to the nearest crest on both sides."""
    paths = _paths(sheet, crest_tips)
    spine_to_crest, positions = _arcs(paths)
    half = len(paths) // 2
    spine = paths[: half + 1 : FINER, :1]
    bending = spine_to_crest / norm(paths[:, -1] - paths[:, 0])  # a line's arc over its chord
    ways = bending * norm(paths[:, -1] - spine)
    return positions[::FINER], ways[:, : half + 1].min(1) + ways[:, half:].min(1)
