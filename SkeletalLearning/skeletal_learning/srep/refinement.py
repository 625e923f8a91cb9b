"""Refinement: move a predicted grid until its boundary lies on the surface and it is medial.

Each step is one Gauss-Newton solve of the terms in `terms.py`, in the canonical frame.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import norm, unit
from ..geometry.mesh import Mesh
from ..geometry.rays import contains
from ..geometry.sampling import Samples
from .crossing import crossed_cells
from .grid import ControlPoints, Grid
from .iterate import Iterate, Problem
from .normal_equations import NormalEquations
from .terms import LENGTH_TERMS, SHELL_TERMS, TERMS

STEPS = 3
RESTARTS = 3
RESTART_MOVES = (0.6, 0.8)  # in spoke lengths: the mean move from which restarts count, and wholly
LENGTH_STEPS = 3
SHORTEST_SHARE = 0.05  # of its starting length, for a spoke whose direction is fixed
BARRIER = 0.02  # for each spoke, cell or sheet point that is near to illegal
REPAIR_BARRIERS = BARRIER * np.array([2, 4, 8, 16, 16, 16, 16])
APPROACH_STIFFENING = (30, 3)  # at the first step of an approach, and at the last


def refine(
    grid: Grid, start: ControlPoints, mesh: Mesh, samples: Samples, approach: int = 0
) -> ControlPoints:
    """Control points fitted to a surface, and near to `start` wherever it leaves them free.

    A start that is not yet on the surface first needs `approach` stiff steps, each from where the
    last one ended.
    """
    problem = Problem(grid, samples)
    outside = np.zeros(grid.sheet_size, dtype=bool)
    for stiffening in np.geomspace(*APPROACH_STIFFENING, approach):
        start = _stepped(Iterate(problem, start, start, outside, BARRIER, stiffening))
    points = _settled(problem, start, STEPS - bool(approach))
    if share := _restart_share(grid, start, points):
        again = points
        for _ in range(RESTARTS):
            again = _settled(problem, again, STEPS)
        start = start + share * (again - start)
        points = points + share * (again - points)
    for barrier in REPAIR_BARRIERS:
        outside = ~contains(mesh, points[: grid.sheet_size])
        if not outside.any() and not crossed_cells(*grid.spoke_tables(points)).any():
            break
        points = _stepped(Iterate(problem, points, start, outside, barrier))
    return points


def _settled(problem: Problem, start: ControlPoints, steps: int) -> ControlPoints:
    outside = np.zeros(problem.grid.sheet_size, dtype=bool)
    problem.watch_missed_samples(start)
    points = start
    for step in range(steps):
        iterate = Iterate(problem, points, start, outside, BARRIER, is_near_the_last=step > 0)
        points = _stepped(iterate)
    return points


def _restart_share(grid: Grid, start: ControlPoints, points: ControlPoints) -> float:
    """A start that had to be left far behind was a poor one, and should hold nothing back."""
    move = norm(points - start).mean() / norm(grid.spokes(points)).mean()
    return float(np.interp(move, RESTART_MOVES, (0, 1)))


def refine_lengths(grid: Grid, start: ControlPoints, samples: Samples) -> ControlPoints:
    """The same sheet and spoke directions, with the lengths that reach a surface."""
    problem = Problem(grid, samples)
    outside = np.zeros(grid.sheet_size, dtype=bool)
    points = start.copy()
    bases = start[grid.base_index]
    spokes = grid.spokes(start)
    directions = unit(spokes)
    lengths = norm(spokes)
    shortest = SHORTEST_SHARE * lengths
    for _ in range(LENGTH_STEPS):
        iterate = Iterate(problem, points, start, outside, BARRIER)
        equations = NormalEquations(len(points))
        for term in LENGTH_TERMS:
            term(iterate, equations)
        lengths = np.maximum(lengths + equations.solve_along(directions), shortest)
        points = np.concatenate([start[: grid.sheet_size], bases + lengths[:, None] * directions])
    return points


def _stepped(iterate: Iterate) -> ControlPoints:
    equations = NormalEquations(len(iterate.points))
    for term in TERMS:
        if iterate.shell_weight or term not in SHELL_TERMS:
            term(iterate, equations)
    return iterate.points + equations.solve()
