"""The directions from which a study's mean is shown, named by its anatomy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, Matrix3, unit
from ...srep.model import SRep
from ..anatomy import Anatomy
from ..correspondence.template import grid_axes

FROM_UP = np.eye(3)
FROM_EDGE = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
TURNS = {
    "the up side": FROM_UP,
    "the down side": FROM_EDGE @ FROM_EDGE,
    "one edge": FROM_EDGE,
    "the other edge": np.diag([-1, 1, -1]) @ FROM_EDGE,
}


@dataclass(frozen=True, eq=False)
class View:
    """The sheet's length runs across every view.

    Attributes:
        title: Where it is seen from.
        rotation: Rows that point to the right, upward, and at the viewer.
        arrows: The anatomical directions that lie across it, each (right, upward).
    """

    title: str
    rotation: Matrix3
    arrows: dict[str, Array]


def views(mean: SRep, anatomy: Anatomy) -> list[View]:
    """From the up side, the down side and both edges."""
    axes = grid_axes(mean.grid, mean.control_points)
    directions = anatomy.directions
    named: list[str] = [
        name for name in ("anterior", "superior", "lateral", "left") if name in directions
    ]
    found = []
    for side, turn in TURNS.items():
        rotation = turn @ axes.T
        across = sorted(named, key=lambda name: abs(rotation[2] @ directions[name]))[:2]
        arrows = {name: unit(rotation[:2] @ directions[name]) for name in across}
        found.append(View(f"From {anatomy.name(rotation[2]) or side}", rotation, arrows))
    return found


def grid_in_words(mean: SRep, anatomy: Anatomy) -> str:
    """Which way thickness and the grid run."""
    along, across, up = grid_axes(mean.grid, mean.control_points).T
    if not anatomy.directions:
        return "The cases do not share a pose in the scanner, so no anatomical direction is known."
    return (
        f"Thickness runs from {anatomy.name(-up)} (the down side) to {anatomy.name(up)} "
        f"(the up side). Line 0 points {anatomy.name(-along)}, and the lines go on round by the "
        f"{anatomy.name(across)} edge."
    )
