"""The directions from which a study's mean is shown, named by its anatomy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listed
from ..geometry.arrays import Array, Matrix3, Points, Vector, unit
from ..geometry.drawing import FILL, FROM_EDGE, Camera
from ..study.finished.model import Study

TURNS = (np.eye(3), FROM_EDGE @ FROM_EDGE, FROM_EDGE, np.diag([-1, 1, -1]) @ FROM_EDGE)
QUARTER_TURN = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])  # within a picture
UPRIGHT = 0.8  # the cosine between a shape's length and superior, from which it is drawn standing
UPSIDE_DOWN = -0.3  # that between a picture's top and superior, at which it is turned round


@dataclass(frozen=True, eq=False)
class View:
    """One way of looking at the mean.

    Attributes:
        title: Where it is seen from.
        rotation: Rows that point to the right, upward, and at the viewer.
        arrows: The anatomical directions that lie across it, each (right, upward).
    """

    title: str
    rotation: Matrix3
    arrows: dict[str, Array]


def views(study: Study, points: Points, chosen: Sequence[str] = ()) -> list[View]:
    """From both sides and both edges, or else those that are chosen.

    A chosen view is one of those by its number, or is from an anatomical direction.
    """
    axes = study.representation.axes(points)
    directions = study.anatomy.directions
    own = {
        str(number): _view(
            study, _the_right_way_up(turn @ axes.T, directions.get("superior")), side
        )
        for number, (side, turn) in enumerate(zip(study.representation.view_names, TURNS), 1)
    }
    if not chosen:
        return list(own.values())
    for name, towards in directions.items():
        up = directions["anterior" if name in ("superior", "inferior") else "superior"]
        own[name] = _view(study, np.array([np.cross(up, towards), up, towards]), name)
    unknown = [name for name in chosen if name.casefold() not in own]
    if unknown:
        raise InputError(
            f"this study has no view {unknown[0]!r}; it has {listed(list(own))}", "views"
        )
    return [own[name.casefold()] for name in chosen]


def _the_right_way_up(rotation: Matrix3, superior: Vector | None) -> Matrix3:
    """The shape's length runs across the picture, unless it runs up the body as a kidney's does."""
    if superior is None:
        return rotation
    if abs(rotation[0] @ superior) > UPRIGHT:
        rotation = QUARTER_TURN @ rotation
    return (
        QUARTER_TURN @ QUARTER_TURN @ rotation if rotation[1] @ superior < UPSIDE_DOWN else rotation
    )


def _view(study: Study, rotation: Matrix3, otherwise: str) -> View:
    directions = study.anatomy.directions
    named: list[str] = [
        name for name in ("anterior", "superior", "lateral", "left") if name in directions
    ]
    across = sorted(named, key=lambda name: abs(rotation[2] @ directions[name]))[:2]
    arrows = {name: unit(rotation[:2] @ directions[name]) for name in across}
    return View(f"From {study.anatomy.name(rotation[2]) or otherwise}", rotation, arrows)


def cameras(points: Points, shown: Sequence[View], width: int, most_height: int) -> list[Camera]:
    """One for each view, all of one size and at one scale."""
    extents = np.array([np.ptp(points @ view.rotation[:2].T, axis=0) for view in shown])
    zoom = np.min([width, most_height] / extents.max(0))
    size = width, int(zoom * extents[:, 1].max()) + 2
    return [
        Camera.framing(points, view.rotation, size, FILL * zoom / np.min(size / own))
        for view, own in zip(shown, extents)
    ]
