"""An s-rep's parts as vtkPolyData, in the s-rep's own space."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.arrays import norm
from ..geometry.mesh import Mesh
from ..geometry.polydata import surface_polydata, to_polydata
from .grid import Grid
from .interpolation import distinct, interpolate_sheet

if TYPE_CHECKING:
    from .model import SRep

SIDES = ("up", "down", "crest")
SHEET_DENSITY = 4


def boundary_polydata(srep: SRep) -> vtkPolyData:
    """The boundary, with Thickness and any Distance."""
    distances = {} if srep.distances is None else {"Distance": srep.distances}
    return surface_polydata(srep.boundary, {"Thickness": srep.boundary_thickness, **distances})


def sheet_polydata(srep: SRep) -> vtkPolyData:
    """The smoothly interpolated sheet, with Thickness."""
    fine = Grid(SHEET_DENSITY * srep.grid.lines, SHEET_DENSITY * srep.grid.steps)
    values = distinct(
        interpolate_sheet(np.dstack([srep.sheet, srep.thickness]), fine), fine.sheet_index
    )
    return surface_polydata(
        Mesh(values[:, :3], fine.sheet_faces), {"Thickness": np.maximum(values[:, 3], 0)}
    )


def spokes_polydata(srep: SRep, side: str | None) -> vtkPolyData:
    """One line for each distinct spoke. Side is 0 for up, 1 for down and 2 for crest."""
    if side not in (None, *SIDES):
        raise InputError(f"side must be one of {', '.join(SIDES)}, not {side!r}")
    grid = srep.grid
    sides = np.repeat(np.arange(3, dtype=np.int32), [grid.sheet_size, grid.sheet_size, grid.lines])
    keep = sides >= 0 if side is None else sides == SIDES.index(side)
    ends = distinct(np.stack([srep.bases, srep.tips], axis=2), grid.spoke_index)[keep]
    arrays = {"Side": sides[keep].repeat(2), "Length": norm(ends[:, 1] - ends[:, 0]).repeat(2)}
    return to_polydata(ends.reshape(-1, 3), np.arange(2 * len(ends)).reshape(-1, 2), arrays)
