"""A sample's columns as numbers or as categories."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..geometry.arrays import Scalars
from ..io.tables import NUMBER
from ..roster.cases import is_date, parse_time
from ..roster.cells import clashes, code_advice, one_spelling, suspected_code
from .sample import Sample

CATEGORIES = ("id", "subject", "session", "side", "group")  # even where they are written as numbers
STARTS_LIKE_A_NUMBER = re.compile(r"[<>~]?\s*[-+]?\d")
MOST_CODES = 10  # texts such as "3T" are categories, unless there are more kinds than this


def covariates(
    sample: Sample, columns: Iterable[str], categories: Collection[str], baseline: Sequence[str]
) -> pd.DataFrame:
    """Complete columns, as they are written. A category's first level is its baseline."""
    choices = [choice.rpartition("=") for choice in baseline]
    levels = [
        (column and sample.column_named(column), level.casefold()) for column, _, level in choices
    ]
    frame = pd.DataFrame(index=range(len(sample.results)))
    for written in sorted(columns):
        name = sample.column_named(written)
        _require_no_code(sample, name)
        is_category = written in categories or name in CATEGORIES or name in dict(levels)
        if is_category or _are_words(sample.cells[name]):
            firsts = {level for column, level in levels if column in ("", name)}
            frame[written] = _category(name, sample.cells[name], firsts)
        else:
            frame[written] = _numbers(sample, name)
    _require_baselines(frame, baseline)
    return frame


def _require_no_code(sample: Sample, name: str) -> None:
    cells = sample.cells[name]
    row = suspected_code(name, cells, sample.missing)
    if row is not None:
        raise InputError(code_advice(name, sample.ids[row], cells[row]), "missing")


def _are_words(cells: Sequence[str]) -> bool:
    numbers = sum(is_date(cell) or bool(NUMBER.fullmatch(cell)) for cell in cells)
    like_numbers = set(filter(STARTS_LIKE_A_NUMBER.match, cells))
    return 2 * numbers < len(cells) and len(like_numbers) <= MOST_CODES


def _numbers(sample: Sample, name: str) -> Scalars:
    """Dates are in years."""
    cells = sample.cells[name]
    is_dated = 2 * sum(map(is_date, cells)) >= len(cells)
    numbers = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            numbers[row] = parse_time(cell if is_date(cell) == is_dated else "")
        except ValueError:
            kind = "dates" if is_dated else "numbers"
            fault = f"the {name} of {sample.ids[row]} is {cell!r}, in a column of {kind}"
            raise InputError(f"{fault}; mend it, or write C({name}) for categories") from None
    return numbers


def _category(name: str, cells: list[str], firsts: Collection[str]) -> pd.Categorical:
    if name not in ("id", "subject"):
        cells = one_spelling(cells)
        if clashes(cells):
            raise InputError(
                f"{name} has {listed(clashes(cells))}, which differ only in letter case; "
                "spell them alike if they are one level, or else give them other names"
            )

    def order(level: str) -> tuple[bool, float, str]:
        number = float(level) if NUMBER.fullmatch(level) else np.inf
        return level.casefold() not in firsts, number, level.casefold()

    return pd.Categorical(cells, sorted(set(cells), key=order))


def _require_baselines(frame: pd.DataFrame, baseline: Sequence[str]) -> None:
    categories = [frame[name].cat.categories for name in frame.select_dtypes("category")]
    firsts = {levels[0].casefold() for levels in categories}
    for choice in baseline:
        if choice.rpartition("=")[2].casefold() not in firsts:
            choices = listed([level for levels in categories for level in levels])
            message = f"the baseline {choice!r} is not among the levels: {choices}"
            raise InputError(message, "baseline")
