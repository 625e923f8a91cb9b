"""Cubic splines through a grid's points.

A line continues across the spine into its partner, so the skin is periodic both ways and the sheet is
periodic round its lines. Every function here is linear in its values, which may have any trailing shape.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy.interpolate import CubicSpline

from ..geometry.arrays import Array
from .grid import COVERAGE, Grid


def round_lines(values: Array, lines: int) -> Array:
    """Values (L, ...) at `lines` evenly spaced lines instead."""
    spline = CubicSpline(
        np.linspace(0, 1, len(values) + 1), np.concatenate([values, values[:1]]), bc_type="periodic"
    )
    return spline(np.arange(lines) / lines)


def _partners(values: Array) -> Array:
    return values[-np.arange(len(values))]


def ring_latitudes(steps: int) -> Array:
    """Where each ring of the skin lies on an ellipsoid, from 0 at the up spine to pi at the down spine."""
    up = np.arcsin(COVERAGE * np.linspace(0, 1, steps + 1))
    return np.concatenate([up, [np.pi / 2], np.pi - up[::-1]])


def interpolate_spoke_table(skin: Array, lines: int, latitudes: Array) -> Array:
    """A skin (L, 2 S + 3, ...) at other lines and latitudes."""
    knots = ring_latitudes((skin.shape[1] - 3) // 2)
    loop = np.concatenate([skin[:, :-1], _partners(skin)[:, :0:-1], skin[:, :1]], axis=1)
    spline = CubicSpline(
        np.concatenate([knots, 2 * np.pi - knots[-2::-1]]), loop, axis=1, bc_type="periodic"
    )
    return round_lines(spline(latitudes), lines)


def interpolate_sheet(sheet: Array, grid: Grid) -> Array:
    """A sheet (L, S + 1, ...) on another grid."""
    across = np.concatenate([_partners(sheet)[:, :0:-1], sheet], axis=1)
    spline = CubicSpline(np.linspace(-1, 1, across.shape[1]), across, axis=1, bc_type="natural")
    return round_lines(spline(np.linspace(0, 1, grid.steps + 1)), grid.lines)


def distinct(table: Array, index: Array) -> Array:
    """One row for each distinct point of a (lines, ring, ...) table. The first copy of a spine point stands for both."""
    return table.reshape(index.size, *table.shape[2:])[np.unique(index, return_index=True)[1]]


@lru_cache(maxsize=16)
def boundary_grid(grid: Grid, density: int) -> Grid:
    """The grid whose skin splits each cell of this one's `density` times each way."""
    return Grid(grid.lines * density, (grid.steps + 1) * density - 1)


def on_boundary(skin: Array, grid: Grid, density: int) -> Array:
    """Values at the distinct tips of `boundary_grid`, which include the grid's own."""
    fine, knots = boundary_grid(grid, density), ring_latitudes(grid.steps)
    latitudes = np.interp(np.arange(2 * fine.steps + 3) / density, np.arange(len(knots)), knots)
    return distinct(interpolate_spoke_table(skin, fine.lines, latitudes), fine.spoke_index)


@lru_cache(maxsize=8)
def boundary_basis(grid: Grid, density: int) -> Array:
    """`on_boundary` as a matrix to multiply the distinct tips by."""
    return on_boundary(np.eye(grid.spoke_count)[grid.spoke_index], grid, density)


def resample_control_points(control_points: Array, source: Grid, target: Grid) -> Array:
    """The nodes of one grid on another."""
    if source == target:
        return control_points
    sheet = interpolate_sheet(control_points[source.sheet_index], target)
    skin = interpolate_spoke_table(
        control_points[source.sheet_size + source.spoke_index],
        target.lines,
        ring_latitudes(target.steps),
    )
    return np.concatenate([distinct(sheet, target.sheet_index), distinct(skin, target.spoke_index)])
