"""What refinement needs to know of a grid, worked out once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array, Edges, Faces, Scalars
from .crossing import DEPTHS, cell_diagonals
from .grid import Grid
from .interpolation import boundary_basis, boundary_grid, partners

CELL_DEPTHS = np.concatenate([[0], DEPTHS])
CORNERS_OF_A_CELL = 8  # four bases and four tips


@dataclass(frozen=True, eq=False)
class Layout:
    """Indices and linear maps over a grid's control points.

    Attributes:
        basis: From the tips to the vertices of an implied boundary that is dense enough to fit.
        faces: That boundary's.
        spoke_ends: The control points at each spoke's tip and base.
        neighbours: Pairs of neighbouring tips.
        fineness: For each pair, how many times closer they are than on the default grid.
        cells_in_a_cell: How many of its cells make one of the default grid's.
        cell_corners: The control points that each cell depends on, at each of `CELL_DEPTHS`.
        cell_shares: Their shares in its two diagonals.
        tip_roughness: The quadratic form of the tips' mean squared second differences.
        sheet_roughness: The same for the sheet.
    """

    basis: Array
    faces: Faces
    spoke_ends: Edges
    neighbours: Edges
    fineness: Scalars
    cells_in_a_cell: float
    cell_corners: Array
    cell_shares: tuple[Array, ...]
    tip_roughness: Array
    sheet_roughness: Array


@lru_cache(maxsize=2)
def layout_of(grid: Grid) -> Layout:
    """The grid's layout."""
    identity = np.eye(grid.sheet_size + grid.spoke_count)
    bases, tips = grid.spoke_tables(identity)
    fineness = grid.lines / Grid().lines, grid.crest / Grid().crest
    density = 3 if grid.spoke_count < 400 else 2
    basis = boundary_basis(grid, density)
    basis = np.where(np.abs(basis) > 1e-9, basis, 0)  # tiny terms would multiply into denormals

    diagonals = [
        table.reshape(-1, len(identity)) for table in cell_diagonals(bases, tips, CELL_DEPTHS)
    ]
    unused = (diagonals[0] == 0) & (diagonals[1] == 0)
    corners = np.argpartition(unused, CORNERS_OF_A_CELL, axis=1)[:, :CORNERS_OF_A_CELL]

    index = grid.spoke_index
    around = np.dstack([index, np.roll(index, 1, axis=0)]).reshape(-1, 2)
    along = np.dstack([index[:, 1:], index[:, :-1]]).reshape(-1, 2)
    tip_index = grid.sheet_size + np.arange(grid.spoke_count)
    return Layout(
        basis=basis.astype(np.float32),
        faces=boundary_grid(grid, density).boundary_faces,
        spoke_ends=np.column_stack([tip_index, grid.base_index]),
        neighbours=np.concatenate([around, along]),
        fineness=np.repeat(fineness, [len(around), len(along)]),
        cells_in_a_cell=fineness[0] * fineness[1],
        cell_corners=corners,
        cell_shares=tuple(np.take_along_axis(rows, corners, 1)[..., None] for rows in diagonals),
        tip_roughness=_roughness(tips, fineness, closed=True),
        sheet_roughness=_roughness(identity[grid.sheet_index], fineness, closed=False),
    )


def _roughness(table: Array, fineness: tuple[float, float], closed: bool) -> Array:
    """Mean squared second differences, both ways, of a table that continues across the spine."""
    beyond = partners(table)
    around = np.concatenate([table[-1:], table, table[:1]])
    along = np.concatenate([beyond[:, 1:2], table], axis=1)
    if closed:
        along = np.concatenate([along, beyond[:, -2:-1]], axis=1)
    bends = np.diff(around, 2, 0) * fineness[0] ** 2, np.diff(along, 2, 1) * fineness[1] ** 2
    rows = np.concatenate([bend.reshape(-1, table.shape[-1]) for bend in bends])
    return rows.T @ rows / len(rows)
