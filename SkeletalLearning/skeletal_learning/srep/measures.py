"""An s-rep's whole-shape measures. docs/reference.md defines them."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Points, norm
from .grid import Grid, SheetTable
from .interpolation import interpolate_sheet, round_lines

TITLES = {
    "length_mm": "Length (mm)",
    "width_mm": "Width (mm)",
    "mean_thickness_mm": "Mean thickness (mm)",
    "max_thickness_mm": "Greatest thickness (mm)",
    "volume_mm3": "Volume (mm3)",
}


def length_and_width(sheet: SheetTable, crest_tips: Points) -> tuple[float, float]:
    """The arcs from crest to crest: along the spine, and across the middle of the sheet."""
    lines, points_on_a_line = sheet.shape[:2]
    fine = Grid(8 * lines, 4 * (points_on_a_line - 1))
    crest = round_lines(crest_tips, fine.lines)
    paths = np.concatenate([interpolate_sheet(sheet, fine), crest[:, None]], axis=1)
    spine_to_crest = norm(np.diff(paths, axis=1)).sum(1)
    first_end, first_side, second_end, second_side = spine_to_crest[:: fine.lines // 4]
    spine = norm(np.diff(paths[: fine.spine_size, 0], axis=0)).sum()
    return float(first_end + spine + second_end), float(first_side + second_side)
