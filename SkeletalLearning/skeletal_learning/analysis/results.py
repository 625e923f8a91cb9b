"""What a study's statistics give."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Union

import numpy as np

from ..errors import counted
from ..findings import Finding
from ..geometry.arrays import Mask, Scalars
from ..stats.inference import Effects, Resampling
from ..stats.power import PowerCurve, power_curves
from ..stats.reliability import Agreement
from .model import Model
from .options import ClassifierOptions, ModelOptions, SampleOptions
from .regions import Region, regions
from .sample import Sample
from .statements import Statements
from .subsets import in_words

USUAL_POWER = 0.8
OVERALL = "overall"  # stands for a contrast, in the test of a whole term that has several


class Plan(NamedTuple):
    """The power of a new study for one map or measure, and one contrast."""

    outcome: str
    contrast: str
    as_seen: PowerCurve
    cautious: PowerCurve


def _cases(sample: Sample, options: SampleOptions) -> str:
    count = counted(len(sample.ids), "pair" if sample.is_paired else "case")
    return f"{count} whose {in_words(options.where)}" if options.where else count


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """One term of a linear model, tested on one structure.

    Attributes:
        maps: "displacement" and any "thickness", at the vertices of the mean's boundary.
        measures: Each whole-shape measure's test.
        profiles: The tests of thickness, width and cross-sectional area at the places along the
            shape that `sample.study.data.profiles` has. They are corrected together.
        carried: The test of each measure that `carry` made. They are corrected together.
        carried_means: Each of those measures' mean over the cases.
        global_p: That of the one test of whether the shape differs at all.
        model: The formula, the term, the design and the cases.
        options: The options that it was run with.
        resampling: The permutations or the sign flips that p rests on.
        structures: How many were tested together.
        findings: What a reader of the effects must know.
    """

    maps: dict[str, Effects]
    measures: dict[str, Effects]
    profiles: dict[str, Effects]
    carried: dict[str, Effects]
    carried_means: dict[str, float]
    global_p: float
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
        """The significant part of the area where a map is measured, for a contrast or the term."""
        tests = self.tests(self.maps[name])
        p = tests[contrast or next(iter(tests))].p
        mesh, vertices, _ = self.sample.study.data.surface_of(name)
        return float(mesh.vertex_areas @ (p[vertices] <= self.options.alpha) / mesh.area)

    @property
    def main_outcomes(self) -> dict[str, str]:
        """The volume and the maps, each with its name for people."""
        sample = self.sample
        maps = {name: f"the map of {sample.title(name)}" for name in self.maps}
        return {sample.size_measure: sample.size_title, **maps}

    @cached_property
    def plans(self) -> list[Plan]:
        """What a new study needs for each map and measure, if the option `power` was given."""
        share, alpha = self.options.power, self.options.alpha
        return [
            Plan(name, contrast, *power_curves(effects, share, alpha))
            for name, of_term in {**self.measures, **self.maps}.items()
            for contrast, effects in self.tests(of_term).items()
            if share and contrast != OVERALL
        ]

    @property
    def heading(self) -> str:
        """What was tested, and in whom."""
        overall = ", overall" if self.has_several_contrasts else ""
        within = ", from change within subjects" if self.model.is_change else ""
        effect = f"the effect of {self.model.title}" if self.model.variables else self.model.title
        return f"{effect} in {_cases(self.sample, self.options)}{within}{overall}"

    def statements(self, contrast: str | None = None) -> list[str]:
        """The findings for a contrast, or for the term. Those that are significant come first."""
        chosen = contrast or (OVERALL if self.has_several_contrasts else self.model.contrasts[0])
        maps = {name: self.tests(own)[chosen] for name, own in self.maps.items()}
        measures = {name: self.tests(own)[chosen] for name, own in self.measures.items()}
        lines = Statements(self.model, chosen, self.options.alpha).of(maps, measures)
        return lines if contrast else [*lines, f"for the shape as a whole, p = {self.global_p:.2g}"]

    def summary(self) -> str:
        """The finding, in a line."""
        return f"{self.heading}: {'; '.join(self.statements())}"

    def lines(self) -> list[str]:
        """A heading, and under it each finding and any sample sizes."""
        plans = [plan for plan in self.plans if plan.outcome in self.main_outcomes]
        return [
            f"{self.heading}:",
            *self.statements(),
            *self.contrast_summaries(),
            *map(self._plan_summary, plans),
        ]

    def _plan_summary(self, plan: Plan) -> str:
        outcome = self.main_outcomes[plan.outcome]
        contrast = (
            f" ({self.model.meanings[plan.contrast].title})" if self.has_several_contrasts else ""
        )
        effect = f"{100 * (self.options.power or 0):g} % of the effect on {outcome}{contrast}"
        aim = f"{100 * USUAL_POWER:g} % power for {effect}"
        cautious, as_seen = (each.needed(USUAL_POWER) for each in (plan.cautious, plan.as_seen))
        if cautious is None:
            return f"no sample size can be given for {aim}, since this pilot may show only chance"
        return (
            f"plan on {cautious:,} {self.sample.cluster_names[1]} in all for {aim}; "
            f"{as_seen:,} would do if the pilot has not overstated it"
        )

    def contrast_summaries(self) -> list[str]:
        """The same for each contrast, if the term has several."""
        contrasts = self.model.contrasts if self.has_several_contrasts else []
        return [
            f"for {self.model.meanings[contrast].title}: {'; '.join(self.statements(contrast))}"
            for contrast in contrasts
        ]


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


class Advantage(NamedTuple):
    """Shape's AUC less that of volume on the same folds, with its 95 % interval and its p."""

    difference: float
    low: float
    high: float
    p: float


class Site(NamedTuple):
    """How the classifiers did on one site that was held out, whose cases have these labels."""

    labels: Mask
    shape: Classifier
    volume: Classifier
    advantage: Advantage

    @property
    def counts(self) -> str:
        """The sizes of the second class and of the first."""
        return f"{self.labels.sum()} against {(~self.labels).sum()}"


@dataclass(frozen=True, eq=False, repr=False)
class Classification:
    """Two classes, told apart by shape and by volume alone.

    Attributes:
        column: Where the classes are from.
        classes: The baseline, and then the other.
        labels: Whether each case is of the second.
        shape: The classifier of the shapes' features.
        volume: The classifier of volume alone or, for open surfaces, of area.
        advantage: The test of shape against volume.
        sites: With `validate_by`, each level that has both classes. The AUCs above are then the
            weighted means of theirs.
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
    advantage: Advantage
    sites: dict[str, Site]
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
        """What `volume` classifies by, such as "volume" or "area"."""
        return self.sample.size_title

    @property
    def volume_auc(self) -> float:
        """The held-out AUC of volume alone."""
        return self.volume.auc

    def summary(self) -> str:
        """The finding, in a line."""
        covariates = ", ".join(self.adjusted_for)
        adjusted = f"adjusted for {covariates}" if covariates else "with no covariate"
        cases = _cases(self.sample, self.options)
        column = self.options.validate_by
        areas = [site.shape.auc for site in self.sites.values()]
        lead = f"with each {column} held out in turn, the mean AUC is" if column else "held-out AUC"
        spread = f"; the AUCs run from {min(areas):.2f} to {max(areas):.2f}" if areas[1:] else ""
        outcome = self._outcome(self.shape, self.volume, self.advantage)
        classes = f"telling {self.classes[1]} from {self.classes[0]}"
        return f"{classes} in {cases}, {adjusted}: {lead} {outcome}{spread}"

    def lines(self) -> list[str]:
        """The summary, and under it a line for each site that was held out."""
        sites = [
            f"in {self.options.validate_by} {name}, {site.counts}: AUC {self._outcome(*site[1:])}"
            for name, site in self.sites.items()
        ]
        return [self.summary(), *sites]

    def _outcome(self, shape: Classifier, volume: Classifier, advantage: Advantage) -> str:
        low, high = shape.interval
        return (
            f"{shape.auc:.2f} ({low:.2f} to {high:.2f}, p = {shape.p:.2g}); "
            f"by {self.size} alone {volume.auc:.2f} (p = {advantage.p:.2g} for the difference)"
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
    options: SampleOptions

    def __repr__(self) -> str:
        return f"<Reliability of {self.summary()}>"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.sample.findings

    def summary(self) -> str:
        """The finding, in a line."""
        medians = [
            f"{np.median(agreement.icc):.2f} for {self.sample.title(name)}"
            for name, agreement in self.maps.items()
        ]
        where = f" whose {in_words(self.options.where)}" if self.options.where else ""
        scans = f"{len(self.sample.ids)} repeated scans{where}"
        return f"{scans}: the median ICC is {' and '.join(medians)}"

    def lines(self) -> list[str]:
        """The summary alone."""
        return [self.summary()]


Answer = Union[Analysis, Classification, Reliability]
