"""From designs and maps to effects, intervals and corrected p-values.

docs/statistics-method.md numbers the equations.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ..geometry.arrays import Array, Scalars
from .enhancement import Extent
from .fields import Field
from .linear import LEVEL, Design, LinearModel, whitening_for
from .permutation import RearrangedModel
from .rearrangements import Rearrangements, rearrangements

TIE = 1 - 1e-4  # statistics are compared in single precision
OF_CONTRASTS = ("effect", "low", "high", "t", "robust_t")


@dataclass(frozen=True, eq=False)
class Null:
    """What a test's statistic is when the term has no effect, as the rearrangements show it.

    Attributes:
        maxima: The largest F of each rearrangement, over all the tests, sorted.
        tests: How many points, contrasts and structures are corrected together.
        means: The mean F by area of each rearrangement, the data as they are first.
        maps: The signed t of the first few rearrangements, if they were asked for.
        degrees_of_freedom: Of the effect's sandwich variance.
        clusters: How many say anything of the term.
        columns: How many the model has.
    """

    maxima: Scalars
    tests: int
    means: Scalars
    maps: Array
    degrees_of_freedom: float
    clusters: int
    columns: int

    def critical_t(self, level: float) -> float:
        """What the largest |t| passes in no more than this share of the rearrangements."""
        return float(np.sqrt(self.maxima[-1 - int(len(self.maxima) * level)] / TIE))


@dataclass(frozen=True, eq=False)
class Effects:
    """A test at each point of a map, or of one measure.

    A term such as three groups has several `contrasts`. Its F and p are then those of the overall
    test, and `effect`, `low`, `high`, `t` and `robust_t` have a first axis for the contrasts.

    Attributes:
        effect: In the values' units.
        low: The lower end of its 95 % interval, which is corrected by the maximum statistic.
        high: The upper end.
        t: That of least squares, to compare with other programs. It assumes equal variances.
            Where rows are not independent it is `robust_t`.
        f: The same, for the F of the whole term.
        robust_t: The effect over its sandwich standard error. This is what p ranks.
        robust_f: The same, for the F of the whole term.
        p: Corrected for every point, and every contrast, that was tested with it.
        p_fdr: Corrected for the false discovery rate over those.
        p_uncorrected: For this point alone.
        null: What the rearrangements gave.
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
    null: Null
    contrasts: tuple[Effects, ...] = ()

    def at(self, point: int | slice) -> Effects:
        """Those of one point, or of some."""
        arrays = {name: own for name, own in vars(self).items() if isinstance(own, np.ndarray)}
        return Effects(
            **{name: values[..., point][()] for name, values in arrays.items()},
            null=self.null,
            contrasts=tuple(contrast.at(point) for contrast in self.contrasts),
        )


class TermMap(NamedTuple):
    """A map to test.

    Attributes:
        design: The model's matrices.
        field: The values.
        contrasts: The term's, as weights (contrasts, k) of the tested columns.
        extent: Where the points are, if they are those of a surface.
        is_enhanced: Whether p is to be corrected by TFCE, which needs the extent.
        null_maps: How many rearrangements' maps are to be kept.
    """

    design: Design
    field: Field
    contrasts: Array
    extent: Extent | None = None
    is_enhanced: bool = False
    null_maps: int = 0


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


def global_p(parts: Sequence[Sequence[Effects]]) -> list[float]:
    """One p for each part's maps together, corrected over the parts (equation 13)."""
    means = np.array([np.mean([each.null.means for each in maps], axis=0) for maps in parts])
    return [float(np.mean(means.max(0) >= TIE * observed)) for observed in means[:, 0]]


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
        self.part = part
        self.whole = LinearModel(part.design, whitening)
        self.contrasts = [LinearModel(part.design.of_contrasts(row), whitening) for row in several]
        self.models = [self.whole, *self.contrasts]

    def least_p(self, ways: Rearrangements) -> float:
        """That of values which are an effect of the term, and nothing else."""
        design = self.part.design
        effect = design.tested @ np.sqrt(1 + np.arange(self.whole.columns))
        pure = TermMap(design, Field(effect[:, None]), self.part.contrasts)
        return float(_Ranking(self.whole, pure, ways).share_as_extreme[0])


def _term_effects(terms: Sequence[_Term], ways: Rearrangements) -> list[Effects]:
    wholes = _corrected([_Ranking(term.whole, term.part, ways) for term in terms])
    rankings = [_Ranking(model, term.part, ways) for term in terms for model in term.contrasts]
    contrasts = iter(_corrected(rankings) if rankings else ())
    return [
        _with_contrasts(whole, tuple(islice(contrasts, len(term.contrasts))))
        for whole, term in zip(wholes, terms)
    ]


def _with_contrasts(whole: Effects, contrasts: tuple[Effects, ...]) -> Effects:
    if not contrasts:
        return whole
    stacked: dict[str, Any] = {
        name: np.stack([getattr(contrast, name) for contrast in contrasts]) for name in OF_CONTRASTS
    }
    return replace(whole, contrasts=contrasts, **stacked)


class _Maxima:
    """A statistic's `observed` map, and its largest value in each rearrangement."""

    def __init__(self) -> None:
        self._largest: list[Scalars] = []

    def add(self, statistics: Array) -> None:
        """Take the next rearrangements' maps. The first of all is the data's."""
        if not self._largest:
            self.observed = TIE * statistics[0]
        self._largest.append(statistics.max(1))

    @staticmethod
    def over(maps: Sequence[_Maxima]) -> Scalars:
        """Each rearrangement's largest value in any of these maps, sorted."""
        return np.sort(np.max([np.concatenate(each._largest) for each in maps], axis=0))

    def p(self, maxima: Scalars) -> Scalars:
        """The share of these sorted maxima that each point's observed value does not pass."""
        return (len(maxima) - np.searchsorted(maxima, self.observed)) / len(maxima)


class _Ranking:
    """One model's estimates at each point, and how they rank among those of the rearrangements."""

    def __init__(self, model: LinearModel, part: TermMap, ways: Rearrangements) -> None:
        field, extent = part.field, part.extent
        self._model = model
        self._fit = model.estimates(field)
        self.plain = _Maxima()
        self.enhanced = _Maxima() if part.is_enhanced else self.plain
        areas = extent.areas if extent else np.ones(field.points)
        shares = (areas / areas.sum()).astype("f4")
        means = []
        maps: list[Scalars] = []
        as_extreme = np.zeros(field.points)
        for statistics, signs in RearrangedModel(model, field, self._fit.varies).statistics(ways):
            self.plain.add(statistics)
            means.append(statistics @ shares)
            as_extreme += (statistics >= self.plain.observed).sum(0, dtype=np.int32)
            if part.is_enhanced or len(maps) <= part.null_maps > 0:
                roots = np.copysign(np.sqrt(statistics), signs if model.columns == 1 else 1)
                maps += list(roots[: 1 + part.null_maps - len(maps)].copy())
                if extent and part.is_enhanced:
                    self.enhanced.add(extent.enhanced(roots))
        self._means = np.concatenate(means)
        self._maps = np.array(maps[1:])
        self.share_as_extreme = as_extreme / len(ways)

    @cached_property
    def p_uncorrected(self) -> Scalars:
        """For one column, never less than Student's p, so that it agrees with the interval."""
        if self._model.columns > 1:
            return self.share_as_extreme
        student = 2 * special.stdtr(self._model.degrees_of_freedom, -np.abs(self._fit.robust_t))
        return np.maximum(self.share_as_extreme, student)

    def effects(self, maxima: Scalars, enhanced: Scalars, tests: int, p_fdr: Scalars) -> Effects:
        """Corrected by these sorted maxima of so many tests (equations 9 and 10)."""
        fit, model = self._fit, self._model
        freedom = model.degrees_of_freedom
        clusters = int(model.informative.sum())
        null = Null(maxima, tests, self._means, self._maps, freedom, clusters, model.basis.shape[1])
        critical_t = max(null.critical_t(LEVEL), special.stdtrit(freedom, 1 - LEVEL / 2))
        margin = critical_t * fit.robust_error
        # To rule out any false point is to rule out a share of them.
        p_fdr = np.minimum(p_fdr, np.maximum(self.plain.p(maxima), self.p_uncorrected))
        return Effects(
            effect=fit.effect,
            low=fit.effect - margin,
            high=fit.effect + margin,
            t=fit.t,
            f=fit.f,
            robust_t=fit.robust_t,
            robust_f=fit.robust_f,
            p=np.maximum(self.enhanced.p(enhanced), self.p_uncorrected),
            p_fdr=p_fdr,
            p_uncorrected=self.p_uncorrected,
            null=null,
        )


def _corrected(rankings: Sequence[_Ranking]) -> list[Effects]:
    """Each one's effects, with p corrected for the points of them all."""
    maxima = _Maxima.over([ranking.plain for ranking in rankings])
    enhanced = _Maxima.over([ranking.enhanced for ranking in rankings])
    uncorrected = [ranking.p_uncorrected for ranking in rankings]
    ends = np.cumsum(list(map(len, uncorrected)))
    rates = np.split(benjamini_hochberg(np.concatenate(uncorrected)), ends[:-1])
    return [
        ranking.effects(maxima, enhanced, int(ends[-1]), p_fdr)
        for ranking, p_fdr in zip(rankings, rates)
    ]
