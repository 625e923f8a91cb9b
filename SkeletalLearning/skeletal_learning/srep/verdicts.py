"""The rules by which a fit's figures become findings. docs/reference.md lists them."""

from __future__ import annotations

import math

import numpy as np

from ..errors import counted
from ..findings import Finding, Rule, broken
from ..geometry.arrays import Scalars
from .grid import Grid
from .quality import Quality

OVER_A_PINHOLE = 0.06  # how far the boundary may be from the surface there, as a share of the size
THICKEST = 1.75  # the thickness ratio that a rough or blunt shape can have,
THICKEST_IN_DOUBT = 1.45  # and that one can have if another rule doubts its fit
GREATEST_EXCESS = 3  # of one point's thickness over its ball's, in median thicknesses
MOST_BRIDGED = 0.04  # of the surface may lie in holes and hollows that the boundary passes over
LOCAL_EXCESS = 1.33  # mean thickness over the mean local thickness
THIN_SHEET = 12  # past this flatness, a short branch is only a lobe of the sheet's outline
FINER_GRID = "more lines and steps may follow it better"


def sheet_findings(
    quality: Quality, grid: Grid, volume: float, size: float, worst_place: str, flatness: float
) -> list[Finding]:
    """Where an s-rep of this `volume` does not describe a surface of this `size`.

    Its `flatness` is its width over its mean thickness.
    """
    findings = broken(_rules(quality, grid, volume, size, worst_place, flatness))
    ratio = quality.thickness_ratio or 1
    if ratio > (THICKEST_IN_DOUBT if findings else THICKEST):
        message = f"its thickness is {ratio:.1f} times that of the balls that fit inside"
        findings.insert(0, Finding("sheet.thickness", "failed", message))
    if quality.handles and quality.to_surface_max_mm <= OVER_A_PINHOLE * size:
        message = f"closed the s-rep over {counted(quality.handles, 'pinhole')} in the surface"
        findings.append(Finding("input.pinholes", "note", message))
    return findings


def excess_findings(thickness: Scalars, diameters: Scalars) -> list[Finding]:
    """Whether any one sheet point is far thicker than the largest ball about it."""
    worst = np.argmax(thickness - diameters)
    if thickness[worst] - diameters[worst] <= GREATEST_EXCESS * np.median(thickness):
        return []
    message = (
        f"its thickness peaks at {thickness[worst]:.3g} mm, "
        f"where only a ball of {diameters[worst]:.2g} mm fits inside"
    )
    return [Finding("sheet.thickness", "check", message)]


def hollow_findings(bridged: float, thickness: float, local: float | None) -> list[Finding]:
    """Whether the s-rep fills in holes or hollows that are anatomy.

    `bridged` is the share of the surface that lies far from the boundary, and `local` is the
    shape's mean local thickness, if there was cause to measure it.
    """
    if local and thickness > LOCAL_EXCESS * local:
        message = f"it is {thickness:.3g} mm thick, where the local thickness is {local:.3g} mm"
        return [Finding("sheet.thickness", "check", message)]
    message = f"{bridged:.0%} of the surface lies in holes or hollows that the s-rep passes over"
    return [Finding("sheet.hollow", "check", message)] if bridged > MOST_BRIDGED else []


def _rules(
    quality: Quality, grid: Grid, volume: float, size: float, worst_place: str, flatness: float
) -> list[Rule]:
    mean = quality.mean_distance_mm
    worst = quality.max_distance_mm
    volume_error = abs(volume / quality.surface_volume_mm3 - 1)
    cells = grid.lines * 2 * (grid.steps + 1)
    advice = f" ({FINER_GRID})" if grid.spoke_count <= Grid().spoke_count else ""
    return [
        Rule(
            "sheet.handles",
            quality.to_surface_max_mm / size if quality.handles else 0,
            good=OVER_A_PINHOLE,
            usable=math.inf,
            message=f"the surface has {counted(quality.handles, 'tunnel')}, which no sheet has",
        ),
        Rule(
            "sheet.branch",
            quality.side_branch,
            good=0.2 if flatness > THIN_SHEET else 0.1,
            usable=math.inf,
            message="the shape branches, so see which two of its ends the spine joins",
        ),
        Rule(
            "sheet.mean_distance",
            mean / size,
            good=0.016,
            usable=0.03,
            message=f"the boundary is {mean:.2g} mm from the surface on average{advice}",
        ),
        Rule(
            "sheet.max_distance",
            worst / size,
            good=0.16,
            usable=0.4,
            message=f"the boundary is {worst:.2g} mm from the surface {worst_place}",
        ),
        Rule(
            "sheet.volume",
            volume_error,
            0.06,
            0.25,
            f"the volume is off by {volume_error:.0%}{advice}",
        ),
        Rule(
            "sheet.crossed",
            quality.crossed_cells / cells,
            good=0,
            usable=0.1,
            message=f"spokes cross in {counted(quality.crossed_cells, 'cell')}",
        ),
        Rule(
            "sheet.outside",
            quality.sheet_points_outside / grid.sheet_size,
            good=0.035,
            usable=0.1,
            message=f"{quality.sheet_points_outside} sheet points lie outside the surface",
        ),
    ]
