"""Whether neighbouring spokes cross before they reach the boundary.

Each cell of the grid is followed outward along its four spokes. They cross where it turns over.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, Scalars, dot, unit
from .grid import SpokeTable

DEPTHS = np.array([0.25, 0.5, 0.75, 1.0])


def cell_diagonals(
    bases: SpokeTable, tips: SpokeTable, depths: Scalars = DEPTHS
) -> tuple[Array, Array]:
    """Both diagonals (depths, lines, cells, ...) of every cell. Their cross product is outward."""
    levels = bases + depths[:, None, None, None] * (tips - bases)
    following = np.roll(levels, -1, axis=1)
    return following[:, :, :-1] - levels[:, :, 1:], following[:, :, 1:] - levels[:, :, :-1]


def cell_directions(spokes: SpokeTable) -> Array:
    """The mean direction (lines, cells, 3) of each cell's spokes."""
    directions = unit(spokes)
    pairs = directions + np.roll(directions, -1, axis=0)
    return unit(pairs[:, :-1] + pairs[:, 1:])


def crossed_cells(bases: SpokeTable, tips: SpokeTable) -> Array:
    """Which cells (lines, cells) turn over."""
    areas = dot(np.cross(*cell_diagonals(bases, tips)), cell_directions(tips - bases))
    return areas.min(0) <= 0
