"""One linear model, fitted at many points. docs/statistics-method.md numbers the equations."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..geometry.arrays import Array, Indices, Mask, Scalars
from .clusters import Clusters
from .fields import Field
from .spreads import smoothed_spreads

LEVEL = 0.05  # of the test that an interval agrees with
POOLED_POINTS = 200  # enough to find the rows' usual correlation, and the groups' spreads
CORRELATION_ROUNDS = 3
ROUNDING = 1e-20  # of a sum of squares: residuals below it are rounding errors
ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Design:
    """A model's matrices.

    Attributes:
        tested: The columns of the term that is tested, (rows, k).
        nuisance: Those that are adjusted for, with the intercept unless that is tested.
        clusters: Which rows belong together.
        compared: What the term compares between clusters, (rows,): ones for their levels, and the
            times for their slopes. It is zero in a cluster that cannot be exchanged with others.
        groups: The number of each row's group, among those that are compared. Their spreads may
            differ.
    """

    tested: Array
    nuisance: Array
    clusters: Clusters
    compared: Scalars
    groups: Indices

    def of_contrasts(self, weights: Array) -> Design:
        """The same model, in which only these sums (contrasts, k) of coefficients are tested."""
        others = self.tested @ linalg.null_space(weights)
        tested = self.tested @ np.linalg.pinv(weights)
        return replace(self, tested=tested, nuisance=np.hstack([self.nuisance, others]))


class Estimates(NamedTuple):
    """At each point. The effect and its errors are those of the last tested column.

    Attributes:
        effect: That column's coefficient.
        t: Its statistic by least squares or, where rows are not independent, `robust_t`.
        f: The same for all the tested columns together.
        robust_error: The effect's sandwich standard error.
        robust_t: The effect over that error.
        robust_f: The sandwich statistic of all the tested columns (equation 5).
        varies: Whether the nuisance leaves anything to explain.
    """

    effect: Scalars
    t: Scalars
    f: Scalars
    robust_error: Scalars
    robust_t: Scalars
    robust_f: Scalars
    varies: Mask


def whitening_for(design: Design, field: Field) -> sparse.csr_matrix:
    """What undoes the correlation within clusters that these values show (equation 2)."""
    whitening = sparse.identity(len(design.tested), format="csr")
    if design.clusters.repeat:
        some = _some_values(field)
        columns = _unit_columns(np.hstack([design.nuisance, design.tested]))
        for _ in range(CORRELATION_ROUNDS):
            fit = np.linalg.lstsq(whitening @ columns, whitening @ some, rcond=None)[0]
            whitening = design.clusters.whitening(some - columns @ fit)
    return whitening


class LinearModel:
    """Least squares, generalised where clusters have several rows.

    Attributes:
        clusters: Which rows belong together.
        basis: Orthonormal columns for the whitened design. The last `columns` are the tested ones.
        columns: How many are tested.
    """

    def __init__(self, design: Design, whitening: sparse.csr_matrix) -> None:
        self.clusters = design.clusters
        self._groups = design.groups
        self._whitening = whitening
        self._compared = whitening @ design.compared
        nuisance = _unit_columns(whitening @ design.nuisance)
        self._nuisance = linalg.orth(nuisance) if nuisance.size else nuisance
        self._tested, triangle = np.linalg.qr(self.null_residuals(design.tested))
        self._to_effect = 1 / triangle[-1, -1]
        self.basis = np.hstack([self._nuisance, self._tested])
        self.columns = len(triangle)

    def null_residuals(self, values: Array) -> Array:
        """Whitened values (rows, k), less what the nuisance explains."""
        white = self._whitening @ values
        return white - self._nuisance @ (self._nuisance.T @ white)

    @cached_property
    def informative(self) -> Mask:
        """Whether each cluster says anything of the tested columns."""
        return np.bincount(self.clusters.ranks, _squares(self._tested.T)) > ROUNDING

    @cached_property
    def exchangeable(self) -> Mask:
        """Whether each cluster is permuted with the others. If not, its sign is flipped."""
        return self.informative & (np.bincount(self.clusters.ranks, self._compared**2) > 0)

    @property
    def permuted_numbers(self) -> Indices:
        """Those of the exchangeable clusters."""
        return self.clusters.numbers[self.exchangeable]

    @property
    def flipped_numbers(self) -> Indices:
        """Those of the other clusters that are informative."""
        return self.clusters.numbers[self.informative & ~self.exchangeable]

    @cached_property
    def summaries(self) -> sparse.csr_matrix:
        """The matrix (exchangeable clusters, rows) that sums each one up in one number.

        Its rows are the unit vectors along which the tested columns read the clusters (equation 6).
        """
        directions = np.empty(len(self.basis))
        for rows in self.clusters.blocks():
            leading = np.linalg.svd(self._tested[rows], full_matrices=False)[0][..., 0]
            agreement = np.sum(leading * self._compared[rows], axis=1, keepdims=True)
            directions[rows] = np.where(agreement < 0, -leading, leading)
        return self.clusters.summing(directions)[self.exchangeable]

    def _raised(self, values: Array) -> Array:
        """The exchangeable clusters' summaries, each over the root of one less its leverage."""
        unexplained = 1 - _squares((self.summaries @ self.basis).T)
        scales = np.where(unexplained > 1e-9, unexplained, np.inf) ** -0.5
        return scales[:, None] * (self.summaries @ values)

    def spreads(self, field: Field) -> Scalars:
        """Each exchangeable cluster's relative spread, judged over the whole map (equation 7).

        One point says too little of that, so the clusters of a measure count as equal.
        """
        if field.points == 1 or not self.exchangeable.any():
            return np.ones(self.exchangeable.sum())
        residuals = self.null_residuals(_some_values(field))
        residuals = residuals - self._tested @ (self._tested.T @ residuals)
        deviations = np.abs(self._raised(residuals))
        relative = _ratio(deviations, np.median(deviations, axis=0)).mean(1)
        groups = self._groups[self.clusters.first_rows[self.exchangeable]]
        return smoothed_spreads(relative, np.abs(self.summaries @ self._compared), groups)

    @cached_property
    def influences(self) -> Array:
        """The tested columns, raised to undo the shrinking of residuals (equation 3)."""

        def residual_maker(rows: Array) -> Array:
            return np.eye(rows.shape[1]) - self.basis[rows] @ self.basis[rows].swapaxes(1, 2)

        of_whole_clusters = self.clusters.inverse_root(residual_maker) @ self._tested
        of_whole_clusters[self.exchangeable[self.clusters.ranks]] = 0
        return of_whole_clusters + self.summaries.T @ self._raised(self._tested)

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Satterthwaite's, for the effect's sandwich variance (equation 4)."""
        weights = self.influences[:, -1]
        variances = np.bincount(self.clusters.ranks, weights**2)
        fitted = self.clusters.summing(weights) @ self.basis
        lost = _squares(fitted.T)
        squares = np.sum(variances**2 - 2 * variances * lost) + np.sum((fitted.T @ fitted) ** 2)
        return max(float(np.sum(variances - lost) ** 2 / squares), 1) if squares > 0 else 1

    def variance_weights(self) -> Array:
        """The rows' weights (rows, as `basis`) in a refit's sandwich variance (equation 8)."""
        fitted = self.clusters.sums(self.influences, self.basis)
        of_cluster = np.einsum("nc,cnk->nk", self.influences, fitted[:, self.clusters.ranks])
        return self.basis @ np.einsum("csj,csk->jk", fitted, fitted) - 2 * of_cluster

    def estimates(self, field: Field) -> Estimates:
        """The fit at every point (equation 1)."""
        step = 1 + ENTRIES_AT_ONCE // len(self.basis)
        starts = range(0, field.points, step)
        parts = [self._estimates(field.values(slice(start, start + step))) for start in starts]
        return Estimates(*map(np.concatenate, zip(*parts)))

    def _estimates(self, values: Array) -> Estimates:
        null_residuals = self.null_residuals(values)
        varies = _squares(null_residuals) > ROUNDING * _squares(values)
        null_residuals *= varies
        projections = self._tested.T @ null_residuals
        residuals = null_residuals - self._tested @ projections
        effect = self._to_effect * projections[-1]
        parts = self.clusters.sums(self.influences, residuals)
        sandwiches = np.einsum("csp,csp->cp", parts, parts)  # equation 3
        robust_error = abs(self._to_effect) * np.sqrt(sandwiches[-1])
        robust_t = _ratio(effect, robust_error)
        robust_f = _ratio(_squares(projections), sandwiches.sum(0))
        if self.clusters.repeat:
            return Estimates(effect, robust_t, robust_f, robust_error, robust_t, robust_f, varies)
        variance = _squares(residuals) / np.subtract(*self.basis.shape)
        t = _ratio(effect, abs(self._to_effect) * np.sqrt(variance))
        f = _ratio(_squares(projections), self.columns * variance)
        return Estimates(effect, t, f, robust_error, robust_t, robust_f, varies)


def _some_values(field: Field) -> Array:
    return field.values(slice(0, None, 1 + field.points // POOLED_POINTS))


def _unit_columns(matrix: Array) -> Array:
    return matrix / np.sqrt(_squares(matrix))


def _squares(matrix: Array) -> Scalars:
    return np.einsum("ij,ij->j", matrix, matrix)


def _ratio(above: Array, below: Array) -> Array:
    return above / np.where(below > 0, below, np.inf)
