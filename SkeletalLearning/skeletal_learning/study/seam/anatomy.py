"""Anatomical directions in a study's aligned space."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Matrix3, Vector
from ...sides import Side

OBLIQUE = 0.45  # a second direction is named from this cosine up


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The anatomical directions. They are the scanner's, and are known only if poses agree."""

    from_scanner: Matrix3 | None
    side: Side = ""

    @property
    def directions(self) -> dict[str, Vector]:
        """The unit vector of each anatomical direction; none if they are not known."""
        if self.from_scanner is None:
            return {}
        left, posterior, superior = self.from_scanner.T
        sideways = {"left": ("lateral", "medial"), "right": ("medial", "lateral")}
        to_left, to_right = sideways.get(self.side, ("left", "right"))
        return {
            "anterior": -posterior,
            "posterior": posterior,
            "superior": superior,
            "inferior": -superior,
            to_left: left,
            to_right: -left,
        }

    def name(self, vector: Vector, most: int = 2) -> str:
        """A direction in words, such as "superior and lateral"; empty if it is not known."""
        cosines = {
            name: axis @ vector / np.linalg.norm(vector) for name, axis in self.directions.items()
        }
        ranked = sorted(cosines, key=cosines.__getitem__, reverse=True)
        return " and ".join(name for name in ranked[:most] if cosines[name] > OBLIQUE)
