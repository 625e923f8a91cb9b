"""A study's modes of variation."""

from __future__ import annotations

from itertools import chain

from ..errors import InputError
from ..io.spool import Stack
from ..srep.model import SRep
from ..stats.components import principal_components
from ..stats.features import EuclideanFeatures
from .data import StudyData

LEAST_CASES = 3
MOST_MODES = 20


class Modes:
    """Principal components of the aligned s-reps, made Euclidean.

    Attributes:
        ids: The cases.
        scores: Each case's place along each mode in mm, (cases, modes).
        explained: Each mode's share of the whole variance.
        deviations: Each mode's standard deviation in mm.
    """

    def __init__(self, data: StudyData) -> None:
        if len(data.ids) < LEAST_CASES:
            raise InputError(f"modes of variation need at least {LEAST_CASES} cases")
        self._grid = data.grid
        self._features = EuclideanFeatures.of(data.shapes.blocks, data.grid.base_index)
        encoded = Stack(chain.from_iterable(map(self._features.encode, data.shapes.blocks)))
        self._components = principal_components(encoded.blocks, MOST_MODES)
        self.ids = data.ids
        self.scores = self._components.scores
        self.explained = self._components.explained
        self.deviations = self._components.deviations

    def __len__(self) -> int:
        return len(self.explained)

    def shape(self, mode: int, deviations: float) -> SRep:
        """The s-rep at so many standard deviations along a mode. The first mode is 1."""
        if not 1 <= mode <= len(self):
            raise InputError(f"the modes are 1 to {len(self)}, not {mode}")
        step = deviations * self.deviations[mode - 1] * self._components.axes[mode - 1]
        return SRep.of(self._grid, self._features.decode(self._components.mean + step))
