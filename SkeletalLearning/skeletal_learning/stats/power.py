"""Power against sample size, from a pilot's test. docs/statistics-method.md has the equations."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Scalars
from .inference import Effects

CONFIDENCE = 0.8  # that the true effect is at least the cautious one
LARGEST_STUDY = 100_000  # clusters
STRONGEST = 1500  # points of a map are enough to say whether any would be found
SURE = 8.0  # standard errors past the critical value, from where the power is one


class _OfMeasure:
    """A test of one number, whose t is noncentral."""

    def chance(self, noncentrality: float, critical: float, freedom: float) -> float:
        """That |t| passes the critical value."""
        noncentrality = min(noncentrality, 3 * critical + SURE)
        return 1 - float(special.ncfdtr(1, freedom, noncentrality**2, critical**2))

    def least(self, seen: float, freedom: float) -> float:
        """The noncentrality's lower confidence limit."""
        from scipy.optimize import brentq

        def surplus(noncentrality: float) -> float:
            return self.chance(noncentrality, seen, freedom) - (1 - CONFIDENCE)

        return float(brentq(surplus, 0, seen)) if surplus(0) < 0 < surplus(seen) else 0.0


class _OfMap:
    """A test of a map's largest |t|, with the pattern that was seen and the null's noise."""

    def __init__(self, seen: Scalars, null_maps: Array, freedom: float) -> None:
        order = np.argsort(-np.abs(seen))
        self._pattern = (np.abs(seen[order]) / max(abs(seen[order[0]]), 1e-30)).clip(1e-6)
        sizes = np.linspace(0, np.abs(null_maps).max() + 1, 200)
        normal = -special.ndtri(special.stdtr(freedom, -sizes))
        noise = np.sign(null_maps * seen) * np.interp(np.abs(null_maps), sizes, normal)
        self._noise = noise[:, order].astype("f4")
        self._largest = np.abs(noise).max(1)

    def _passing(self, critical: float, freedom: float, points: int | None) -> Scalars:
        """For each noise, the least noncentrality at which some point passes (equation 15)."""
        threshold = float(critical * (1 - 1 / (4 * freedom)))
        normal = max(-float(special.ndtri(max(special.stdtr(freedom, -critical), 1e-300))), 1e-9)
        gaps = threshold * (1 - self._noise[:, :points] / normal)
        least = (gaps / self._pattern[:points].astype("f4")).min(1)
        return np.where(self._largest > normal, 0, least)

    def chance(self, noncentrality: float, critical: float, freedom: float) -> float:
        """That some point passes the critical value."""
        return float(np.mean(self._passing(critical, freedom, STRONGEST) <= noncentrality))

    def least(self, seen: float, freedom: float) -> float:
        """The lower confidence limit, from the largest |t| that was seen."""
        return float(np.quantile(self._passing(seen, freedom, None), 1 - CONFIDENCE))


@dataclass(frozen=True)
class PowerCurve:
    """The power of one two-sided test.

    Attributes:
        test: The pilot's.
        strength: The noncentrality that one cluster gives, at the strongest point.
        level: The uncorrected p that it must reach.
        columns: How many the model has.
        freedom_each: The degrees of freedom that each cluster adds.
    """

    test: _OfMeasure | _OfMap
    strength: float
    level: float
    columns: int
    freedom_each: float

    def power(self, clusters: float) -> float:
        """With so many clusters (equation 14)."""
        freedom = max(self.freedom_each * clusters - self.columns, 1)
        critical = special.stdtrit(freedom, 1 - self.level / 2)
        return self.test.chance(self.strength * np.sqrt(clusters), critical, freedom)

    def needed(self, power: float) -> int | None:
        """The fewest clusters that give this power; None if no study could be so large."""
        too_few, enough = self.columns, LARGEST_STUDY
        if self.power(enough) < power:
            return None
        while enough - too_few > 1:
            middle = (too_few + enough) // 2
            is_enough = self.power(middle) >= power
            too_few, enough = (too_few, middle) if is_enough else (middle, enough)
        return enough


def power_curves(effects: Effects, share: float, alpha: float) -> tuple[PowerCurve, PowerCurve]:
    """For this share of the effect as it was seen, and for this share of a cautious effect.

    The cautious effect is the one from which a t as large as the pilot's largest has only a small
    chance. So it allows both for luck and for the strongest point's having been picked.
    """
    null = effects.null
    freedom = null.degrees_of_freedom
    seen = float(np.abs(effects.robust_t).max())
    test = _OfMap(effects.robust_t, null.maps, freedom) if len(null.maps) else _OfMeasure()
    corrected = 2 * float(special.stdtr(freedom, -null.critical_t(alpha)))
    as_seen, cautious = (
        PowerCurve(
            test,
            share * noncentrality / np.sqrt(null.clusters),
            min(alpha, corrected) if null.tests > 1 else alpha,
            null.columns,
            (freedom + null.columns) / null.clusters,
        )
        for noncentrality in (seen, test.least(seen, freedom))
    )
    return as_seen, cautious
