"""Choosing some of a sample's cases by their cells, as in "site=a,b,sex=female"."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import InputError, listed
from ..io.tables import is_missing
from ..roster.cells import cells_that_mean
from .sample import Sample


def conditions(choices: Sequence[str], option: str) -> dict[str, list[str]]:
    """The levels of each column. A choice that names no column is of the one before it."""
    levels: dict[str, list[str]] = {}
    column = ""
    for choice in choices:
        named, is_named, level = (part.strip() for part in choice.partition("="))
        column, level = (named, level.lstrip("= ")) if is_named else (column, named)
        if not (column and level) or column[-1] in "<>!":
            raise InputError(f"write {choice!r} as COLUMN=LEVEL", option)
        levels.setdefault(column, []).append(level)
    return levels


def in_words(choices: Sequence[str]) -> str:
    """Such as "site is a or b, and sex is female"."""
    chosen = conditions(choices, "where").items()
    return ", and ".join(f"{column} is {' or '.join(levels)}" for column, levels in chosen)


def chosen(sample: Sample, choices: Sequence[str], option: str) -> Sample:
    """The sample without the cases that fail any of the conditions."""
    reasons = [""] * len(sample.results)
    for written, levels in conditions(choices, option).items():
        column = sample.column_named(written)
        cells = sample.cells[column]
        wanted = set()
        for level in levels:
            spellings = cells_that_mean(column, level, cells)
            if not spellings:
                known = listed(sorted({cell for cell in cells if not is_missing(cell)}))
                raise InputError(f"no case's {written} is {level!r}; there are {known}", option)
            wanted |= spellings
        failure = f"its {written} is not {' or '.join(levels)}"
        reasons = [
            reason or ("" if cell in wanted else failure) for reason, cell in zip(reasons, cells)
        ]
    if all(reasons):
        raise InputError(f"there is no case whose {in_words(choices)}", option)
    return sample.without(reasons)
