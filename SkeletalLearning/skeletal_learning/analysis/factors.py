"""The values of a formula's factors in a sample, and their columns in a model."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Union

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geometry.arrays import Array
from .expressions import Expression, refuse
from .formula import PAIR
from .functions import FUNCTIONS, OPERATORS
from .sample import Sample

OF_SERIES = ("first", "change")  # the functions that look at a subject's other scans
MOST_PAIRED = 8  # levels; more are only compared with the baseline
Values = Union[Array, pd.Categorical]


@dataclass(frozen=True, eq=False)
class Factor:
    """A factor's columns in a model.

    Attributes:
        columns: (rows, k).
        contrasts: The weights (k,) of their coefficients in each effect, by what it means.
        levels: A category's, if the columns compare each later level with the first.
        subject: What it is a factor of.
    """

    columns: Array
    contrasts: dict[str, Array]
    levels: tuple[str, ...] = ()
    subject: Expression = Expression.column("")

    @classmethod
    def of_numbers(cls, name: str, values: Array) -> Factor:
        """A slope, or the components of a curve."""
        if values.ndim == 1:
            return cls(values[:, None], {f"per unit of {name}": np.ones(1)})
        components = enumerate(np.eye(values.shape[1]), 1)
        return cls(values, {f"component {number} of {name}": row for number, row in components})

    @classmethod
    def of_differences(cls, values: pd.Categorical) -> Factor:
        """Every pair of levels is a contrast, and those with the baseline come first."""
        levels = tuple(values.categories)
        coding = np.eye(len(levels))[:, 1:]
        pairs = list(combinations(range(len(levels)), 2))
        contrasts = {
            levels[second] + PAIR + levels[first]: coding[second] - coding[first]
            for first, second in (pairs if len(levels) <= MOST_PAIRED else pairs[: len(levels) - 1])
        }
        return cls(coding[values.codes], contrasts, levels)

    @classmethod
    def of_each_level(cls, values: pd.Categorical) -> Factor:
        """The rest of the term has an effect within each level."""
        coding = np.eye(len(values.categories))
        contrasts = {f"in {level}": row for level, row in zip(values.categories, coding)}
        return cls(coding[values.codes], contrasts)

    def pair(self, words: str) -> tuple[str, Array] | None:
        """The name and the weights of a difference such as "a minus c", if it has those levels."""
        coding = np.eye(len(self.levels))[:, 1:]
        places = {level.casefold(): place for place, level in enumerate(self.levels)}
        places |= {level: place for place, level in enumerate(self.levels)}
        second, _, first = (
            places.get(word.strip(), places.get(word.strip().casefold()))
            for word in words.partition(PAIR)
        )
        if first is None or second is None or first == second:
            return None
        return self.levels[second] + PAIR + self.levels[first], coding[second] - coding[first]


def combined(categories: Sequence[pd.Categorical]) -> pd.Categorical:
    """One category, whose levels are the combinations that occur."""
    codes = np.column_stack([category.codes for category in categories])
    cells, of_row = np.unique(codes, axis=0, return_inverse=True)
    levels = [
        " and ".join(category.categories[code] for category, code in zip(categories, cell))
        for cell in cells
    ]
    return pd.Categorical.from_codes(of_row.ravel(), levels)


class Evaluator:
    """Gives each case's value of an expression, from the sample's columns in `frame`.

    Attributes:
        learnt: What each function takes from the values, by its call. Those that are given stand.
    """

    def __init__(
        self, sample: Sample, frame: pd.DataFrame, learnt: Mapping[str, list[float]] | None = None
    ) -> None:
        self._given = learnt or {}
        self.learnt: dict[str, list[float]] = {}
        self._sample = sample
        self._frame = frame

    def values(self, factor: Expression) -> Values:
        """Numbers (rows,) or (rows, k), all finite, or a category."""
        with np.errstate(all="ignore"):
            values = self._values(factor, since_first_scan=True)
        if not factor.columns():
            refuse(f"{factor} names no column")
        return values if isinstance(values, pd.Categorical) else self._finite(factor, values)

    def _values(self, expression: Expression, since_first_scan: bool) -> Values:
        if expression.kind == "number":
            return np.array(float(expression.name))
        if expression.kind == "column":
            return self._column(expression.name, since_first_scan)
        if expression.kind == "operator":
            return self._operated(expression, since_first_scan)
        if expression.name in FUNCTIONS:
            return self._called(expression, since_first_scan)
        if expression.name not in ("C", *OF_SERIES):
            functions = ", ".join(["C", *FUNCTIONS, *OF_SERIES])
            refuse(f"there is no function {expression.name!r}; the functions are {functions}")
        argument, *others = expression.parts
        if others or argument.kind == "keyword" or not argument.columns():
            refuse(f"in {expression}, {expression.name} takes one column and nothing else")
        values = self._values(argument, since_first_scan=False)
        if expression.name == "C":
            return values if isinstance(values, pd.Categorical) else _category(argument, values)
        first = values[self._sample.first_scans]
        if expression.name == "change":
            return _as_numbers(argument, values) - first
        return first.remove_unused_categories() if isinstance(first, pd.Categorical) else first

    def _column(self, name: str, since_first_scan: bool) -> Values:
        column = self._frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return column.array
        values = column.to_numpy(dtype=float)
        elapsed = self._sample.since_first_scan(values)
        is_time = self._sample.column_named(name) == "time"
        return elapsed if since_first_scan and is_time and elapsed.any() else values

    def _numbers(self, expression: Expression, since_first_scan: bool) -> Array:
        values = _as_numbers(expression, self._values(expression, since_first_scan))
        if values.ndim > 1:
            refuse(f"{expression} has several columns, so nothing can be calculated from it")
        return self._finite(expression, values)

    def _operated(self, expression: Expression, since_first_scan: bool) -> Array:
        if expression.name not in OPERATORS:
            refuse(f"{expression} is an interaction, so nothing can be calculated from it")
        operands = [self._numbers(part, since_first_scan) for part in expression.parts]
        left, right = operands if len(operands) == 2 else (np.array(0.0), operands[0])
        return np.asarray(OPERATORS[expression.name](left, right), dtype=float)

    def _called(self, call: Expression, since_first_scan: bool) -> Array:
        function = FUNCTIONS[call.name]
        argument, *settings = call.parts
        numbers = [part.parts[0] if part.kind == "keyword" else part for part in settings]
        given = [(part, _setting(call, number)) for part, number in zip(settings, numbers)]
        unnamed = [number for part, number in given if part.kind != "keyword"]
        named = {part.name: number for part, number in given if part.kind == "keyword"}
        parameters = inspect.signature(function.learn)
        if argument.kind == "keyword":
            refuse(f"in {call}, the column must come first and have no keyword")
        values = self._numbers(argument, since_first_scan)
        try:
            parameters.bind(values, *unnamed, **named)
        except TypeError:
            refuse(f"in {call}, the arguments must be {', '.join(parameters.parameters)}")
        try:
            is_given = call.text in self._given
            learnt = (
                self._given[call.text] if is_given else function.learn(values, *unnamed, **named)
            )
        except InputError as error:
            raise error.about(call) from None
        self.learnt[call.text] = learnt
        return function.apply(values, learnt)

    def _finite(self, expression: Expression, values: Array) -> Array:
        rows = np.nonzero(~np.isfinite(np.atleast_1d(values)))[0]
        if len(rows):
            names = map(self._sample.column_named, expression.columns())
            hint = "; time is 0 at a subject's first scan" if "time" in names else ""
            refuse(f"{expression} is not a finite number for {self._sample.ids[rows[0]]}{hint}")
        return values


def _setting(call: Expression, number: Expression) -> float:
    if number.kind != "number":
        refuse(f"in {call}, {number} must be a plain number")
    return float(number.name)


def _as_numbers(expression: Expression, values: Values) -> Array:
    if isinstance(values, pd.Categorical):
        refuse(f"{expression} is a category, so nothing can be calculated from it")
    return values


def _category(expression: Expression, values: Array) -> pd.Categorical:
    if values.ndim > 1:
        refuse(f"{expression} has several columns, so it makes no category")
    numbers, codes = np.unique(values, return_inverse=True)
    return pd.Categorical.from_codes(codes, [repr(n).removesuffix(".0") for n in numbers.tolist()])
