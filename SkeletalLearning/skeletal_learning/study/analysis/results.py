"""What a study's statistics give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Union

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Mask, Scalars
from ...stats.flipping import Effects
from ...stats.reliability import Agreement
from .formula import Model
from .options import InferenceOptions, ModelOptions, TableOptions
from .regions import Region, regions
from .sample import Sample


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """One term of a linear model, tested on one structure.

    Attributes:
        maps: "displacement" and "thickness", at the vertices of the mean's boundary.
        measures: Each whole-shape measure's test.
        model: The formula, the term, the design and the cases.
        options: Those that it was run with.
        flips: How many p rests on, the unflipped data among them.
        structures: How many were tested together.
        findings: What a reader of the effects must know.
    """

    maps: dict[str, Effects]
    measures: dict[str, Effects]
    model: Model
    options: ModelOptions
    flips: int
    structures: int
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        return f"<Analysis of {self.summary()}>"

    @property
    def sample(self) -> Sample:
        """The cases that were used, and why any others were not."""
        return self.model.sample

    @cached_property
    def regions(self) -> list[Region]:
        """Where the maps are significant, largest first within each."""
        study = self.sample.study
        return [
            region
            for name, effects in self.maps.items()
            for region in regions(name, effects, self.options.alpha, study.data.mean, study.anatomy)
        ]

    def share(self, name: str) -> float:
        """Of the boundary's area, where this map is significant."""
        return sum(region.share for region in self.regions if region.map == name)

    def summary(self) -> str:
        """The finding, in a line."""
        outcomes = "; ".join(map(self._outcome, self.maps))
        return f"{self.model.term} in {len(self.sample.ids)} cases: {outcomes}"

    def _outcome(self, name: str) -> str:
        share = self.share(name)
        where = f"over {100 * share:.1f} % of the surface" if share else "nowhere"
        return f"{name} differs {where} (least p = {self.maps[name].p.min():.2g})"


@dataclass(frozen=True, eq=False)
class Classifier:
    """How well some features tell two classes apart, on subjects that were held out.

    Attributes:
        auc: The area under the ROC curve.
        interval: Its 95 % interval.
        p: The share of shuffled labellings that do as well.
        scores: Each case's. High ones speak for the second class.
    """

    auc: float
    interval: tuple[float, float]
    p: float
    scores: Scalars


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """Two classes, told apart by shape and by volume alone.

    Attributes:
        column: Where the classes are from.
        classes: The baseline, and then the other.
        labels: Whether each case is of the second.
        shape: The classifier of s-rep features.
        volume: That of the volume.
        patterns: How each map changes, in mm, with one standard deviation of the shape's score.
        sample: The cases that were used, and why any others were not.
        options: Those that it was run with.
    """

    column: str
    classes: tuple[str, str]
    labels: Mask
    shape: Classifier
    volume: Classifier
    patterns: dict[str, Scalars]
    sample: Sample
    options: InferenceOptions

    def __repr__(self) -> str:
        return f"<Classification of {self.summary()}>"

    @property
    def auc(self) -> float:
        """The shape's."""
        return self.shape.auc

    @property
    def volume_auc(self) -> float:
        """The volume's."""
        return self.volume.auc

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was noticed about the table."""
        return self.sample.findings

    def summary(self) -> str:
        """The finding, in a line."""
        low, high = self.shape.interval
        return (
            f"{self.classes[1]} against {self.classes[0]}: held-out AUC {self.auc:.2f} "
            f"({low:.2f} to {high:.2f}, p = {self.shape.p:.2g}); "
            f"by volume alone {self.volume_auc:.2f}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Reliability:
    """How well repeated scans of the same objects agree.

    Attributes:
        maps: "displacement" and "thickness", at the vertices of the mean's boundary.
        measures: Each whole-shape measure's agreement.
        sample: The cases that were used, and why any others were not.
        options: Those that it was run with.
    """

    maps: dict[str, Agreement]
    measures: dict[str, Agreement]
    sample: Sample
    options: TableOptions

    def __repr__(self) -> str:
        return f"<Reliability of {self.summary()}>"

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was noticed about the table."""
        return self.sample.findings

    def summary(self) -> str:
        """The finding, in a line."""
        medians = [
            f"{np.median(agreement.icc):.2f} for {name}" for name, agreement in self.maps.items()
        ]
        return f"{len(self.sample.ids)} repeated scans: the median ICC is {' and '.join(medians)}"


Answer = Union[Analysis, Classification, Reliability]
