"""SlicerSALT's elliptical grid: its indices, its symmetries and its place on an ellipsoid.

A grid's *control_points* are its distinct points in one array: the sheet, then the up, down and crest tips.
Its *skin* is the (lines, 2 * steps + 3) table of spokes: each line runs from the spine along the up side
to the crest, and back along the down side. Lines i and -i share their spine point.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array

COVERAGE = 0.9  # the share of an ellipsoid's medial ellipse that the sheet covers
CREST_SHIFT = 0.1  # a crest spoke starts this far along the way from the sheet's edge to its tip
SHORTEST_SPINE = (
    0.3  # as a share of the sheet's length; a disc's spine would otherwise be one point
)

# The grid's rotations onto itself, as signs of its length, width and up axes. The identity is first.
GRID_SYMMETRIES = np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]])
AXIS_SIGNS = np.concatenate([GRID_SYMMETRIES, -GRID_SYMMETRIES])  # and its reflections too


@dataclass(frozen=True)
class Grid:
    """`lines` run from the spine to the sheet's edge in `steps` intervals, clockwise seen from the up side."""

    lines: int = 24
    steps: int = 2

    def __post_init__(self) -> None:
        if self.lines < 6 or self.lines % 2 or self.steps < 1:
            raise InputError(
                f"a grid needs an even number of lines, at least 6, and at least 1 step, not {self.lines} by {self.steps}"
            )

    @property
    def sheet_size(self) -> int:
        """The number of distinct sheet points."""
        return self.lines // 2 + 1 + self.lines * self.steps

    @property
    def spoke_count(self) -> int:
        """The number of distinct spokes."""
        return 2 * self.sheet_size + self.lines

    @cached_property
    def sheet_index(self) -> Array:
        """The distinct sheet point at each (line, step)."""
        line = np.arange(self.lines)
        rest = (
            self.lines // 2 + 1 + np.arange(self.lines * self.steps).reshape(self.lines, self.steps)
        )
        return np.column_stack([np.minimum(line, self.lines - line), rest])

    @cached_property
    def spoke_index(self) -> Array:
        """The distinct spoke at each place of the skin."""
        crest = 2 * self.sheet_size + np.arange(self.lines)
        return np.column_stack(
            [self.sheet_index, crest, self.sheet_size + self.sheet_index[:, ::-1]]
        )

    @cached_property
    def base_index(self) -> Array:
        """The sheet point that each distinct spoke leaves."""
        sheet = np.arange(self.sheet_size)
        return np.concatenate([sheet, sheet, self.sheet_index[:, -1]])

    @cached_property
    def sheet_faces(self) -> Array:
        """Triangles over the distinct sheet points, facing up."""
        return _triangles(self.sheet_index)

    @cached_property
    def boundary_faces(self) -> Array:
        """Triangles over the distinct tips: a closed, outward-facing surface."""
        up, down = self.spoke_index[:, : self.steps + 2], self.spoke_index[:, : self.steps : -1]
        return np.concatenate([_triangles(up), _triangles(down)[:, ::-1]])

    def spoke_tables(self, control_points: Array) -> tuple[Array, Array]:
        """The bases and the tips of the spokes, each laid out as the skin."""
        bases, tips = (
            control_points[self.base_index[self.spoke_index]],
            control_points[self.sheet_size + self.spoke_index],
        )
        crest = self.steps + 1
        bases[:, crest] += CREST_SHIFT * (tips[:, crest] - bases[:, crest])
        return bases, tips

    def relabel_table(self, skin: Array, signs: Array) -> Array:
        """A (lines, ring, ...) table relabelled by reversing the grid's axes where `signs` is negative."""
        line = np.arange(self.lines) * signs[0] * signs[1] + (signs[0] < 0) * (self.lines // 2)
        return skin[line % self.lines][:, :: signs[2]]

    def relabelling(self, signs: Array) -> Array:
        """The same relabelling as an order of the nodes."""
        tips = np.empty(self.spoke_count, dtype=np.intp)
        tips[self.spoke_index] = self.relabel_table(self.spoke_index, signs)
        return np.concatenate([self.base_index[tips[: self.sheet_size]], self.sheet_size + tips])

    @cached_property
    def symmetries(self) -> Array:
        """Node orders (4, nodes) for the rotations in `GRID_SYMMETRIES`."""
        return np.stack([self.relabelling(signs) for signs in GRID_SYMMETRIES])

    @cached_property
    def angles(self) -> Array:
        """Each line's angle round the sheet."""
        return np.pi - 2 * np.pi * np.arange(self.lines) / self.lines

    def on_unit_ball(self, spine: float) -> Array:
        """An ellipsoid's nodes, with its medial ellipse scaled to the unit disc and its surface to the unit sphere.

        `spine` is the spine's share of the sheet's length: 1 - (B / A)^2 for a medial ellipse with semi-axes A and B.
        """
        rim = np.column_stack([np.cos(self.angles), np.sin(self.angles), np.zeros(self.lines)])
        start = rim * [max(spine, SHORTEST_SPINE), 0, 0]
        share = np.linspace(0, 1, self.steps + 1)[:, None]
        sheet = np.empty((self.sheet_size, 3))
        sheet[self.sheet_index] = COVERAGE * (start[:, None] + share * (rim - start)[:, None])
        height = np.sqrt(1 - (sheet**2).sum(1, keepdims=True)) * [0, 0, 1]
        return np.concatenate([sheet, sheet + height, sheet - height, rim])


def _triangles(index: Array) -> Array:
    """Split a (lines, steps) table's cells. Diagonals lean away from the spine's ends, where two cells share two edges."""
    following = np.roll(index, -1, axis=0)
    a, b, c, d = index[:, :-1], following[:, :-1], following[:, 1:], index[:, 1:]
    leaving = ((4 * np.arange(len(index)) + 1) // len(index) % 2 == 0)[:, None, None]
    cells = np.where(
        leaving, np.stack([a, c, d, a, b, c], axis=-1), np.stack([a, b, d, b, c, d], axis=-1)
    )
    return cells.reshape(-1, 3)
