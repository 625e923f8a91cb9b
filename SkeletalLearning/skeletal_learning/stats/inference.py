"""From designs and maps to effects, intervals and corrected p-values.

docs/statistics-method.md numbers the equations.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Scalars
from .fields import Field
from .linear import LEVEL, Design, LinearModel, whitening_for
from .permutation import RearrangedModel
from .rearrangements import Rearrangements, rearrangements

TIE = 1 - 1e-4  # statistics are compared in single precision
OF_CONTRASTS = ("effect", "low", "high", "t", "robust_t")


@dataclass(frozen=True, eq=False)
class Effects:
    """A test at each point of a map, or of one measure.

    A term such as three groups has several `contrasts`. Its F and p are then those of the overall
    test, and `effect`, `low`, `high`, `t` and `robust_t` have a first axis for the contrasts.

    Attributes:
        effect: In the values' units.
        low: The lower end of its 95 % interval, which is corrected as `p` is.
        high: The upper end.
        t: That of least squares, to compare with other programs. It assumes equal variances.
            Where rows are not independent it is `robust_t`.
        f: The same, for the F of the whole term.
        robust_t: The effect over its sandwich standard error. This is what p ranks.
        robust_f: The same, for the F of the whole term.
        p: Corrected for every point, and every contrast, that was tested with it.
        p_fdr: Corrected for the false discovery rate over those.
        p_uncorrected: For this point alone.
        contrasts: Each one's own test, if the term has several.
    """

    effect: Array
    low: Array
    high: Array
    t: Array
    f: Array
    robust_t: Array
    robust_f: Array
    p: Array
    p_fdr: Array
    p_uncorrected: Array
    contrasts: tuple[Effects, ...] = ()

    def at(self, point: int) -> Effects:
        """Those of one point."""
        arrays = {name: values for name, values in vars(self).items() if name != "contrasts"}
        return Effects(
            **{name: values[..., point][()] for name, values in arrays.items()},
            contrasts=tuple(contrast.at(point) for contrast in self.contrasts),
        )


class TermMap(NamedTuple):
    """A map to test, and the term's contrasts: weights (contrasts, k) of the tested columns."""

    design: Design
    field: Field
    contrasts: Array


@dataclass(frozen=True)
class Resampling:
    """What the p-values rest on.

    Attributes:
        count: How many rearrangements, the data as they are among them.
        is_exhaustive: Whether there are no others.
        permutes: Whether any clusters were permuted.
        flips: Whether any had their signs flipped.
        least_p: The least that these clusters and rearrangements can give.
    """

    count: int
    is_exhaustive: bool
    permutes: bool
    flips: bool
    least_p: float


def tested_maps(
    maps: Mapping[str, Sequence[TermMap]], count: int, seed: int
) -> tuple[dict[str, list[Effects]], Resampling]:
    """Test a term on each named map. A map's parts, such as structures, are corrected together."""
    terms = {name: list(map(_Term, parts)) for name, parts in maps.items()}
    models = [model for parts in terms.values() for term in parts for model in term.models]
    permuted = np.concatenate([model.permuted_numbers for model in models])
    flipped = np.concatenate([model.flipped_numbers for model in models])
    ways = rearrangements(permuted, flipped, count, seed)
    least_p = min(term.least_p(ways) for term in next(iter(terms.values())))
    resampling = Resampling(
        len(ways), ways.is_exhaustive, bool(len(permuted)), bool(len(flipped)), least_p
    )
    return {name: _term_effects(parts, ways) for name, parts in terms.items()}, resampling


def benjamini_hochberg(p: Scalars) -> Scalars:
    """The least false discovery rate at which each would be significant."""
    order = np.argsort(p)[::-1]
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return adjusted


class _Term:
    """One part of a map, with the model of the whole term and, if it has several, of each contrast.

    A contrast is tested with the rest of the term in its null model, so that a third group's
    difference is no evidence about the first two.
    """

    def __init__(self, part: TermMap) -> None:
        whitening = whitening_for(part.design, part.field)
        several = part.contrasts[:, None] if len(part.contrasts) > 1 else ()
        self.design = part.design
        self.field = part.field
        self.whole = LinearModel(part.design, whitening)
        self.contrasts = [LinearModel(part.design.of_contrasts(row), whitening) for row in several]
        self.models = [self.whole, *self.contrasts]

    def least_p(self, ways: Rearrangements) -> float:
        """That of values which are an effect of the term, and nothing else."""
        effect = self.design.tested @ np.sqrt(1 + np.arange(self.whole.columns))
        return float(_Ranking(self.whole, Field(effect[:, None]), ways).share_as_extreme[0])


def _term_effects(terms: Sequence[_Term], ways: Rearrangements) -> list[Effects]:
    wholes = _corrected([_Ranking(term.whole, term.field, ways) for term in terms])
    rankings = [_Ranking(model, term.field, ways) for term in terms for model in term.contrasts]
    contrasts = iter(_corrected(rankings) if rankings else ())
    return [
        _with_contrasts(whole, tuple(islice(contrasts, len(term.contrasts))))
        for whole, term in zip(wholes, terms)
    ]


def _with_contrasts(whole: Effects, contrasts: tuple[Effects, ...]) -> Effects:
    if not contrasts:
        return whole
    stacked = {
        name: np.stack([getattr(contrast, name) for contrast in contrasts]) for name in OF_CONTRASTS
    }
    return replace(whole, contrasts=contrasts, **stacked)


class _Ranking:
    """One model's estimates at each point, and how they rank among those of the rearrangements."""

    def __init__(self, model: LinearModel, field: Field, ways: Rearrangements) -> None:
        self._model = model
        self._fit = model.estimates(field)
        maxima: list[Scalars] = []
        as_extreme = np.zeros(field.points)
        for statistics in RearrangedModel(model, field, self._fit.varies).statistics(ways):
            if not maxima:
                self._observed = TIE * statistics[0]
            maxima.append(statistics.max(1))
            as_extreme += (statistics >= self._observed).sum(0, dtype=np.int32)
        self.maxima = np.concatenate(maxima)
        self.share_as_extreme = as_extreme / len(ways)

    @cached_property
    def p_uncorrected(self) -> Scalars:
        """For one column, never less than Student's p, so that it agrees with the interval."""
        if self._model.columns > 1:
            return self.share_as_extreme
        student = 2 * special.stdtr(self._model.degrees_of_freedom, -np.abs(self._fit.robust_t))
        return np.maximum(self.share_as_extreme, student)

    def effects(self, maxima: Scalars, p_fdr: Scalars) -> Effects:
        """Corrected by these sorted maxima (equations 9 and 10)."""
        fit = self._fit
        as_extreme = len(maxima) - np.searchsorted(maxima, self._observed)
        p = np.maximum(as_extreme / len(maxima), self.p_uncorrected)
        critical_f = maxima[-1 - int(len(maxima) * LEVEL)] / TIE
        critical_t = special.stdtrit(self._model.degrees_of_freedom, 1 - LEVEL / 2)
        margin = max(float(np.sqrt(critical_f)), critical_t) * fit.robust_error
        return Effects(
            effect=fit.effect,
            low=fit.effect - margin,
            high=fit.effect + margin,
            t=fit.t,
            f=fit.f,
            robust_t=fit.robust_t,
            robust_f=fit.robust_f,
            p=p,
            p_fdr=np.minimum(
                p_fdr, p
            ),  # to rule out any false point is to rule out a share of them
            p_uncorrected=self.p_uncorrected,
        )


def _corrected(rankings: Sequence[_Ranking]) -> list[Effects]:
    """Each one's effects, with p corrected for the points of them all."""
    maxima = np.sort(np.max([ranking.maxima for ranking in rankings], axis=0))
    uncorrected = [ranking.p_uncorrected for ranking in rankings]
    ends = np.cumsum(list(map(len, uncorrected)))
    rates = np.split(benjamini_hochberg(np.concatenate(uncorrected)), ends[:-1])
    return [ranking.effects(maxima, p_fdr) for ranking, p_fdr in zip(rankings, rates)]
