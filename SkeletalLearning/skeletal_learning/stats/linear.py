"""One linear model, fitted at many points. docs/statistics.md numbers the equations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from ..geometry.arrays import Array, Scalars
from .fields import Field
from .subjects import Subjects

CONFIDENCE = 0.95
CORRELATION_POINTS = 200  # enough to find the rows' usual correlation
CORRELATION_ROUNDS = 3
ROUNDING = 1e-20  # of a sum of squares: residuals below it are rounding errors
ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """The tested columns (rows, k), those that are adjusted for, and whose the rows are."""

    tested: Array
    nuisance: Array
    subjects: Subjects


class Estimates(NamedTuple):
    """At each point.

    Attributes:
        effects: Each tested column's coefficient, (columns, points).
        margins: Half of each one's confidence interval.
        t: Each one's statistic.
        f: That of all the columns together, (points,).
        null_variances: The sandwich variance of the null model's residuals; infinite if it has
            none.
    """

    effects: Array
    margins: Array
    t: Array
    f: Scalars
    null_variances: Scalars


class LinearModel:
    """Least squares, generalised where subjects have several rows.

    Attributes:
        subjects: Whose the rows are.
        basis: Orthonormal columns for the whitened design. The last `columns` are the tested ones.
        columns: How many are tested.
    """

    def __init__(self, design: Design, whitening: sparse.csr_matrix) -> None:
        self.subjects = design.subjects
        self._design = design
        self._whitening = whitening
        self._nuisance = linalg.orth(_unit_columns(whitening @ design.nuisance))
        self._tested, triangle = np.linalg.qr(self.null_residuals(design.tested))
        self._to_effects = np.linalg.inv(triangle)
        self.basis = np.hstack([self._nuisance, self._tested])
        self.columns = len(triangle)

    @classmethod
    def suited_to(cls, design: Design, field: Field) -> LinearModel:
        """With the correlation within subjects that these values show (equation 2)."""
        model = cls(design, sparse.identity(len(design.tested), format="csr"))
        if design.subjects.repeat:
            some = field.values(slice(0, None, 1 + field.points // CORRELATION_POINTS))
            for _ in range(CORRELATION_ROUNDS):
                model = cls(design, design.subjects.whitening(model._raw_residuals(some)))
        return model

    def _raw_residuals(self, values: Array) -> Array:
        columns = _unit_columns(np.hstack([self._design.nuisance, self._design.tested]))
        fit = np.linalg.lstsq(self._whitening @ columns, self._whitening @ values, rcond=None)[0]
        return values - columns @ fit

    def null_residuals(self, values: Array) -> Array:
        """Whitened values (rows, k), less what the nuisance explains."""
        white = self._whitening @ values
        return white - self._nuisance @ (self._nuisance.T @ white)

    @cached_property
    def _influences(self) -> Array:
        """The tested columns, raised to undo the shrinking of residuals (equation 3)."""

        def residual_maker(rows: Array) -> Array:
            return np.eye(rows.shape[1]) - self.basis[rows] @ self.basis[rows].swapaxes(1, 2)

        return self.subjects.inverse_root(residual_maker) @ self._tested

    @cached_property
    def interval_df(self) -> Scalars:
        """Satterthwaite's degrees of freedom for each effect's sandwich variance (equation 4)."""
        weights = self._influences @ self._to_effects.T
        own = np.stack([np.bincount(self.subjects.ranks, column**2) for column in weights.T])
        fitted = self.subjects.sums(weights, self.basis)
        lost = (fitted**2).sum(2)
        shared = ((fitted.swapaxes(1, 2) @ fitted) ** 2).sum((1, 2))
        squares = (own**2 - 2 * own * lost).sum(1) + shared
        return np.maximum(_ratio((own - lost).sum(1) ** 2, squares), 1)

    def variance_weights(self) -> Array:
        """The rows' weights (rows, as `basis`) in a refit's sandwich variance (equation 6)."""
        fitted = self.subjects.sums(self._influences, self.basis)
        own = np.einsum("nc,cnk->nk", self._influences, fitted[:, self.subjects.ranks])
        return self.basis @ np.einsum("csj,csk->jk", fitted, fitted) - 2 * own

    def estimates(self, field: Field) -> Estimates:
        """The fit at every point (equation 1)."""
        step = 1 + ENTRIES_AT_ONCE // len(self.basis)
        starts = range(0, field.points, step)
        parts = [self._estimates(field.values(slice(start, start + step))) for start in starts]
        return Estimates(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts)))

    def _estimates(self, values: Array) -> Estimates:
        null_residuals = self.null_residuals(values)
        varies = _squares(null_residuals) > ROUNDING * _squares(values)
        null_residuals *= varies
        projections = self._tested.T @ null_residuals
        residuals = null_residuals - self._tested @ projections
        effects = self._to_effects @ projections
        errors = np.sqrt(self._sandwich(self._influences @ self._to_effects.T, residuals))
        margins = special.stdtrit(self.interval_df, (1 + CONFIDENCE) / 2)[:, None] * errors
        if self.subjects.repeat:
            variances = self._sandwich(self._influences, residuals).mean(0)
        else:
            variances = _squares(residuals) / np.subtract(*self.basis.shape)
            errors = np.sqrt(np.outer(_squares(self._to_effects.T), variances))
        f = _ratio(_squares(projections) / self.columns, variances)
        null_variances = self._sandwich(self._influences, null_residuals).sum(0)
        return Estimates(
            effects, margins, _ratio(effects, errors), f, np.where(varies, null_variances, np.inf)
        )

    def _sandwich(self, weights: Array, residuals: Array) -> Array:
        parts = self.subjects.sums(weights, residuals)
        return np.einsum("csp,csp->cp", parts, parts)


def _unit_columns(matrix: Array) -> Array:
    return matrix / np.sqrt(_squares(matrix))


def _squares(matrix: Array) -> Scalars:
    return np.einsum("ij,ij->j", matrix, matrix)


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, np.inf)
