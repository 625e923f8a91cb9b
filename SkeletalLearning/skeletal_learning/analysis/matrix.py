"""From a formula's terms to columns that can be estimated, or to one clear message."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from ..errors import InputError, counted
from ..findings import Finding
from ..geometry.arrays import Array, Mask
from .clocks import Clocks, explained_share
from .covariates import covariates
from .expressions import Expression
from .factors import Evaluator, Factor, Values, combined
from .formula import INTERCEPT, Term
from .sample import Sample

SPARE_CASES = 2  # beyond the model's columns
SAME_COLUMN = 0.98  # the share of their variance that two columns of one quantity have in common


class ModelMatrix:
    """The columns of some terms, for the cases that have every value.

    Attributes:
        sample: The cases that have every value.
        frame: Their values of the columns that the terms name.
        clocks: The columns that run on between a subject's scans.
        factors: The coded factors of each term, the added ones among them.
        added: The terms for what differs between subjects, where a clock's change is in the model.
    """

    def __init__(
        self, sample: Sample, terms: Sequence[Term], baseline: Sequence[str], leading: Term
    ) -> None:
        written = list(dict.fromkeys(factor for term in terms for factor in term.factors))
        columns = {name for term in terms for name in term.columns}
        self.sample = sample.complete_in(columns)
        self.frame = covariates(self.sample, columns, _made_categories(written), baseline)
        self._require_variation()
        self.clocks = Clocks.among(self.sample, self.frame, [leading, *terms])
        self._evaluator = Evaluator(self.sample, self.frame)
        self._meanings: dict[Expression, Expression] = {}
        self._values = {factor: self._evaluated(factor) for factor in written}
        by_degree = sorted(terms, key=lambda term: len(term.factors))
        self.factors = {term: self._coded(term, [INTERCEPT, *terms]) for term in by_degree}
        self._require_estimable()
        self.added: list[Term] = []
        for factor in written:
            if self._meanings[factor] == factor.inside("change"):
                self._add_if_new(factor.inside("first"))

    def columns(self, terms: Sequence[Term]) -> Array:
        """The intercept, and then those of these terms."""
        products = (
            row_products([factor.columns for factor in self.factors[term]]) for term in terms
        )
        return np.column_stack([np.ones(len(self.frame)), *products])

    def is_change(self, factor: Expression) -> bool:
        """Whether a factor compares a subject's scans with each other."""
        meaning = self._meanings[factor]
        names = map(self.sample.column_named, meaning.columns(not_in=("first",)))
        return "time" in names or any(part.calls("change") for part in meaning.walk(("first",)))

    def values(self, factor: Expression) -> Values:
        """Each case's, as the model has them."""
        return self._values[factor]

    def findings(self) -> list[Finding]:
        """What was inferred about the clocks."""
        added = " and ".join(map(str, self.added))
        message = (
            f"{self.clocks.leading} is measured from each subject's first scan, and the model also "
            f"has {added} for the differences between subjects"
        )
        return [Finding("model.clock", "note", message)] * bool(added) + self.clocks.findings()

    def _evaluated(self, factor: Expression) -> Values:
        values = self._evaluator.values(factor)
        is_category = isinstance(values, pd.Categorical)
        meaning = self._meanings[factor] = factor if is_category else self.clocks.meaning(factor)
        if meaning == factor:
            return values
        first = values[self.sample.first_scans]
        return values - first if meaning.calls("change") else first

    def _coded(self, term: Term, model: Sequence[Term]) -> list[Factor]:
        """A category is coded by its differences if the model has the term without it.

        The term's other categories are coded together, as one category of their combinations.
        """
        categories = [
            factor for factor in term.factors if isinstance(self.values(factor), pd.Categorical)
        ]
        together = [category for category in categories if term.without([category]) not in model]
        coded = []
        for factor in term.factors:
            if factor not in categories:
                meaning = self._meanings[factor]
                name = meaning if meaning.calls("first") else factor
                coded.append(
                    replace(Factor.of_numbers(str(name), self.values(factor)), subject=name)
                )
            elif factor not in together:
                coded.append(replace(Factor.of_differences(self.values(factor)), subject=factor))
            elif factor == together[0]:
                has_margin = term.without(together) in model
                code = Factor.of_differences if has_margin else Factor.of_each_level
                coded.append(
                    replace(code(combined(list(map(self.values, together)))), subject=factor)
                )
        return coded

    def _add_if_new(self, factor: Expression) -> None:
        """Add a term, unless the model has its quantity already, as an age at baseline may be."""
        values = self._evaluator.values(factor).reshape(len(self.frame), -1)
        present = self.columns(list(self.factors))
        numbers = [column for column in self._values.values() if isinstance(column, np.ndarray)]
        centred = np.column_stack(numbers) - np.column_stack(numbers).mean(0)
        new = [
            column
            for column in values.T[are_new(np.hstack([present, values]))[present.shape[1] :]]
            if max(explained_share(column - column.mean(), other) for other in centred.T)
            < SAME_COLUMN
        ]
        if new:
            self.added.append(Term((factor,)))
            self.factors[self.added[-1]] = [Factor.of_numbers(str(factor), np.column_stack(new))]

    def _require_variation(self) -> None:
        for name in self.frame:
            if self.frame[name].nunique() < 2:
                value = self.sample.cells[self.sample.column_named(name)][0]
                raise InputError(
                    f"{name} is {value} in every case, so it has no effect to estimate"
                )

    def _require_estimable(self) -> None:
        widths = {
            term: int(np.prod([factor.columns.shape[1] for factor in factors]))
            for term, factors in self.factors.items()
        }
        count = 1 + sum(widths.values())
        if len(self.frame) < count + SPARE_CASES:
            widest = max(widths, key=widths.__getitem__)
            cause = f"; {widest} alone has {widths[widest]}" if widths[widest] > 2 else ""
            cases = counted(len(self.frame), "case")
            raise InputError(f"{cases} are too few for a model of {count} columns{cause}")
        new = are_new(self.columns(list(widths)))[1:]
        earlier: list[str] = []
        for term, is_new in zip(widths, np.split(new, np.cumsum(list(widths.values())))):
            if not (len(is_new) and is_new.all()):
                is_constant = not np.ptp(self.columns([term]), axis=0).any()
                cause = "constant" if is_constant else f"collinear with {', '.join(earlier)}"
                is_crossed = len(term.factors) > 1
                empty = ", or a combination of its levels has no case" if is_crossed else ""
                raise InputError(f"{term} cannot be estimated: it is {cause}{empty}")
            earlier.append(str(term))


def row_products(matrices: Sequence[Array]) -> Array:
    """Every product of one column from each matrix, in the order of `numpy.kron`."""
    return reduce(lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(a), -1), matrices)


def are_new(columns: Array) -> Mask:
    """Whether each column adds something to the new ones before it (by Gram and Schmidt)."""
    basis = columns[:, :0]
    new = []
    for column in columns.T:
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)  # again, for what rounding left
        new.append(np.linalg.norm(rest) > 1e-8 * np.linalg.norm(column))
        if new[-1]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return np.array(new)


def _made_categories(factors: Sequence[Expression]) -> set[str]:
    calls = (part for factor in factors for part in factor.walk() if part.calls("C"))
    return {call.parts[0].name for call in calls if call.parts[0].kind == "column"}
