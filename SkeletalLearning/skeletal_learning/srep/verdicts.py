"""The rules by which a fit's figures become findings. docs/reference.md lists them."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..findings import Code, Finding
from .grid import Grid
from .quality import Quality


class Rule(NamedTuple):
    """A figure, the most that is good, the most that is usable, and what to say past the first."""

    code: Code
    value: float
    good: float
    usable: float
    message: str


def sheet_findings(quality: Quality, grid: Grid, volume: float, size: float) -> list[Finding]:
    """Where an s-rep of this `volume` does not describe a surface of this `size`."""
    return [
        Finding(rule.code, "check" if rule.value <= rule.usable else "failed", rule.message)
        for rule in _rules(quality, grid, volume, size)
        if not rule.value <= rule.good
    ]


def _rules(quality: Quality, grid: Grid, volume: float, size: float) -> list[Rule]:
    mean = quality.mean_distance_mm
    worst = quality.max_distance_mm
    volume_error = abs(volume / quality.surface_volume_mm3 - 1)
    cells = grid.lines * 2 * (grid.steps + 1)
    return [
        Rule(
            "sheet.handles",
            quality.handles,
            good=0,
            usable=math.inf,
            message=f"the surface has {quality.handles} handle(s) or tunnel(s), "
            "which a sheet cannot have",
        ),
        Rule("sheet.branch", quality.side_branch, 0.06, math.inf, "the shape branches"),
        Rule(
            "sheet.mean_distance",
            mean / size,
            good=0.01,
            usable=0.03,
            message=f"the boundary is {mean:.2g} mm from the surface on average",
        ),
        Rule(
            "sheet.max_distance",
            worst / size,
            good=0.12,
            usable=0.4,
            message=f"part of the boundary is {worst:.2g} mm from the surface",
        ),
        Rule("sheet.volume", volume_error, 0.06, 0.25, f"the volume is off by {volume_error:.0%}"),
        Rule(
            "sheet.angle",
            quality.spoke_angle_deg,
            good=20,
            usable=40,
            message=f"spokes are {quality.spoke_angle_deg:.0f} degrees off the normal on average",
        ),
        Rule(
            "sheet.crossed",
            quality.crossed_cells / cells,
            good=0,
            usable=0.1,
            message=f"spokes cross in {quality.crossed_cells} cell(s)",
        ),
        Rule(
            "sheet.outside",
            quality.sheet_points_outside / grid.sheet_size,
            good=0,
            usable=0.1,
            message=f"{quality.sheet_points_outside} sheet point(s) lie outside the surface",
        ),
    ]
