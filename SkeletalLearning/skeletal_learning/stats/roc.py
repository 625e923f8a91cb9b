"""The ROC curve, the area under it, and how sure that area is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Mask, Scalars
from .clusters import Clusters
from .linear import LEVEL

TRAINING_INFLATION = 2.0  # of the variance; in simulation, what training on the same data adds
AREAS = np.linspace(0, 1, 10_001)


def auc(scores: Scalars, labels: Mask) -> float:
    """The chance that a positive row outscores a negative one. A tie counts as half."""
    positives, negatives = _counts(scores, labels)
    wins = positives @ (negatives.cumsum() - negatives / 2)
    return float(wins / (positives.sum() * negatives.sum()))


def roc_curve(scores: Scalars, labels: Mask) -> tuple[Scalars, Scalars]:
    """The false and the true positive rates, as the threshold falls."""
    positives, negatives = (
        np.append(0, counts[::-1].cumsum()) for counts in _counts(scores, labels)
    )
    return negatives / negatives[-1], positives / positives[-1]


def _counts(scores: Scalars, labels: Mask) -> tuple[Scalars, Scalars]:
    """The positive and the negative rows at each distinct score, from the lowest."""
    ranks = np.unique(scores, return_inverse=True)[1]
    return np.bincount(ranks, labels), np.bincount(ranks, ~labels)


@dataclass(frozen=True, eq=False)
class Contest:
    """The rows whose scores are ranked against each other, and how sure the resulting AUC is.

    Attributes:
        labels: Whether each row is positive.
        clusters: Which rows belong together.
        strata: Sets of rows, each with both classes. A row is ranked only within its own, and the
            AUC is the weighted mean of theirs.
    """

    labels: Mask
    clusters: Clusters
    strata: Sequence[Mask]

    @cached_property
    def _sizes(self) -> Array:
        """How many independent cases each class of each stratum is worth (Kish's), (2, strata)."""
        counts = np.array(
            [
                [np.bincount(self.clusters.ranks, members & rows) for rows in self.strata]
                for members in (self.labels, ~self.labels)
            ]
        )
        return counts.sum(2) ** 2 / np.sum(counts**2, axis=2)

    @cached_property
    def _weights(self) -> Scalars:
        """Van Elteren's, for each stratum."""
        weights = self._sizes.prod(0) / self._sizes.sum(0)
        return weights / weights.sum()

    def auc(self, scores: Scalars, labels: Mask) -> float:
        """For the true labels, or for shuffled ones. A stratum of one class counts a half."""
        areas = [
            auc(scores[rows], labels[rows]) if 0 < labels[rows].mean() < 1 else 0.5
            for rows in self.strata
        ]
        return float(self._weights @ areas)

    def error(self, inflation: float) -> AucError:
        """Its sampling error, with the variance raised so many times."""
        positives, negatives = self._sizes
        return AucError(positives, negatives, self._weights, inflation)

    def advantage(self, scores: Scalars, rival: Scalars) -> tuple[float, float, float, float]:
        """One AUC less a rival's on the same rows, its interval's ends, and its p (equation 16).

        An AUC below one half counts as a half, since holding cases out can take it there by chance.
        """
        first, second = (max(self.auc(each, self.labels), 0.5) for each in (scores, rival))
        influences = self._influences(scores) - self._influences(rival)
        freedom = max(self._sizes.sum(1).min() - 1, 1)
        variance = np.sum(np.bincount(self.clusters.ranks, influences) ** 2) * (1 + 1 / freedom)
        least = (first - second) ** 2 / self._sizes.sum()  # where no case's rank is in doubt
        deviation = np.sqrt(TRAINING_INFLATION * max(variance, least, 1e-30))
        reach = float(special.stdtrit(freedom, 1 - LEVEL / 2) * deviation)
        p = 2 * float(special.stdtr(freedom, -abs(first - second) / deviation))
        return first - second, first - second - reach, first - second + reach, p

    def _influences(self, scores: Scalars) -> Scalars:
        """How far each row moves the AUC (DeLong's placements, centred and scaled)."""
        influences = np.zeros(len(scores))
        for rows, weight in zip(self.strata, self._weights):
            for own, sign in ((self.labels, 1), (~self.labels, -1)):
                ours, theirs = sign * scores[rows & own], np.sort(sign * scores[rows & ~own])
                beaten = np.searchsorted(theirs, ours) + np.searchsorted(theirs, ours, "right")
                placements = beaten / (2 * len(theirs))
                influences[rows & own] = weight * (placements - placements.mean()) / len(ours)
        return influences


@dataclass(frozen=True, eq=False)
class AucError:
    """The sampling error of an AUC, which follows from the true AUC and the classes' sizes.

    Attributes:
        positives: How many independent cases that class is worth, in each stratum.
        negatives: The same for the other.
        weights: The strata's.
        inflation: Of the variance.
    """

    positives: Scalars
    negatives: Scalars
    weights: Scalars
    inflation: float

    def deviations(self, areas: Array) -> Array:
        """Hanley and McNeil's standard error, in Newcombe's symmetric form (equation 11)."""
        areas = areas[..., None]
        mean_size = (self.positives + self.negatives) / 2
        shared = (mean_size - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        variances = areas * (1 - areas) * (1 + shared) / (self.positives * self.negatives)
        return np.sqrt(self.inflation * variances @ self.weights**2)

    def interval(self, observed: float) -> tuple[float, float]:
        """The true areas from which the observed one is not too far, as in Wilson's interval.

        Holding cases out can take an AUC far below one half, which is no sign of a true one there.
        So the upper end is at least that of an observed half.
        """
        reach = special.ndtri(1 - LEVEL / 2) * self.deviations(AREAS)
        low = AREAS[AREAS + reach >= observed][0]
        high = AREAS[AREAS - reach <= max(observed, 0.5)][-1]
        return float(low), float(high)

    def p(self, observed: float) -> float:
        """The least level at which the interval lies above one half."""
        return min(1.0, 2 * float(special.ndtr((0.5 - observed) / self.deviations(np.array(0.5)))))
