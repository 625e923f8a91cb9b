"""SlicerSALT's elliptical grid: its indices, its symmetries and its place on an ellipsoid.

An s-rep is laid out in two ways. Its *control points* are its distinct points in one array: the
sheet, then the up, down and crest tips. A *spoke table* has a row for each line, which runs from
the spine along the up side to the crest, and back along the down side. Lines i and -i share their
spine point.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..geometry.arrays import Array, Faces, Indices, Scalars, Vector, Vectors
from .options import SALT_LINES, SALT_STEPS

ControlPoints = Annotated[NDArray[Any], "(sheet points + spokes, 3)"]
SpokeTable = Annotated[NDArray[Any], "(lines, 2 * steps + 3, ...)"]
SheetTable = Annotated[NDArray[Any], "(lines, steps + 1, ...)"]

COVERAGE = 0.9  # the share of an ellipsoid's medial ellipse that the sheet covers
CREST_SHIFT = 0.1  # a crest spoke starts this far along the way from the sheet's edge to its tip
SHORTEST_SPINE = 0.3  # of the sheet's length; a disc's spine would otherwise be one point
USUAL_SPINE = 0.8

# The grid's rotations onto itself, as signs of its length, width and up axes. The identity is
# first.
GRID_SYMMETRIES = np.array([[1, 1, 1], [-1, -1, 1], [1, -1, -1], [-1, 1, -1]])
AXIS_SIGNS = np.concatenate([GRID_SYMMETRIES, -GRID_SYMMETRIES])  # and its reflections too
REVERSED_LINES = np.array([1, -1, 1])
OTHER_SIDE_UP = np.array([1, 1, -1])


@dataclass(frozen=True)
class Grid:
    """`lines` run from spine to edge in `steps` intervals, clockwise seen from the up side."""

    lines: int = SALT_LINES
    steps: int = SALT_STEPS

    def __post_init__(self) -> None:
        if self.lines < 6 or self.lines % 2 or self.steps < 1:
            raise InputError(
                "a grid needs an even number of lines, at least 6, and at least 1 step, "
                f"not {self.lines} by {self.steps}"
            )

    @property
    def sheet_size(self) -> int:
        """The number of distinct sheet points."""
        return self.spine_size + self.lines * self.steps

    @property
    def spine_size(self) -> int:
        """The number of distinct spine points."""
        return self.lines // 2 + 1

    @property
    def spoke_count(self) -> int:
        """The number of distinct spokes."""
        return 2 * self.sheet_size + self.lines

    @property
    def crest(self) -> int:
        """The crest's column in a spoke table."""
        return self.steps + 1

    def up(self, table: SpokeTable) -> SheetTable:
        """A spoke table's up side, from the spine outward."""
        return table[:, : self.crest]

    def down(self, table: SpokeTable) -> SheetTable:
        """A spoke table's down side, from the spine outward."""
        return table[:, : self.crest : -1]

    @cached_property
    def sheet_index(self) -> SheetTable:
        """The distinct sheet point at each (line, step)."""
        line = np.arange(self.lines)
        off_spine = np.arange(self.spine_size, self.sheet_size).reshape(self.lines, self.steps)
        return np.column_stack([np.minimum(line, self.lines - line), off_spine])

    @cached_property
    def spoke_index(self) -> SpokeTable:
        """The distinct spoke at each place of a spoke table."""
        crest = 2 * self.sheet_size + np.arange(self.lines)
        down = self.sheet_size + self.sheet_index[:, ::-1]
        return np.column_stack([self.sheet_index, crest, down])

    @cached_property
    def base_index(self) -> Indices:
        """The sheet point that each distinct spoke leaves."""
        sheet = np.arange(self.sheet_size)
        return np.concatenate([sheet, sheet, self.sheet_index[:, -1]])

    @cached_property
    def sheet_names(self) -> list[str]:
        """Each distinct sheet point's name in a table, such as line06_step1."""
        places = np.moveaxis(np.indices(self.sheet_index.shape), 0, -1)
        return [f"line{line:02d}_step{step}" for line, step in distinct(places, self.sheet_index)]

    @cached_property
    def sheet_faces(self) -> Faces:
        """Triangles over the distinct sheet points, facing up."""
        return _triangles(self.sheet_index)

    @cached_property
    def boundary_faces(self) -> Faces:
        """Triangles over the distinct tips: a closed, outward-facing surface."""
        upper = self.spoke_index[:, : self.crest + 1]
        lower = self.spoke_index[:, : self.crest - 1 : -1]
        return np.concatenate([_triangles(upper), _triangles(lower)[:, ::-1]])

    def spokes(self, control_points: ControlPoints) -> Vectors:
        """Each distinct spoke, from its sheet point to its tip."""
        return control_points[self.sheet_size :] - control_points[self.base_index]

    def spoke_tables(self, control_points: ControlPoints) -> tuple[SpokeTable, SpokeTable]:
        """The bases and the tips of the spokes."""
        bases = control_points[self.base_index[self.spoke_index]]
        tips = control_points[self.sheet_size + self.spoke_index]
        bases[:, self.crest] += CREST_SHIFT * (tips[:, self.crest] - bases[:, self.crest])
        return bases, tips

    def relabel_table(self, table: SpokeTable, signs: Vector) -> SpokeTable:
        """A table relabelled by reversing the grid's axes where `signs` is negative."""
        along, across, up = signs
        first_line = self.lines // 2 if along < 0 else 0
        line = first_line + along * across * np.arange(self.lines)
        return table[line % self.lines][:, ::up]

    def relabelling(self, signs: Vector) -> Indices:
        """The same relabelling as an order of the control points."""
        tips = np.empty(self.spoke_count, dtype=np.intp)
        tips[self.spoke_index] = self.relabel_table(self.spoke_index, signs)
        return np.concatenate([self.base_index[tips[: self.sheet_size]], self.sheet_size + tips])

    @cached_property
    def symmetries(self) -> Array:
        """The relabellings (4, control points) for the rotations in `GRID_SYMMETRIES`."""
        return np.stack([self.relabelling(signs) for signs in GRID_SYMMETRIES])

    @cached_property
    def angles(self) -> Scalars:
        """Each line's angle round the sheet."""
        return np.pi - 2 * np.pi * np.arange(self.lines) / self.lines

    def on_unit_ball(self, spine: float = USUAL_SPINE) -> ControlPoints:
        """An ellipsoid's grid, with its medial ellipse scaled to a disc and its surface to a ball.

        `spine` is the spine's share of the sheet's length: 1 - (B / A)^2 for a medial ellipse with
        semi-axes A and B.
        """
        rim = np.column_stack([np.cos(self.angles), np.sin(self.angles), np.zeros(self.lines)])
        start = rim * [max(spine, SHORTEST_SPINE), 0, 0]
        share = np.linspace(0, 1, self.steps + 1)[:, None]
        sheet = np.empty((self.sheet_size, 3))
        sheet[self.sheet_index] = COVERAGE * (start[:, None] + share * (rim - start)[:, None])
        height = np.sqrt(1 - (sheet**2).sum(1, keepdims=True)) * [0, 0, 1]
        return np.concatenate([sheet, sheet + height, sheet - height, rim])


def distinct(table: Array, index: Array) -> Array:
    """One row for each distinct point of a table. A spine point's first copy stands for both."""
    first_places = np.unique(index, return_index=True)[1]
    return table.reshape(index.size, *table.shape[2:])[first_places]


def _triangles(index: Array) -> Faces:
    """Split a (lines, steps) table's cells.

    Diagonals lean away from the spine's ends, where two cells share two edges.
    """
    following = np.roll(index, -1, axis=0)
    a, b, c, d = index[:, :-1], following[:, :-1], following[:, 1:], index[:, 1:]
    quadrant = (4 * np.arange(len(index)) + 1) // len(index)
    leaves_an_end = (quadrant % 2 == 0)[:, None, None]
    split_ac = np.stack([a, c, d, a, b, c], axis=-1)
    split_bd = np.stack([a, b, d, b, c, d], axis=-1)
    return np.where(leaves_an_end, split_ac, split_bd).reshape(-1, 3)
