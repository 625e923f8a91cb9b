"""Columns that run on from a subject's one scan to the next, such as time and age.

Such a column mixes two things: how a person changes, and how people of different ages differ.
A model gets the two as separate terms, so that the second is never reported as the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..findings import Finding
from ..geometry.arrays import Scalars
from .expressions import Expression
from .factors import OF_SERIES
from .formula import Term
from .sample import Sample

IN_STEP = 0.8  # the share of a clock's changes, by their squares, that the scans' times explain


@dataclass(frozen=True)
class Clocks:
    """A model's clocks, by their names in its formula.

    Attributes:
        leading: The one that measures change; empty if there is none.
        others: Those whose change is the leading one's over again.
    """

    leading: str
    others: tuple[str, ...]

    @classmethod
    def among(cls, sample: Sample, frame: pd.DataFrame, terms: Sequence[Term]) -> Clocks:
        """Time leads if the formula has it. Otherwise the clock of the earliest term does."""
        factors = [factor for term in terms for factor in term.factors]
        names = dict.fromkeys(name for factor in factors for name in factor.columns(OF_SERIES))
        clocks = [name for name in names if _is_a_clock(sample, name, frame[name])]
        clocks.sort(key=lambda name: sample.column_named(name) != "time")
        return cls(clocks[0] if clocks else "", tuple(clocks[1:]))

    def meaning(self, factor: Expression) -> Expression:
        """What a factor of numbers stands for: its change, its first value, or itself."""
        names = factor.columns(not_in=OF_SERIES)
        if self.leading in names:
            return factor.inside("change")
        return factor.inside("first") if set(names) & set(self.others) else factor

    def findings(self) -> list[Finding]:
        """What the reader must know of the other clocks."""
        messages = [
            f"{name} runs in step with {self.leading}, so it counts as it was at each subject's "
            "first scan"
            for name in self.others
        ]
        return [Finding("model.clock", "note", message) for message in messages]


def _is_a_clock(sample: Sample, written: str, column: pd.Series) -> bool:
    name = sample.column_named(written)
    if isinstance(column.dtype, pd.CategoricalDtype) or name in sample.study.data.measures:
        return False
    changes = sample.since_first_scan(column.to_numpy(dtype=float))
    elapsed = sample.since_first_scan(sample.scan_times)
    return explained_share(changes, elapsed) >= IN_STEP


def explained_share(values: Scalars, by: Scalars) -> float:
    """The share of the values' sum of squares that a multiple of `by` explains."""
    squares = (values @ values) * (by @ by)
    return float((values @ by) ** 2 / squares) if squares else 0.0
