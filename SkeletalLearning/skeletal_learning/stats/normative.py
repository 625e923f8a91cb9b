"""What is usual for a person's covariates, and how far one new person lies from that.

docs/norms.md numbers the equations.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Scalars
from .fields import Field
from .linear import ENTRIES_AT_ONCE, ROUNDING


@dataclass(frozen=True, eq=False)
class Normal:
    """A linear model of the controls' values. It keeps nothing of any one of them.

    A person's covariates are a row of the model's columns, which are orthonormal over the controls.

    Attributes:
        coefficients: (columns, values).
        deviations: Of the residuals. One is zero if the covariates explain that value wholly.
        controls: How many there were.
        offsets: How far some local controls lie from the model, on average.
        local_row: The mean of their covariates.
        local_controls: How many those were; none if it was not recalibrated.
    """

    coefficients: Array
    deviations: Scalars
    controls: int
    offsets: Scalars
    local_row: Scalars
    local_controls: int = 0

    @classmethod
    def of(cls, basis: Array, fields: Sequence[Field]) -> Normal:
        """From the controls' rows (controls, columns) and their values, field after field."""
        coefficients, deviations = [], []
        for values in (block for field in fields for _, block in _blocks(field)):
            coefficients.append(basis.T @ values)
            squares = _residuals(basis, values)[1]
            deviations.append(np.sqrt(squares / np.subtract(*basis.shape)))
        joined = np.concatenate(deviations)
        zeros = np.zeros(len(joined)), np.zeros(basis.shape[1])
        return cls(np.hstack(coefficients), joined, len(basis), *zeros)

    @property
    def degrees_of_freedom(self) -> int:
        return self.controls - len(self.coefficients)

    def expected(self, row: Scalars) -> Scalars:
        """The values of a typical person with these covariates."""
        return row @ self.coefficients + self.offsets

    def spreads(self, row: Scalars) -> Scalars:
        """The standard errors of a new person's values about those (equations 1 and 4)."""
        leverage = np.sum((row - self.local_row) ** 2)
        local = 1 / self.local_controls if self.local_controls else 0
        return self.deviations * np.sqrt(1 + leverage + local)

    def t(self, row: Scalars, values: Scalars) -> Scalars:
        """A new person's prediction t, which is NaN where the controls do not vary."""
        spreads = self.spreads(row)
        return (values - self.expected(row)) / np.where(spreads > 0, spreads, np.nan)

    def z(self, t: Scalars) -> Scalars:
        """The standard normal values that are as rare as these."""
        tails = special.stdtr(self.degrees_of_freedom, -np.abs(t))
        return -np.sign(t) * special.ndtri(tails.clip(1e-300))

    def recalibrated(self, rows: Array, values: Array) -> Normal:
        """For a site whose controls have these covariates and values (local controls, values).

        A value that any of them lacks can no longer be judged.
        """
        offsets = (values - rows @ self.coefficients).mean(0)
        deviations = self.deviations * np.isfinite(offsets)
        local = np.nan_to_num(offsets), rows.mean(0), len(rows)
        return Normal(self.coefficients, deviations, self.controls, *local)


def loss(t: Array, shares: Scalars) -> Array:
    """The mean square of t where it is negative, by the points' shares of area (equation 2)."""
    return np.minimum(t, 0) ** 2 @ shares


@dataclass(frozen=True, eq=False)
class Scores:
    """What the controls scored, each against a model of the others, as a new person would.

    Attributes:
        losses: Their `loss`, averaged over the maps, sorted.
        usual_peaks: Each map's largest |t|, on average. Thickness can jump where a wall meets a
            thicker part, so its peaks may be far higher than those of displacement.
        peaks: Their largest |t| in either map, in those units, sorted.
    """

    losses: Scalars
    usual_peaks: Scalars
    peaks: Scalars

    @classmethod
    def of(cls, basis: Array, maps: Sequence[Field], shares: Scalars) -> Scores:
        """From the controls' rows and maps, and each point's share of the area."""
        unexplained = 1 - np.sum(basis**2, axis=1, keepdims=True)
        losses = np.zeros(len(basis))
        peaks = np.zeros((len(maps), len(basis)))
        for field, of_map in zip(maps, peaks):
            for points, values in _blocks(field):
                residuals, squares = _residuals(basis, values)
                variances = (squares - residuals**2 / unexplained) / (np.subtract(*basis.shape) - 1)
                t = residuals / np.sqrt(np.where(variances > 0, variances, np.inf) * unexplained)
                losses += loss(t, shares[points]) / len(maps)
                np.maximum(of_map, np.abs(t).max(1), out=of_map)
        of_others = (peaks.sum(1, keepdims=True) - peaks) / (len(basis) - 1)
        relative = np.max(peaks / of_others.clip(1e-300), axis=0, initial=0)
        return cls(np.sort(losses), peaks.mean(1).clip(1e-300), np.sort(relative))

    def loss_p(self, t: Array, shares: Scalars) -> float:
        """For a new person's maps of t, (maps, points)."""
        return float(rank_p(loss(t, shares).mean(), self.losses))

    def map_p(self, t: Array) -> Array:
        """At each of their points, corrected for all the points of all the maps."""
        return rank_p(np.abs(t) / self.usual_peaks[:, None], self.peaks)


def rank_p(scores: Array, of_controls: Scalars) -> Array:
    """How rare each score is among the controls' sorted ones and itself (equation 3)."""
    return (1 + len(of_controls) - np.searchsorted(of_controls, scores)) / (1 + len(of_controls))


def _blocks(field: Field) -> Iterator[tuple[slice, Array]]:
    step = 1 + ENTRIES_AT_ONCE // len(field.weights)
    for start in range(0, field.points, step):
        yield slice(start, start + step), field.values(slice(start, start + step))


def _residuals(basis: Array, values: Array) -> tuple[Array, Scalars]:
    """With their sums of squares. Those that are only rounding errors are zero."""
    residuals = values - basis @ (basis.T @ values)
    residuals *= np.sum(residuals**2, axis=0) > ROUNDING * np.sum(values**2, axis=0)
    return residuals, np.sum(residuals**2, axis=0)
