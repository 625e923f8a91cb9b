"""One iterate of refinement: the grid as it stands, and its matches on the surface."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, Indices, Mask, Points, Vectors, unit
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.sampling import Samples
from .grid import ControlPoints, Grid
from .layout import layout_of

FACING = 0.03  # in matching, a reversed normal counts as twice this much distance
NORMAL_REACH = 0.02  # normals at the tips are averaged this far round, over the voxel staircase
NORMAL_NEIGHBOURS = 12
MISSED_COUNT = 40


def oriented(points: Points, normals: Vectors) -> Array:
    """The (n, 6) coordinates in which points are matched."""
    return np.hstack([points, FACING * normals])


class Problem:
    """A grid and a posed surface, and what refinement remembers from one iterate to the next."""

    def __init__(self, grid: Grid, samples: Samples) -> None:
        self.grid = grid
        self.layout = layout_of(grid)
        self.samples = samples
        self.coarse = samples.thinned(2)
        self.tree = tree(oriented(samples.points, samples.normals))
        self.missed_samples: Points = np.zeros((0, 3))
        # A cell or point stays watched once it has been near to illegal, or it would swing to and
        # fro.
        self.watched_cells = np.zeros(len(self.layout.cell_corners), dtype=bool)
        self.watched_points = np.zeros(grid.sheet_size, dtype=bool)

    def boundary_vertices(self, points: ControlPoints) -> Points:
        """The implied boundary's."""
        return self.layout.basis @ points[self.grid.sheet_size :].astype(np.float32)

    def watch_missed_samples(self, points: ControlPoints) -> None:
        """From now on, also pull towards the samples that this grid's boundary misses most."""
        gaps = tree(self.boundary_vertices(points)).query(self.samples.points)[0]
        self.missed_samples = self.samples.points[np.argsort(gaps)[-MISSED_COUNT:]]


@dataclass(frozen=True, eq=False)
class Iterate:
    """The control points at one step.

    Attributes:
        problem: What they are fitted to.
        points: Where they are.
        start: Where they are held near to.
        outside: The sheet points that are known to lie outside the surface.
        barrier: The weight of each barrier.
        stiffening: How many times the prior's stiffness, but not its force, is raised.
    """

    problem: Problem
    points: ControlPoints
    start: ControlPoints
    outside: Mask
    barrier: float
    stiffening: float = 1

    def tips_of(self, points: ControlPoints) -> Points:
        """The tips among any control points."""
        return points[self.problem.grid.sheet_size :]

    def spokes_of(self, points: ControlPoints) -> Vectors:
        """The spokes of any control points, each from its sheet point."""
        return self.tips_of(points) - points[self.problem.grid.base_index]

    @cached_property
    def spokes(self) -> Vectors:
        """This iterate's."""
        return self.spokes_of(self.points)

    @cached_property
    def boundary(self) -> Mesh:
        """The implied boundary."""
        return Mesh(self.problem.boundary_vertices(self.points), self.problem.layout.faces)

    @cached_property
    def _near_tips(self) -> tuple[Array, Array]:
        tips = oriented(self.tips_of(self.points), unit(self.spokes))
        return self.problem.tree.query(tips, NORMAL_NEIGHBOURS)  # type: ignore[no-any-return]

    @property
    def tip_matches(self) -> Indices:
        """The sample that is nearest to each tip."""
        return self._near_tips[1][:, 0]

    @cached_property
    def tip_normals(self) -> Vectors:
        """The surface's smoothed normal at each tip."""
        distances, near = self._near_tips
        closeness = np.exp((distances[:, :1] ** 2 - distances**2) / (2 * NORMAL_REACH**2))
        return unit(np.einsum("nk,nkd->nd", closeness, self.problem.samples.normals[near]))
