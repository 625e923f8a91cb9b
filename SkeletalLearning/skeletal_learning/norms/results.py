"""What an assessment gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..errors import counted, percent
from ..findings import Finding
from ..geometry.arrays import Scalars
from ..stats.linear import LEVEL
from ..study.finished.model import CaseResult, Study
from .model import Norms, Reference


class Centile(NamedTuple):
    """One measure of one person, among people with the same covariates.

    Attributes:
        value: The person's.
        centile: The percentage of such controls whose value is lower.
        expected: Their median.
        low: Their 5th centile.
        high: Their 95th.
    """

    value: float
    centile: float
    expected: float
    low: float
    high: float

    def in_words(self) -> str:
        """The centile, with no more digits than it deserves."""
        if not 0.1 <= self.centile <= 99.9:
            return "below 0.1" if self.centile < 50 else "above 99.9"
        return f"{self.centile:.0f}" if 10 <= self.centile <= 90 else f"{self.centile:.1f}"


@dataclass(frozen=True, eq=False)
class Assessed:
    """One case against the norms.

    Attributes:
        result: Its fit.
        why_not: Why it could not be assessed. If it could, this is empty and the rest is filled in.
        reference: The norms of its side.
        centiles: Those of its measures and, if its other side was assessed too, of its asymmetry.
        z: Each map at the vertices of the mean's boundary. Negative is inward, or thinner.
        p: The same, corrected for all the points of both maps.
        loss_p: How rare so much loss over the whole shape is among the controls.
        probability: That of the other class, if the norms have a classifier.
        findings: What a reader must know.
    """

    result: CaseResult
    why_not: str = ""
    reference: Reference | None = None
    centiles: dict[str, Centile] = field(default_factory=dict)
    z: dict[str, Scalars] = field(default_factory=dict)
    p: dict[str, Scalars] = field(default_factory=dict)
    loss_p: float | None = None
    probability: float | None = None
    findings: tuple[Finding, ...] = ()

    @property
    def map_p(self) -> float | None:
        """The least corrected p of its maps."""
        return float(np.min(list(self.p.values()))) if self.p else None


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """New scans against some norms.

    Attributes:
        norms: Those.
        study: The fits, in the norms' frame.
        cases: Each one's results, by its ID.
        findings: What was noticed about the inputs as a whole.
        inputs: The paths that were given.
    """

    norms: Norms
    study: Study
    cases: dict[str, Assessed]
    findings: tuple[Finding, ...]
    inputs: list[str]

    def __repr__(self) -> str:
        return f"<Assessment: {self.summary()}>"

    @property
    def size_measure(self) -> str:
        """The name of the volume or, for open surfaces, of the area."""
        return self.norms.frame.data.size_measure

    def outlined_share(self, case: Assessed) -> float:
        """Of the surface, where either map's corrected p is at most 0.05."""
        boundary = self.norms.frame.data.mean.boundary
        is_outlined = np.min(list(case.p.values()), axis=0) <= LEVEL
        return float(boundary.vertex_areas @ is_outlined / boundary.area)

    def summary(self) -> str:
        """How many cases were assessed."""
        done = sum(not case.why_not for case in self.cases.values())
        return f"assessed {done:,} of {counted(len(self.cases), 'case')}"

    def line(self, case: Assessed) -> str:
        """One case's finding. Volume leads, since it finds more patients than the maps do."""
        if case.why_not:
            return f"not assessed: {case.why_not}"
        size = case.centiles.get(self.size_measure)
        share = self.outlined_share(case)
        parts = [
            f"the centile of {self.size_measure.partition('_')[0]} is {size.in_words()}"
            if size
            else "",
            f"for loss over the whole shape, p = {case.loss_p:.2g}",
            f"the maps outline {percent(share)} of the surface"
            if share
            else "the maps outline no single place",
        ]
        if case.probability is not None:
            parts.append(
                f"the probability of {self.norms.classes[1]} is {chance_in_words(case.probability)}"
            )
        return "; ".join(filter(None, parts))


def chance_in_words(probability: float) -> str:
    """No study of this size can vouch for a probability nearer to 0 or 1."""
    if not 0.01 <= probability <= 0.99:
        return "below 0.01" if probability < 0.5 else "above 0.99"
    return f"{probability:.2f}"
