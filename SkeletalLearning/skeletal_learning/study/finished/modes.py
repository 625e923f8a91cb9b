"""A study's modes of variation."""

from __future__ import annotations

from itertools import chain

from ...errors import InputError
from ...geometry.arrays import Points
from ...io.spool import Stack
from ...stats.components import principal_components
from ..seam.fit import Shape
from .data import StudyData

LEAST_CASES = 3
MOST_MODES = 20
SHOWN_MODES = range(1, 4)  # these have shapes and pictures,
ENDS = {"minus": -2, "plus": 2}  # at so many standard deviations


class Modes:
    """Principal components of the aligned shapes, made Euclidean.

    Attributes:
        ids: The cases.
        scores: Each case's place along each mode in mm, (cases, modes).
        explained: Each mode's share of the whole variance.
        deviations: Each mode's standard deviation in mm.
    """

    def __init__(self, data: StudyData) -> None:
        if len(data.ids) < LEAST_CASES:
            raise InputError(f"modes of variation need at least {LEAST_CASES} cases")
        self._representation = data.representation
        self._features = data.representation.features(data.shapes.blocks)
        encoded = Stack(chain.from_iterable(map(self._features.encode, data.shapes.blocks)))
        self._components = principal_components(encoded.blocks, MOST_MODES)
        self.ids = data.ids
        self.scores = self._components.scores
        self.explained = self._components.explained
        self.deviations = self._components.deviations

    def __len__(self) -> int:
        return len(self.explained)

    def shape(self, mode: int, deviations: float) -> Shape:
        """The shape at so many standard deviations along a mode. The first mode is 1."""
        return self._representation.shape(self.points(mode, deviations))

    def points(self, mode: int, deviations: float) -> Points:
        """The points of that shape."""
        if not 1 <= mode <= len(self):
            raise InputError(f"the modes are 1 to {len(self)}, not {mode}")
        step = deviations * self.deviations[mode - 1] * self._components.axes[mode - 1]
        return self._features.decode(self._components.mean + step)
