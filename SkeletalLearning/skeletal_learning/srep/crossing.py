"""Whether neighbouring spokes cross before they reach the boundary.

Each cell of the skin is followed outward along its four spokes. They have crossed where it turns over.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, dot, unit

DEPTHS = np.array([0.25, 0.5, 0.75, 1.0])


def cell_diagonals(bases: Array, tips: Array, depths: Array = DEPTHS) -> tuple[Array, Array]:
    """Both diagonals (depths, lines, cells, ...) of every cell. Their cross product points outward."""
    skin = bases + depths[:, None, None, None] * (tips - bases)
    following = np.roll(skin, -1, axis=1)
    return following[:, :, :-1] - skin[:, :, 1:], following[:, :, 1:] - skin[:, :, :-1]


def cell_directions(spokes: Array) -> Array:
    """The mean direction (lines, cells, 3) of each cell's spokes."""
    directions = unit(spokes)
    pairs = directions + np.roll(directions, -1, axis=0)
    return unit(pairs[:, :-1] + pairs[:, 1:])


def crossed_cells(bases: Array, tips: Array) -> Array:
    """Which cells (lines, cells) turn over."""
    return dot(np.cross(*cell_diagonals(bases, tips)), cell_directions(tips - bases)).min(0) <= 0
