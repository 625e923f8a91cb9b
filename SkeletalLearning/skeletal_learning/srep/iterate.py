"""One iterate of refinement: the grid as it stands, and its matches on the surface."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, Mask, Points, Scalars, Vectors, norm, unit
from ..geometry.mesh import Mesh
from ..geometry.neighbours import Matches, tree
from ..geometry.sampling import Samples
from .grid import ControlPoints, Grid
from .layout import layout_of

FACING = 0.03  # in matching, a reversed normal counts as twice this much distance
FOOT_NEIGHBOURS = 4
BACK_NEIGHBOURS = 3
NORMAL_NEIGHBOURS = 32  # normals at the tips are averaged over these, and so over any staircase
FAR = 0.04  # a sample is missed if the boundary is further off than this
MISSED_COUNT = 40  # the most samples' worth that pull as missed ones
SHELL_FLATNESS = 6  # the width over the thickness, past which a shape is a shell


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
        self.tree = tree(oriented(samples.points, samples.normals), compact=True)
        self.boundary_stiffness: Array = np.zeros(0)
        self.missed_samples: Points = np.zeros((0, 3))
        self.missed_weights: Scalars = np.zeros(0)
        # A cell, point or spoke stays watched once it has been near to illegal, or it would swing
        # to and fro.
        self.obliqueness: Scalars = np.zeros(2 * grid.sheet_size)
        self.watched_cells = np.zeros(len(self.layout.cell_corners), dtype=bool)
        self.watched_points = np.zeros(grid.sheet_size, dtype=bool)

    def boundary_vertices(self, points: ControlPoints) -> Points:
        """The implied boundary's."""
        return self.layout.basis @ points[self.grid.sheet_size :].astype(np.float32)

    def watch_missed_samples(self, points: ControlPoints) -> None:
        """From now on, also pull towards the samples that this grid's boundary misses most."""
        boundary = tree(self.boundary_vertices(points))
        # A rough search, which never falls short, clears most samples.
        gaps = boundary.query(self.samples.points, eps=1, distance_upper_bound=FAR)[0]
        far = np.isinf(gaps)
        gaps[far] = boundary.query(self.samples.points[far])[0]
        weights = np.clip(gaps / FAR - 1, 0, 1) * self.samples.weights * len(gaps)
        self.missed_samples = self.samples.points[weights > 0]
        self.missed_weights = weights[weights > 0] * MISSED_COUNT / max(weights.sum(), MISSED_COUNT)

    def feet(self, places: Array, count: int = FOOT_NEIGHBOURS) -> tuple[Points, Vectors]:
        """The surface's nearby point and normal, for points in `oriented` coordinates."""
        blend = Matches.of(self.tree, places, count, self.samples.weights).mean(self.tree.data)
        return blend[:, :3], unit(blend[:, 3:])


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
        is_near_the_last: Whether the last iterate's costly boundary stiffness will do for it.
    """

    problem: Problem
    points: ControlPoints
    start: ControlPoints
    outside: Mask
    barrier: float
    stiffening: float = 1
    is_near_the_last: bool = False

    def tips_of(self, points: ControlPoints) -> Points:
        """The tips among any control points."""
        return points[self.problem.grid.sheet_size :]

    def spokes_of(self, points: ControlPoints) -> Vectors:
        """The spokes of any control points, each from its sheet point."""
        return self.problem.grid.spokes(points)

    @cached_property
    def spokes(self) -> Vectors:
        """This iterate's."""
        return self.spokes_of(self.points)

    @cached_property
    def shell_weight(self) -> float:
        """Zero, unless the grid is flat enough for a shell. It then grows with the flatness."""
        grid = self.problem.grid
        spine = self.points[grid.sheet_index[:, 0]]
        half_width = norm(self.tips_of(self.points)[-grid.lines :] - spine).mean()
        half_thickness = norm(self.spokes[: -grid.lines]).mean()
        return max(half_width / half_thickness / SHELL_FLATNESS - 1, 0)

    @cached_property
    def boundary(self) -> Mesh:
        """The implied boundary."""
        return Mesh(self.problem.boundary_vertices(self.points), self.problem.layout.faces)

    @cached_property
    def oriented_tips(self) -> Array:
        """The tips with their spokes' directions."""
        return oriented(self.tips_of(self.points), unit(self.spokes))

    @cached_property
    def tip_normals(self) -> Vectors:
        """The surface's smoothed normal at each tip."""
        return self.problem.feet(self.oriented_tips, NORMAL_NEIGHBOURS)[1]
