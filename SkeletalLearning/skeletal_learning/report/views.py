"""The directions from which a study's mean is shown, named by its anatomy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, Matrix3, Points, unit
from ..geometry.drawing import FROM_EDGE
from ..study.finished.model import Study

TURNS = (np.eye(3), FROM_EDGE @ FROM_EDGE, FROM_EDGE, np.diag([-1, 1, -1]) @ FROM_EDGE)


@dataclass(frozen=True, eq=False)
class View:
    """The shape's length runs across every view.

    Attributes:
        title: Where it is seen from.
        rotation: Rows that point to the right, upward, and at the viewer.
        arrows: The anatomical directions that lie across it, each (right, upward).
    """

    title: str
    rotation: Matrix3
    arrows: dict[str, Array]


def views(study: Study, points: Points) -> list[View]:
    """From both sides and both edges."""
    axes = study.representation.axes(points)
    anatomy = study.anatomy
    directions = anatomy.directions
    named: list[str] = [
        name for name in ("anterior", "superior", "lateral", "left") if name in directions
    ]
    named_views = []
    for side, turn in zip(study.representation.view_names, TURNS):
        rotation = turn @ axes.T
        across = sorted(named, key=lambda name: abs(rotation[2] @ directions[name]))[:2]
        arrows = {name: unit(rotation[:2] @ directions[name]) for name in across}
        named_views.append(View(f"From {anatomy.name(rotation[2]) or side}", rotation, arrows))
    return named_views
