"""A formula as it was applied to the controls, so that it means the same for a new person."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.factors import Evaluator, Values
from ..analysis.formula import Term, terms_of
from ..analysis.matrix import ModelMatrix, row_products
from ..analysis.sample import Sample
from ..errors import InputError, counted, listed
from ..findings import Finding
from ..geometry.arrays import Array, Scalars
from ..roster.cases import is_date, parse_time
from ..roster.cells import cells_that_mean

SPARE_CONTROLS = 19  # beyond the model's columns; with fewer, no p could reach 0.05
LEAST_OF_A_LEVEL = 3  # controls; the model would give away the shapes of fewer
MOST_LEVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Predictors:
    """The columns that a formula gives a person.

    Attributes:
        formula: As it was given.
        levels: For each column of categories, the controls' level that each known cell stands for.
        ranges: For each column of numbers, the controls' least and greatest.
        kinds: For each of those, whether it has "numbers", "dates" or only "two numbers".
        factor_levels: Those of each factor that is a category.
        learnt: What each function took from the controls.
        to_basis: From a column for every level to orthonormal ones.
        from_basis: And back.
    """

    formula: str
    levels: dict[str, dict[str, str]]
    ranges: dict[str, list[float]]
    kinds: dict[str, str]
    factor_levels: dict[str, list[str]]
    learnt: dict[str, list[float]]
    to_basis: Array
    from_basis: Array

    @classmethod
    def of(cls, controls: Sample, formula: str) -> tuple[Predictors, Array]:
        """From controls who have every value, and their rows (controls, columns)."""
        terms = terms_of(formula)
        frame = ModelMatrix(controls, terms, (), terms[0]).frame if terms else pd.DataFrame()
        evaluator = Evaluator(controls, frame)
        values = {
            factor.text: evaluator.values(factor) for term in terms for factor in term.factors
        }
        factor_levels = {
            name: _levels(name, own)
            for name, own in values.items()
            if isinstance(own, pd.Categorical)
        }
        columns = _columns(terms, values, factor_levels, len(controls.ids))
        lengths = np.linalg.norm(columns, axis=0).clip(1e-300)
        basis, sizes, axes = np.linalg.svd(columns / lengths, full_matrices=False)
        kept = sizes > 1e-9 * sizes[0]
        _require_enough(controls, basis[:, kept])
        numbers = frame.select_dtypes("number")
        predictors = cls(
            formula,
            {
                name: {own: own for own in frame[name].cat.categories}
                for name in frame
                if name not in numbers
            },
            {name: [float(own.min()), float(own.max())] for name, own in numbers.items()},
            {name: _kind(controls.cells[controls.column_named(name)]) for name in numbers},
            factor_levels,
            evaluator.learnt,
            (axes[kept] / lengths).T / sizes[kept],
            sizes[kept, None] * axes[kept] * lengths,
        )
        return predictors, basis[:, kept]

    @property
    def columns(self) -> list[str]:
        """Those that a person needs."""
        return [*self.ranges, *self.levels]

    def row(self, person: Sample) -> tuple[Scalars, list[Finding]]:
        """That of a sample of one, with a warning for each value beyond the controls'."""
        frame = pd.DataFrame(index=[0])
        findings = []
        for name in self.levels:
            frame[name] = pd.Categorical([self._level(name, cell_of(person, name))])
        for name in self.ranges:
            frame[name], doubts = self._number(name, cell_of(person, name))
            findings += doubts
        terms = terms_of(self.formula)
        evaluator = Evaluator(person, frame, self.learnt)
        values = {
            factor.text: evaluator.values(factor) for term in terms for factor in term.factors
        }
        columns = _columns(terms, values, self.factor_levels, 1)[0]
        row = columns @ self.to_basis
        if not np.allclose(row @ self.from_basis, columns, atol=1e-6 * np.abs(columns).max()):
            raise InputError(f"no control has its combination of {' and '.join(self.columns)}")
        return row, findings

    def _level(self, name: str, cell: str) -> str:
        known = cells_that_mean(name, cell, list(self.levels[name]))
        if not known:
            choices = listed(list(self.levels[name]))
            raise InputError(f"its {name} is {cell!r}, and the norms know only {choices}")
        return self.levels[name][known.pop()]

    def _number(self, name: str, cell: str) -> tuple[float, list[Finding]]:
        (low, high), kind = self.ranges[name], self.kinds[name]
        theirs = f"{low:g} {'or' if kind == 'two numbers' else 'to'} {high:g}"
        differs = f"its {name} is {cell!r}, and the controls' is {theirs}"
        try:
            value = parse_time(cell if is_date(cell) == (kind == "dates") else "")
        except ValueError:
            raise InputError(f"{differs}, in {kind.removeprefix('two ')}") from None
        beyond = max(low - value, value - high, 0)
        if beyond > high - low or (kind == "two numbers" and value not in (low, high)):
            raise InputError(f"{differs}; is it in other units, or another code?")
        message = f"{differs}, so what is usual for it is extrapolated"
        return value, [Finding("norms.range", "check", message)] if beyond else []

    def for_site(self, people: Sequence[Sample]) -> Predictors:
        """A new level that these controls all share, such as their site, replaces the others."""
        levels = dict(self.levels)
        for name, known in self.levels.items():
            cells = [cell_of(person, name) for person in people if person.has_value(name)]
            is_shared = cells and cells_that_mean(name, cells[0], cells) == set(cells)
            if is_shared and not cells_that_mean(name, cells[0], list(known)):
                levels[name] = {cells[0]: next(iter(known.values()))}
        return replace(self, levels=levels)


def cell_of(person: Sample, name: str) -> str:
    """That of a sample of one."""
    if not person.has_value(name):
        raise InputError(f"it has no value for {name}")
    return person.cells[person.column_named(name)][0]


def _kind(cells: list[str]) -> str:
    if is_date(cells[0]):
        return "dates"
    return "two numbers" if len(set(map(float, cells))) == 2 else "numbers"


def _levels(name: str, values: pd.Categorical) -> list[str]:
    for level, count in zip(values.categories, np.bincount(values.codes).tolist()):
        if count < LEAST_OF_A_LEVEL:
            few = f"{name} is {level!r} in only {counted(count, 'control')}"
            raise InputError(f"{few}, and a level needs {LEAST_OF_A_LEVEL}", "formula")
    return list(values.categories)


def _columns(
    terms: list[Term], values: Mapping[str, Values], levels: Mapping[str, list[str]], rows: int
) -> Array:
    """The intercept, and each term with a column for every level. Some repeat the others."""

    def coded(name: str) -> Any:
        if name not in levels:
            return values[name].reshape(rows, -1)
        return np.asarray(values[name], dtype=str)[:, None] == np.array(levels[name])

    products = (row_products([coded(factor.text) for factor in term.factors]) for term in terms)
    return np.column_stack([np.ones(rows), *products])


def _require_enough(controls: Sample, basis: Array) -> None:
    rows, columns = basis.shape
    if rows < columns + SPARE_CONTROLS:
        raise InputError(
            f"there are {counted(rows, 'control')}, and norms with this formula need "
            f"{columns + SPARE_CONTROLS}{controls.cluster_hint}"
        )
    leverages = np.sum(basis**2, axis=1)
    if leverages.max() > MOST_LEVERAGE:
        raise InputError(
            f"the values of {controls.ids[leverages.argmax()]} are unlike any other control's, so "
            "part of the model would rest on that case alone; simplify the formula, or exclude it",
            "formula",
        )
