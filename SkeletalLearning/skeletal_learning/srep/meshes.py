"""An s-rep's parts as vtkPolyData.

Each function imports VTK, so that the s-rep itself needs none.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Scalars, norm
from ..geometry.mesh import Mesh
from .grid import Grid, SheetTable, SpokeTable, distinct
from .interpolation import interpolate_sheet

if TYPE_CHECKING:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

SpokeSide = Literal["up", "down", "crest"]
SPOKE_SIDES: tuple[SpokeSide, ...] = ("up", "down", "crest")
SHEET_DENSITY = 4


def smooth_sheet(grid: Grid, sheet: SheetTable, values: SheetTable) -> tuple[Mesh, Scalars]:
    """The interpolated sheet, and a value at each of its vertices."""
    fine = Grid(SHEET_DENSITY * grid.lines, SHEET_DENSITY * grid.steps)
    both = distinct(interpolate_sheet(np.dstack([sheet, values]), fine), fine.sheet_index)
    return Mesh(both[:, :3], fine.sheet_faces), both[:, 3]


def surface_with(mesh: Mesh, arrays: dict[str, Scalars]) -> vtkPolyData:
    """A mesh with these point arrays."""
    from ..geometry.polydata import surface_polydata

    return surface_polydata(mesh, arrays)


def spoke_lines(
    grid: Grid, bases: SpokeTable, tips: SpokeTable, side: SpokeSide | None
) -> vtkPolyData:
    """One line for each distinct spoke. Side is 0 for up, 1 for down and 2 for crest."""
    from ..geometry.polydata import to_polydata

    if side not in (None, *SPOKE_SIDES):
        raise InputError(f"side must be one of {', '.join(SPOKE_SIDES)}, not {side!r}")
    sides = np.repeat(np.arange(3, dtype=np.int32), [grid.sheet_size, grid.sheet_size, grid.lines])
    keep = sides >= 0 if side is None else sides == SPOKE_SIDES.index(side)
    ends = distinct(np.stack([bases, tips], axis=2), grid.spoke_index)[keep]
    arrays = {"Side": sides[keep].repeat(2), "Length": norm(ends[:, 1] - ends[:, 0]).repeat(2)}
    return to_polydata(ends.reshape(-1, 3), np.arange(2 * len(ends)).reshape(-1, 2), arrays)
