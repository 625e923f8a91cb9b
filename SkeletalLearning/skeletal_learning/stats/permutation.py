"""A model's statistics for every rearrangement of its residuals, with nothing fitted again.

docs/statistics-method.md numbers the equations.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..geometry.arrays import Array, Mask
from .fields import Field
from .linear import ENTRIES_AT_ONCE, LinearModel
from .rearrangements import Rearrangements

LEAST_VARIANCE = 1e-5  # of the null model's: single precision cannot tell less from none
LEAST_AT_ONCE = 32  # rearrangements


class RearrangedModel:
    """The null model's residuals, split into what is flipped, what is permuted and what stays.

    Both halves of the sandwich F are sums over the residuals and their squares (equation 8), so
    many rearrangements at all points are a few matrix products.
    """

    def __init__(self, model: LinearModel, field: Field, varies: Mask) -> None:
        clusters = model.clusters
        summaries = model.summaries
        flipped = np.isin(clusters.of_row, model.flipped_numbers)
        self._flipped_numbers = clusters.of_row[flipped]
        self._permuted_numbers = model.permuted_numbers
        self._columns = model.columns

        residuals = model.null_residuals(field.weights)
        permuted = summaries @ residuals
        staying = ~flipped[:, None] * residuals - summaries.T @ permuted
        # A residual takes the spread of the group that it is moved to.
        spreads = model.spreads(field)[:, None]
        permuted = permuted / spreads
        weights = np.hstack([model.basis, model.variance_weights()])
        self._flipped_weights = weights[flipped].T.astype("f4")
        self._permuted_weights = (spreads * (summaries @ weights)).T.astype("f4")
        moving = field.with_weights(np.vstack([residuals[flipped], permuted]))
        staying_sums = weights.T @ staying
        if moving.basis is not None and len(moving.weights) < len(moving.basis):
            staying_sums = staying_sums @ moving.basis
            moving = Field(moving.values())  # with so few rows, the basis would save no work
        self._moving = moving.in_single_precision()
        self._staying_sums = staying_sums.astype("f4")

        self._square_weights = np.sum(
            (spreads * (summaries @ model.influences)) ** 2, axis=1
        ).astype("f4")
        self._permuted_squares = _squared(field.with_weights(permuted))
        self._flipped_variances = np.where(varies, 1e-30, np.inf).astype("f4")
        for cluster_sums in clusters.sums(flipped[:, None] * model.influences, residuals):
            of_flipped = field.with_weights(cluster_sums[~model.exchangeable])
            self._flipped_variances += _squared(of_flipped).sum(0)

    def statistics(self, rearrangements: Rearrangements) -> Iterator[tuple[Array, Array]]:
        """The sandwich F (rearrangements, points), a few rearrangements at a time.

        With each comes the projection on the last tested column, for its sign.
        """
        widest = max(self._moving.points, len(self._moving.weights))
        step = max(ENTRIES_AT_ONCE // (len(self._staying_sums) * widest), LEAST_AT_ONCE)
        for start in range(0, len(rearrangements), step):
            yield self._statistics(rearrangements, slice(start, start + step))

    def _statistics(self, rearrangements: Rearrangements, ways: slice) -> tuple[Array, Array]:
        weights = []
        null_variances = self._flipped_variances
        if len(self._flipped_numbers):
            signs = rearrangements.signs(ways, self._flipped_numbers)
            weights.append(self._flipped_weights[:, None] * signs)
        if len(self._permuted_numbers):
            orders = rearrangements.orders(ways, self._permuted_numbers)
            weights.append(self._permuted_weights.take(orders, axis=1))
            null_variances = null_variances + self._square_weights[orders] @ self._permuted_squares
        rearranged = np.concatenate(weights, axis=-1)
        kinds, count, rows = rearranged.shape
        sums = (rearranged.reshape(-1, rows) @ self._moving.weights).reshape(kinds, count, -1)
        sums += self._staying_sums[:, None]
        at_points = self._moving.with_weights(sums.reshape(kinds * count, -1)).values()
        projections, corrections = at_points.reshape(2, kinds // 2, count, -1)
        variances = np.einsum("kfp,kfp->fp", projections, corrections)
        variances += null_variances
        np.maximum(variances, LEAST_VARIANCE * null_variances, out=variances)
        tested = projections[-self._columns :]
        explained = np.einsum("kfp,kfp->fp", tested, tested)
        return np.divide(explained, variances, out=variances), tested[-1]


def _squared(field: Field) -> Array:
    values = field.in_single_precision().values()
    return np.square(values, out=values)
