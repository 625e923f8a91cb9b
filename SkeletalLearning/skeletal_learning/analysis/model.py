"""A formula, applied to one study's cases: what is tested, and how its rows may be rearranged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..findings import Finding
from ..geometry.arrays import Array, Indices, Mask, Scalars
from ..stats.linear import Design
from .factors import Factor, combined
from .formula import MEAN_ASYMMETRY, Term, default_term, named_term, terms_of
from .matrix import ModelMatrix, are_new, row_products
from .options import ModelOptions
from .sample import Sample
from .wording import LEFT_AGAINST_RIGHT, Meaning, Part, spoken

SPARE_CLUSTERS = 2  # beyond the tested columns


@dataclass(frozen=True, eq=False)
class Model:
    """A formula, applied to one study's cases.

    Attributes:
        formula: As it was given.
        sample: The cases that have every value.
        frame: Their values of the formula's columns.
        term: The one that is tested.
        term_words: The same in words.
        factors: Its factors, with their columns.
        variables: The columns in that term.
        contrasts: What each of its effects means, in words.
        meanings: Each of those, in the words of a title or of a sentence.
        weights: Those contrasts as weights (contrasts, k) of the design's tested columns.
        design: The matrices.
        pair: The two levels that were named to be tested alone, if any were.
        clock: The column that measures change, if the formula has one.
        is_change: Whether the term is estimated from change within subjects alone.
        findings: What a reader of the effects must know.
    """

    formula: str
    sample: Sample
    frame: pd.DataFrame
    term: str
    term_words: str
    factors: list[Factor]
    variables: list[str]
    contrasts: list[str]
    meanings: dict[str, Meaning]
    weights: Array
    design: Design
    pair: str
    clock: str
    is_change: bool
    findings: tuple[Finding, ...]

    @property
    def title(self) -> str:
        return f"{self.term_words} ({self.pair})" if self.pair else self.term_words


def build_model(sample: Sample, formula: str, options: ModelOptions) -> Model:
    """The model, or an `InputError` that says why it cannot be estimated."""
    terms = terms_of(formula)
    if sample.is_paired and not terms:
        return _mean_asymmetry(sample, formula)
    named = named_term(terms, options.test)
    matrix = ModelMatrix(sample, terms, options.baseline, named or default_term(terms))
    tested, pair = (named, None) if named else _named_pair(matrix, terms, options.test or "")
    design = _design(matrix, tested)
    factors = matrix.factors[tested]
    contrasts = [factor.contrasts for factor in factors]
    if pair:
        selections: list[Array] = [np.eye(factor.columns.shape[1]) for factor in factors]
        selections[pair.factor] = pair.weights[None]
        contrasts[pair.factor] = {pair.name: np.ones(1)}
        design = design.of_contrasts(reduce(np.kron, selections))
    return Model(
        formula=formula,
        sample=matrix.sample,
        frame=matrix.frame,
        term=str(tested),
        term_words=" by ".join(map(spoken, tested.factors)),
        factors=factors,
        variables=tested.columns,
        contrasts=list(map(", ".join, product(*contrasts))),
        meanings={", ".join(names): _meaning(factors, names) for names in product(*contrasts)},
        weights=reduce(np.kron, [np.array(list(of_factor.values())) for of_factor in contrasts]),
        design=design,
        pair=pair.name if pair else "",
        clock=matrix.clocks.leading,
        is_change=any(map(matrix.is_change, tested.factors)),
        findings=(
            *matrix.sample.findings,
            *matrix.findings(),
            *_conditions(matrix, tested, terms),
            *_mixtures(matrix, tested),
        ),
    )


def _meaning(factors: Sequence[Factor], names: Sequence[str]) -> Meaning:
    return Meaning(
        [Part.of(name, own.subject, bool(own.levels)) for own, name in zip(factors, names)]
    )


def _mean_asymmetry(sample: Sample, formula: str) -> Model:
    """The intercept is tested, by flipping each cluster's sign."""
    rows = len(sample.ids)
    if len(sample.clusters) <= SPARE_CLUSTERS:
        raise InputError(
            f"too few {sample.cluster_names[1]} have both sides: {len(sample.clusters)}"
        )
    zeros = np.zeros(rows, dtype=int)
    return Model(
        formula=formula,
        sample=sample,
        frame=pd.DataFrame(index=range(rows)),
        term=MEAN_ASYMMETRY,
        term_words=MEAN_ASYMMETRY,
        factors=[],
        variables=[],
        contrasts=[LEFT_AGAINST_RIGHT.title],
        meanings={LEFT_AGAINST_RIGHT.title: LEFT_AGAINST_RIGHT},
        weights=np.ones((1, 1)),
        design=Design(np.ones((rows, 1)), np.ones((rows, 0)), sample.clusters, zeros * 1.0, zeros),
        pair="",
        clock="",
        is_change=False,
        findings=sample.findings,
    )


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two levels of a term's factor at this place, and their difference as weights."""

    factor: int
    name: str
    weights: Scalars


def _named_pair(matrix: ModelMatrix, terms: Sequence[Term], test: str) -> tuple[Term, _Pair]:
    """The term and the levels in "b minus a", or in "TERM: b minus a"."""
    pairs = {}
    for term in terms:
        words = test.strip().removeprefix(f"{term}: ")
        for place, factor in enumerate(matrix.factors[term]):
            levels = factor.pair(words)
            if levels:
                pairs[term] = _Pair(place, *levels)
    if not pairs:
        factors = [factor for term in terms for factor in matrix.factors[term]]
        levels_known = listed(
            list(dict.fromkeys(level for factor in factors for level in factor.levels))
        )
        raise InputError(f"{test!r} is not two of the levels: {levels_known or 'none'}", "test")
    if default_term(terms) in pairs:
        return default_term(terms), pairs[default_term(terms)]
    if len(pairs) > 1:
        choices = " or ".join(repr(f"{term}: {pair.name}") for term, pair in pairs.items())
        raise InputError(f"several terms have those levels; write {choices}", "test")
    return pairs.popitem()


def _design(matrix: ModelMatrix, tested: Term) -> Design:
    sample = matrix.sample
    columns = matrix.columns([tested])[:, 1:]
    nuisance = matrix.columns([term for term in matrix.factors if term != tested])
    informative = np.ones(len(columns), dtype=bool)
    changing = [factor for factor in tested.factors if matrix.is_change(factor)]
    if changing:
        values = [_as_columns(matrix.values(factor)) for factor in changing]
        informative = ~sample.series.are_constant(np.hstack(values))[sample.series.ranks]
        _require_change(sample, tested, informative)
        # With each series' means in the model, no difference between subjects counts (Mundlak).
        nuisance = np.hstack([nuisance, sample.series.means(np.hstack([nuisance, columns]))])
        nuisance = nuisance[:, are_new(nuisance)]
        if not are_new(np.hstack([nuisance, columns])).all():
            raise InputError(f"{tested} cannot be estimated from the change within subjects")
    between = [
        factor
        for factor in matrix.factors[tested]
        if _differs_between_clusters(factor, sample, informative)
    ]
    groups = _groups([factor for factor in between if _makes_groups(factor)], len(columns))
    _require_enough_clusters(matrix, tested, informative, columns.shape[1])
    compared = _compared(matrix.factors[tested], between, sample)
    return Design(columns, nuisance, sample.clusters, compared, groups)


def _as_columns(values: Array | pd.Categorical) -> Array:
    numbers = values.codes if isinstance(values, pd.Categorical) else values
    return numbers.reshape(len(numbers), -1)


def _differs_between_clusters(factor: Factor, sample: Sample, informative: Mask) -> bool:
    """Whether a factor is constant in most clusters, as a diagnosis is and a side is not."""
    clusters = sample.clusters
    constant = clusters.are_constant(factor.columns)[np.unique(clusters.ranks[informative])]
    return bool(constant.mean() > 0.5)


def _compared(factors: Sequence[Factor], between: Sequence[Factor], sample: Sample) -> Scalars:
    """The design's `compared`: the product of the term's factors that vary within clusters.

    Clusters can be exchanged if the term compares one such quantity between them.
    """
    clusters = sample.clusters
    ones = np.ones((len(clusters.ranks), 1))
    within = row_products([ones, *(factor.columns for factor in factors if factor not in between)])
    if not between or within.shape[1] > 1:
        return np.zeros(len(ones))
    is_of_one_kind = clusters.are_constant(np.hstack([factor.columns for factor in between]))
    return within[:, 0] * is_of_one_kind[clusters.ranks]


def _makes_groups(factor: Factor) -> bool:
    """Whether it is a category, or numbers that have two values."""
    return len(np.unique(factor.columns)) == 2


def _groups(factors: Sequence[Factor], rows: int) -> Indices:
    columns = np.column_stack([np.zeros(rows), *(factor.columns for factor in factors)])
    return np.unique(columns, axis=0, return_inverse=True)[1].ravel()


def _require_change(sample: Sample, tested: Term, informative: Mask) -> None:
    if not informative.any():
        cause = "no subject has two scans that differ in it"
        if not any(result.case.subject for result in sample.results):
            cause = "there is no subject column"
        advice = "to compare different people instead, put the column inside first()"
        raise InputError(f"{tested} is change within subjects, but {cause}; {advice}")


def _require_enough_clusters(
    matrix: ModelMatrix, tested: Term, informative: Mask, columns: int
) -> None:
    sample = matrix.sample
    clusters = sample.clusters.of_row[informative]
    scans = "" if informative.all() else " with repeated scans"
    count = len(np.unique(clusters))
    if count < columns + SPARE_CLUSTERS:
        raise InputError(
            f"there are too few {sample.cluster_names[1]}{scans} for this term: {count}"
            f"{sample.cluster_hint}"
        )
    categories = [_as_category(str(factor), matrix.values(factor)) for factor in tested.factors]
    categories = [category for category in categories if category is not None]
    if categories:
        cells = combined(categories)[informative]
        sizes = pd.Series(clusters).groupby(cells, observed=True).nunique()
        if sizes.min() < 2:
            raise InputError(
                f"only one {sample.cluster_names[0]}{scans} is {sizes.idxmin()!r}, "
                "so that group's variance is unknown"
            )


def _as_category(name: str, values: Array | pd.Categorical) -> pd.Categorical | None:
    if isinstance(values, pd.Categorical):
        return values
    numbers, codes = np.unique(values, return_inverse=True)
    is_binary = values.ndim == 1 and len(numbers) == 2
    levels = [f"{name} = {number!r}".removesuffix(".0") for number in numbers[:2].tolist()]
    return pd.Categorical.from_codes(codes, levels) if is_binary else None


def _conditions(matrix: ModelMatrix, tested: Term, terms: Sequence[Term]) -> list[Finding]:
    """A term that is part of an interaction has its effect at one value of the other factors."""
    above = [term.without(tested.factors) for term in terms if term.holds(tested)]
    conditions = []
    for factor in dict.fromkeys(factor for term in above for factor in term.factors):
        values = matrix.values(factor)
        if isinstance(values, pd.Categorical):
            conditions.append(f"where {factor} is {values.categories[0]}")
        elif matrix.is_change(factor) and matrix.sample.has_series:
            conditions.append("at each subject's first scan")
        else:
            conditions.append(f"where {factor} is 0")
    where = " and ".join(dict.fromkeys(conditions))
    message = f"{tested} is part of an interaction, so this is its effect {where}"
    return [Finding("model.interaction", "note", message)] if conditions else []


def _mixtures(matrix: ModelMatrix, tested: Term) -> list[Finding]:
    """A score that differs both between subjects and between their scans has two effects in one."""
    messages = [
        f"{factor} differs both between subjects and between their scans, and its effect draws on "
        f"both; write first({factor.text}) + change({factor.text}) to separate them"
        for factor in tested.factors
        if not matrix.is_change(factor)
        and isinstance(matrix.values(factor), np.ndarray)
        and not matrix.sample.series.are_constant(_as_columns(matrix.values(factor))).all()
    ]
    return [Finding("model.clock", "note", message) for message in messages]
