"""The ROC curve, the area under it, and how sure that area is."""

from __future__ import annotations

from dataclasses import dataclass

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


@dataclass(frozen=True)
class AucError:
    """The sampling error of an AUC, which follows from the true AUC and the classes' sizes.

    Attributes:
        positives: How many independent cases that class is worth.
        negatives: The same for the other.
        inflation: Of the variance.
    """

    positives: float
    negatives: float
    inflation: float = 1.0

    @classmethod
    def of(cls, labels: Mask, clusters: Clusters, inflation: float) -> AucError:
        """The rows of a cluster count as copies of one case (Kish's effective size)."""
        counts = [np.bincount(clusters.ranks, members) for members in (labels, ~labels)]
        positives, negatives = (float(sizes.sum() ** 2 / (sizes @ sizes)) for sizes in counts)
        return cls(positives, negatives, inflation)

    def deviations(self, areas: Array) -> Array:
        """Hanley and McNeil's standard error, in Newcombe's symmetric form (equation 11)."""
        mean_size = (self.positives + self.negatives) / 2
        shared = (mean_size - 1) * ((1 - areas) / (2 - areas) + areas / (1 + areas))
        variances = areas * (1 - areas) * (1 + shared) / (self.positives * self.negatives)
        return np.sqrt(self.inflation * variances)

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
