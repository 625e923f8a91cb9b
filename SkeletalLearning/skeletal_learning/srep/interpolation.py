"""Cubic splines through a grid's points.

A line continues across the spine into its partner, so a spoke table is periodic both ways, and the
sheet is periodic round its lines. Every function here is linear in its values, which may have any
trailing shape.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
import scipy  # which imports its splines at first use; a study of surfaces needs none

from ..geometry.arrays import Array, Scalars
from ..geometry.mesh import Mesh
from .grid import COVERAGE, ControlPoints, Grid, SheetTable, SpokeTable, distinct

BOUNDARY_VERTICES = 3600  # the least; each cell is split evenly until there are this many


@lru_cache(maxsize=64)
def _spline_weights(knots: tuple[float, ...], places: tuple[float, ...], closed: bool) -> Array:
    """(places, knots). On a closed spline the last knot is the first again, and has no column."""
    ones = np.eye(len(knots) - closed)
    values = np.concatenate([ones, ones[:closed]])
    ends = "periodic" if closed else "natural"
    weights = scipy.interpolate.CubicSpline(knots, values, bc_type=ends)(places)
    return np.asarray(weights)


def _splined(values: Array, axis: int, knots: Scalars, places: Scalars, closed: bool) -> Array:
    weights = _spline_weights(tuple(knots.tolist()), tuple(places.tolist()), closed)
    return np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)


def round_lines(values: Array, lines: int) -> Array:
    """Values (lines, ...) at another number of evenly spaced lines."""
    knots = np.linspace(0, 1, len(values) + 1)
    return _splined(values, 0, knots, np.arange(lines) / lines, closed=True)


def partners(table: Array) -> Array:
    """Line -i in place of each line i."""
    return table[-np.arange(len(table))]


def ring_latitudes(steps: int) -> Scalars:
    """Where a spoke table's columns lie on an ellipsoid: 0 at the up spine, pi at the down."""
    up = np.arcsin(COVERAGE * np.linspace(0, 1, steps + 1))
    return np.concatenate([up, [np.pi / 2], np.pi - up[::-1]])


def interpolate_spoke_table(table: SpokeTable, lines: int, latitudes: Scalars) -> SpokeTable:
    """A spoke table at other lines and latitudes."""
    knots = ring_latitudes((table.shape[1] - 3) // 2)
    loop_knots = np.concatenate([knots, 2 * np.pi - knots[-2::-1]])
    loop = np.concatenate([table[:, :-1], partners(table)[:, :0:-1]], axis=1)
    return round_lines(_splined(loop, 1, loop_knots, latitudes, closed=True), lines)


def interpolate_sheet(sheet: SheetTable, grid: Grid) -> SheetTable:
    """A sheet on another grid."""
    across = np.concatenate([partners(sheet)[:, :0:-1], sheet], axis=1)
    knots = np.linspace(-1, 1, across.shape[1])
    steps = np.linspace(0, 1, grid.steps + 1)
    return round_lines(_splined(across, 1, knots, steps, closed=False), grid.lines)


def boundary_density(grid: Grid) -> int:
    """How many times each cell is split, each way, in an s-rep's implied boundary."""
    return int(np.ceil(np.sqrt(BOUNDARY_VERTICES / grid.spoke_count)))


@lru_cache(maxsize=16)
def boundary_grid(grid: Grid, density: int) -> Grid:
    """The grid whose tips split each cell of this one's `density` times each way."""
    return Grid(grid.lines * density, (grid.steps + 1) * density - 1)


def on_boundary(table: SpokeTable, grid: Grid, density: int) -> Array:
    """Values at the distinct tips of `boundary_grid`, which include the grid's own."""
    fine = boundary_grid(grid, density)
    knots = ring_latitudes(grid.steps)
    latitudes = np.interp(np.arange(2 * fine.steps + 3) / density, np.arange(len(knots)), knots)
    return distinct(interpolate_spoke_table(table, fine.lines, latitudes), fine.spoke_index)


@lru_cache(maxsize=8)
def boundary_basis(grid: Grid, density: int) -> Array:
    """`on_boundary` as a matrix to multiply the distinct tips by."""
    return on_boundary(np.eye(grid.spoke_count)[grid.spoke_index], grid, density)


def boundary_mesh(grid: Grid, points: ControlPoints, density: int) -> Mesh:
    """The implied boundary of these control points, with each cell split `density` times."""
    vertices = boundary_basis(grid, density) @ points[grid.sheet_size :]
    return Mesh(vertices, boundary_grid(grid, density).boundary_faces)


def resample_control_points(points: ControlPoints, source: Grid, target: Grid) -> ControlPoints:
    """The control points of one grid on another."""
    if source == target:
        return points
    sheet = interpolate_sheet(points[source.sheet_index], target)
    tips = points[source.sheet_size + source.spoke_index]
    tips = interpolate_spoke_table(tips, target.lines, ring_latitudes(target.steps))
    return np.concatenate([distinct(sheet, target.sheet_index), distinct(tips, target.spoke_index)])
