"""The models that show each kind of result."""

from __future__ import annotations

from typing import NamedTuple

from skeletal_learning.results import Kind


class Look(NamedTuple):
    """The kind of result that a part belongs to, and how it is first shown."""

    kind: Kind
    colour: tuple[float, float, float]
    opacity: float = 1.0


LOOKS = {
    "sheet": Look("srep", (1.0, 0.97, 0.86)),
    "up spokes": Look("srep", (0.9, 0.3, 0.2)),
    "down spokes": Look("srep", (0.2, 0.7, 0.9)),
    "crest spokes": Look("srep", (1.0, 0.8, 0.1)),
    "boundary": Look("srep", (0.6, 0.8, 0.6), 0.15),
    "points": Look("points", (1.0, 1.0, 1.0)),
    "point spokes": Look("points", (0.9, 0.4, 0.9)),
    "spheres": Look("points", (0.7, 0.6, 0.9), 0.15),
    "RBF surface": Look("rbf", (0.95, 0.65, 0.4), 0.2),
    "thickness map": Look("thickness", (0.9, 0.9, 0.9)),
}
SURFACES = ("boundary", "RBF surface", "spheres")  # those that have an error


def roles_of(kind: Kind) -> list[str]:
    """Its models' roles, with its surface last."""
    return [role for role, look in LOOKS.items() if look.kind == kind]
