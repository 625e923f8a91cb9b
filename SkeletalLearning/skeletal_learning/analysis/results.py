"""What a study's statistics give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Union

import numpy as np

from ..findings import Finding
from ..geometry.arrays import Mask, Scalars
from ..roster.options import TableOptions
from ..stats.inference import Effects, Resampling
from ..stats.reliability import Agreement
from .model import Model
from .options import ClassifierOptions, ModelOptions
from .regions import Region, regions
from .sample import Sample

OVERALL = "overall"  # stands for a contrast, in the test of a whole term that has several


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """One term of a linear model, tested on one structure.

    Attributes:
        maps: "displacement" and any "thickness", at the vertices of the mean's boundary.
        measures: Each whole-shape measure's test.
        model: The formula, the term, the design and the cases.
        options: The options that it was run with.
        resampling: The permutations or the sign flips that p rests on.
        structures: How many were tested together.
        findings: What a reader of the effects must know.
    """

    maps: dict[str, Effects]
    measures: dict[str, Effects]
    model: Model
    options: ModelOptions
    resampling: Resampling
    structures: int
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        return f"<Analysis of {self.summary()}>"

    @property
    def sample(self) -> Sample:
        """The cases that were used, and why any others were not."""
        return self.model.sample

    @property
    def has_several_contrasts(self) -> bool:
        return len(self.model.contrasts) > 1

    def tests(self, effects: Effects) -> dict[str, Effects]:
        """A map's or a measure's tests by their contrasts, with any `OVERALL` one first."""
        if not self.has_several_contrasts:
            return {self.model.contrasts[0]: effects}
        return {OVERALL: effects, **dict(zip(self.model.contrasts, effects.contrasts))}

    @cached_property
    def regions(self) -> list[Region]:
        """Where the maps are significant: by map, then by test, and then largest first."""
        study = self.sample.study
        return [
            region
            for name, of_term in self.maps.items()
            for contrast, effects in self.tests(of_term).items()
            for region in regions(name, contrast, effects, self.options.alpha, study)
        ]

    def share(self, name: str, contrast: str | None = None) -> float:
        """Of the boundary's area, where this map is significant for a contrast, or for the term."""
        wanted = name, contrast or next(iter(self.tests(self.maps[name])))
        return sum(
            region.share for region in self.regions if (region.map, region.contrast) == wanted
        )

    def summary(self) -> str:
        """The finding, in a line."""
        overall = ", overall" if self.has_several_contrasts else ""
        within = ", from change within subjects" if self.model.is_change else ""
        cases = f"{self.model.title} in {len(self.sample.ids)} cases{within}{overall}"
        return f"{cases}: {self._outcomes(OVERALL if overall else self.model.contrasts[0])}"

    def contrast_summaries(self) -> list[str]:
        """The same for each contrast, if the term has several."""
        contrasts = self.model.contrasts if self.has_several_contrasts else []
        return [f"{contrast}: {self._outcomes(contrast)}" for contrast in contrasts]

    def _outcomes(self, contrast: str) -> str:
        outcomes = []
        for name, effects in self.maps.items():
            share = self.share(name, contrast)
            where = f"over {100 * share:.1f} % of the surface" if share else "nowhere"
            least_p = self.tests(effects)[contrast].p.min()
            outcomes.append(f"{name} differs {where} (least p = {least_p:.2g})")
        return "; ".join(outcomes)


@dataclass(frozen=True, eq=False)
class Classifier:
    """How well some features tell two classes apart, on subjects that were held out.

    Attributes:
        auc: The area under the ROC curve.
        interval: Its 95 % interval.
        p: The share of shuffled labellings that do as well, or what the interval implies if that
            is more.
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
        shape: The classifier of the shapes' features.
        volume: The classifier of volume alone or, for open surfaces, of area.
        patterns: How each map changes, in mm, with one standard deviation of the shape's score.
        adjusted_for: The terms whose effects were removed from the features.
        sample: The cases that were used, and why any others were not.
        options: The options that it was run with.
        findings: What was noticed about the table and the covariates.
    """

    column: str
    classes: tuple[str, str]
    labels: Mask
    shape: Classifier
    volume: Classifier
    patterns: dict[str, Scalars]
    adjusted_for: list[str]
    sample: Sample
    options: ClassifierOptions
    findings: tuple[Finding, ...]

    def __repr__(self) -> str:
        return f"<Classification of {self.summary()}>"

    @property
    def auc(self) -> float:
        """The held-out AUC of the classifier of shape."""
        return self.shape.auc

    @property
    def size(self) -> str:
        """What `volume` classifies by: "volume" or "area"."""
        return self.sample.study.data.size_measure.partition("_")[0]

    @property
    def volume_auc(self) -> float:
        """The held-out AUC of volume alone."""
        return self.volume.auc

    def summary(self) -> str:
        """The finding, in a line."""
        low, high = self.shape.interval
        covariates = ", ".join(self.adjusted_for)
        adjusted = f"adjusted for {covariates}" if covariates else "with no covariate"
        return (
            f"{self.classes[1]} against {self.classes[0]}, {adjusted}: "
            f"held-out AUC {self.auc:.2f} "
            f"({low:.2f} to {high:.2f}, p = {self.shape.p:.2g}); "
            f"by {self.size} alone {self.volume_auc:.2f}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Reliability:
    """How well repeated scans of the same objects agree.

    Attributes:
        maps: "displacement" and any "thickness", at the vertices of the mean's boundary.
        measures: Each whole-shape measure's agreement.
        sample: The cases that were used, and why any others were not.
        options: The options that it was run with.
    """

    maps: dict[str, Agreement]
    measures: dict[str, Agreement]
    sample: Sample
    options: TableOptions

    def __repr__(self) -> str:
        return f"<Reliability of {self.summary()}>"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.sample.findings

    def summary(self) -> str:
        """The finding, in a line."""
        medians = [
            f"{np.median(agreement.icc):.2f} for {name}" for name, agreement in self.maps.items()
        ]
        return f"{len(self.sample.ids)} repeated scans: the median ICC is {' and '.join(medians)}"


Answer = Union[Analysis, Classification, Reliability]
