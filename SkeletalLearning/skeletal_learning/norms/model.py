"""Norms: a study's frame, and what is usual for each side. They hold nothing of any one person."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from ..analysis.sample import Sample
from ..errors import counted
from ..findings import Finding
from ..geometry.arrays import Array, Scalars
from ..stats.normative import Normal, Scores
from ..study.finished.model import CaseResult, Study
from .predictors import Predictors

ASYMMETRY = "asymmetry"  # stands for a side, in the norms of left against right
MIRRORED = "mirrored"  # and this for the other side, in a study with no side column


@dataclass(frozen=True, eq=False)
class Odds:
    """A calibrated classifier: the log odds of the other class are linear in shape and covariates.

    Attributes:
        weights: Of the shape's features.
        covariate_weights: Of the model's columns.
        intercept: Added to those.
        usual: The controls' mean log odds.
        counts: How many of the controls' class, and of the other, it was trained on.
        auc: Its held-out AUC.
        volume_auc: That of volume alone.
    """

    weights: Scalars
    covariate_weights: Scalars
    intercept: float
    usual: float
    counts: list[int]
    auc: float
    volume_auc: float

    def log_odds(self, features: Array, row: Array) -> Array:
        """For a person with these features and covariates."""
        return features @ self.weights + row @ self.covariate_weights + self.intercept

    def probability(self, features: Scalars, row: Scalars) -> float:
        """That of the other class, where it is as common as it was in training."""
        return float(special.expit(self.log_odds(features, row)))


@dataclass(frozen=True, eq=False)
class Reference:
    """What is usual for one side, or for asymmetry.

    Attributes:
        predictors: The formula.
        maps: The names of its maps,
        measures: and of its measures.
        normal: The model of all their values, in that order.
        scores: The controls' own, for their maps.
        odds: The classifier, if it has one.
    """

    predictors: Predictors
    maps: list[str]
    measures: list[str]
    normal: Normal
    scores: Scores
    odds: Odds | None = None

    def values(self, person: Sample) -> Scalars:
        """Those of a sample of one. A measure that it lacks is NaN."""
        maps = [person.map(name).values()[0] for name in self.maps]
        own = person.own_measures(0)
        return np.concatenate([*maps, [own.get(name, np.nan) for name in self.measures]])


@dataclass(frozen=True, eq=False, repr=False)
class Norms:
    """What `make_norms` gives, and what a .norms.npz file holds.

    Attributes:
        frame: A study with no cases: the settings, the template and the mean.
        structure: Its name, if it had one.
        tuned_weights: The start of the digest of the weights, if they were fine-tuned.
        references: By their sides. The one of a study with no sides has an empty name.
        classes: The controls' class and the other, if there is a classifier.
        source: A digest of what they were made from.
        methods: How the shapes were fitted, for a paper.
        findings: What was noticed in making them. These may name cases, and are not saved.
    """

    frame: Study
    structure: str
    tuned_weights: str
    references: dict[str, Reference]
    classes: list[str]
    source: str
    methods: str
    findings: tuple[Finding, ...] = field(default=())

    def __repr__(self) -> str:
        return f"<Norms {self.summary().removeprefix('norms ')}>"

    @property
    def formula(self) -> str:
        return next(iter(self.references.values())).predictors.formula

    @property
    def has_sides(self) -> bool:
        return bool(self.references.keys() & {"left", "right"})

    def summary(self) -> str:
        """What they rest on, in a line."""
        parts = []
        for side, reference in self.references.items():
            normal, odds = reference.normal, reference.odds
            text = f"{side}: " * bool(side) + counted(normal.controls, "control")
            if normal.local_controls:
                text += f", recalibrated by {normal.local_controls} local ones"
            if odds:
                size = self.frame.data.size_measure.partition("_")[0]
                text += (
                    f", and a classifier of {self.classes[1]} ({odds.counts[1]} cases) with a "
                    f"held-out AUC of {odds.auc:.2f}, where {size} alone has {odds.volume_auc:.2f}"
                )
            parts.append(text)
        allowing = f"for {self.formula}" if self.formula.strip() != "1" else "with no covariate"
        return f"norms {allowing}; {'; '.join(parts)}"


def side_of(result: CaseResult) -> str:
    """The name of the reference that a case of a study belongs to."""
    return result.case.side or (MIRRORED if result.mirrored else "")
