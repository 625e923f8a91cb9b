"""P-values from flipping the signs of whole subjects. docs/statistics.md gives the equations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry.arrays import Array, Scalars
from .fields import Field
from .linear import ENTRIES_AT_ONCE, Design, LinearModel

TIE = 1 - 1e-4  # statistics are compared in single precision,
LEAST_VARIANCE = 1e-5  # which cannot tell less than this share of the null model's from none


@dataclass(frozen=True, eq=False)
class Effects:
    """One term's test, at each point of a map or for one measure.

    A term of several columns, such as three groups, has a first axis for those in `effect`, `low`,
    `high` and `t`.

    Attributes:
        effect: In the values' units.
        low: The lower end of its 95 % interval, which is not corrected for the other points.
        high: The upper end.
        t: The effect over its standard error.
        f: The F of the whole term.
        p: Corrected for every point that was tested with it.
        p_fdr: Corrected for the false discovery rate over those points.
        p_uncorrected: For this point alone.
    """

    effect: Any
    low: Any
    high: Any
    t: Any
    f: Any
    p: Any
    p_fdr: Any
    p_uncorrected: Any

    def at(self, point: int) -> Effects:
        """Those of one point."""
        return Effects(**{name: values[..., point][()] for name, values in vars(self).items()})


def sign_flips(subjects: int, count: int, seed: int) -> Array:
    """Signs (flips, subjects): no flip, then `count` at random, or every one if they are fewer."""
    if subjects <= np.log2(count + 1) + 1:
        flipped = np.arange(2 ** (subjects - 1))[:, None] >> np.arange(subjects) & 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(count + 1, subjects), dtype=np.int8)
        flipped[0] = 0
    signs = flipped.astype(np.int8, copy=False)
    signs *= -2
    signs += 1
    return signs


def tested_together(maps: Sequence[tuple[Design, Field]], signs: Array) -> list[Effects]:
    """The tests of several maps, with p corrected for all of their points (equation 7)."""
    tests = [_FlippedMap(design, field, signs) for design, field in maps]
    maxima = np.sort(np.max([test.maxima for test in tests], axis=0))
    ends = np.cumsum([len(test.observed) for test in tests])
    fdr = benjamini_hochberg(np.concatenate([test.p_uncorrected for test in tests]))
    return [
        test.effects(1 - np.searchsorted(maxima, TIE * test.observed) / len(maxima), p_fdr)
        for test, p_fdr in zip(tests, np.split(fdr, ends[:-1]))
    ]


def benjamini_hochberg(p: Scalars) -> Scalars:
    """The least false discovery rate at which each would be significant."""
    order = np.argsort(p)[::-1]
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return adjusted


def flipped_statistics(
    model: LinearModel, field: Field, null_variances: Scalars, signs: Array
) -> Iterator[Array]:
    """The sandwich F (flips, points) of each flip of the null residuals, a few flips at a time.

    Nothing is fitted again: both halves of the ratio are linear sums of residuals (equation 6).
    """
    residuals = field.with_weights(model.null_residuals(field.weights)).in_single_precision()
    weights = np.stack([model.basis.T, model.variance_weights().T]).astype(np.float32)
    null_variances = null_variances.astype(np.float32)
    step = max(ENTRIES_AT_ONCE // (weights[..., 0].size * max(field.points, len(model.basis))), 32)
    for start in range(0, len(signs), step):
        flipped = weights[:, :, None] * signs[start : start + step, model.subjects.of_row]
        sums = residuals.with_weights(flipped.reshape(-1, len(model.basis)) @ residuals.weights)
        projections, corrections = sums.values().reshape(*flipped.shape[:3], -1)
        variances = np.einsum("kfp,kfp->fp", projections, corrections)
        variances += null_variances
        np.maximum(variances, LEAST_VARIANCE * null_variances + 1e-30, out=variances)
        tested = projections[-model.columns :]
        yield np.divide(np.einsum("kfp,kfp->fp", tested, tested), variances, out=variances)


class _FlippedMap:
    """One map's estimates, and how its statistics rank among those of the flips."""

    def __init__(self, design: Design, field: Field, signs: Array) -> None:
        model = LinearModel.suited_to(design, field)
        self._fit = model.estimates(field)
        maxima: list[Scalars] = []
        as_extreme = np.zeros(field.points)
        for statistics in flipped_statistics(model, field, self._fit.null_variances, signs):
            if not maxima:
                self.observed = statistics[0]
            maxima.append(statistics.max(1))
            as_extreme += (statistics >= TIE * self.observed).sum(0, dtype=np.int32)
        self.maxima = np.concatenate(maxima)
        self.p_uncorrected = as_extreme / len(signs)

    def effects(self, p: Scalars, p_fdr: Scalars) -> Effects:
        """With these corrected p-values."""
        fit = self._fit
        columns = 0 if len(fit.effects) == 1 else slice(None)
        return Effects(
            effect=fit.effects[columns],
            low=(fit.effects - fit.margins)[columns],
            high=(fit.effects + fit.margins)[columns],
            t=fit.t[columns],
            f=fit.f,
            p=p,
            p_fdr=p_fdr,
            p_uncorrected=self.p_uncorrected,
        )
