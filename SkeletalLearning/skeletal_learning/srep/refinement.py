"""Refinement: move a predicted grid until its boundary lies on the surface and it is medial.

Each step is one Gauss-Newton solve of the terms in `terms.py`, in the canonical frame.
"""

from __future__ import annotations

import numpy as np

from ..geometry.mesh import Mesh
from ..geometry.rays import contains
from ..geometry.sampling import Samples
from .crossing import crossed_cells
from .grid import ControlPoints, Grid
from .iterate import Iterate, Problem
from .normal_equations import NormalEquations
from .terms import TERMS

STEPS = 5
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
    problem.watch_missed_samples(start)
    points = start
    for _ in range(STEPS):
        points = _stepped(Iterate(problem, points, start, outside, BARRIER))
    for barrier in REPAIR_BARRIERS:
        outside = ~contains(mesh, points[: grid.sheet_size])
        if not outside.any() and not crossed_cells(*grid.spoke_tables(points)).any():
            break
        points = _stepped(Iterate(problem, points, start, outside, barrier))
    return points


def _stepped(iterate: Iterate) -> ControlPoints:
    equations = NormalEquations(len(iterate.points))
    for term in TERMS:
        term(iterate, equations)
    return iterate.points + equations.solve()
