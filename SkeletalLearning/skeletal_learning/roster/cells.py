"""What a cell means: which spellings are one value, and which numbers stand for no value."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from ..io.tables import NUMBER, heading_key
from ..sides import SIDE_WORDS
from .cases import Case, parse_time

IDENTIFIERS = ("id", "subject", "session")
SHORT_FORMS = {"m": "male", "f": "female", "y": "yes", "n": "no"}
MISSING_CODE = re.compile(r"(-\d|-?(9{2,}[78]?|8{3,}|7{3,}))(\.0*|\.9+)?")
NO_CODES = "none"  # the user's word that the other doubtful numbers are real


@lru_cache(maxsize=2**14)
def plain_name(text: str) -> str:
    """An identifier without sub-, letter case, leading zeros, or the kind of its separators."""
    text = text.casefold().removeprefix("sub-")
    text = re.sub(r"^(\d+)\.0$", r"\1", text)  # pandas writes a column with a gap so
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[_\s-]+", "_", text))


def comparable(column: str, text: str) -> str:
    """What a cell has in common with its other spellings."""
    if column == "side":
        return SIDE_WORDS.get(text.casefold(), text)
    if column in IDENTIFIERS:
        return plain_name(text.casefold().removeprefix("ses-"))
    with suppress(ValueError):
        return repr(parse_time(text))
    return SHORT_FORMS.get(text.casefold(), text.casefold())


def one_spelling(cells: Sequence[str]) -> list[str]:
    """The cells, with each word as most of them spell it. What `clashes` finds stays as it is."""
    usual: dict[str, str] = {}
    for spellings in _spellings(cells):
        if _are_one_word(spellings):
            usual |= dict.fromkeys(spellings, spellings[0])
    return [usual.get(cell, cell) for cell in cells]


def clashes(cells: Sequence[str]) -> list[str]:
    """Spellings such as AA and Aa, whose letter case may or may not be their meaning."""
    return next((each for each in _spellings(cells) if not _are_one_word(each)), [])


def cells_that_mean(column: str, level: str, cells: Sequence[str]) -> set[str]:
    """The spellings of a level. Where letter case may be the meaning, it must match."""
    meaning = comparable(column, level)
    same = [cell for cell in dict.fromkeys(cells) if comparable(column, cell) == meaning]
    return {level} & set(same) if clashes(same) else set(same)


def _spellings(cells: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for cell, _ in Counter(cells).most_common():
        groups[SHORT_FORMS.get(cell.casefold(), cell.casefold())].append(cell)
    return [spellings for spellings in groups.values() if len(spellings) > 1]


def _are_one_word(spellings: Sequence[str]) -> bool:
    word = SHORT_FORMS.get(spellings[0].casefold(), spellings[0].casefold())
    usual_forms = (str.lower, str.upper, str.title, str.capitalize)
    is_usual = all(any(form(cell) == cell for form in usual_forms) for cell in spellings)
    return is_usual and (len(word) > 2 or word in SHORT_FORMS.values())


def suspected_code(column: str, cells: Sequence[str], missing: Sequence[str]) -> int | None:
    """The row of a number such as -9999 or 999 that lies far outside the column's other values."""
    if column in IDENTIFIERS or NO_CODES in _codes_of(column, missing):
        return None
    distinct = set(filter(NUMBER.fullmatch, set(cells)))
    suspects = set(filter(MISSING_CODE.fullmatch, distinct))
    others = set(map(float, distinct - suspects))
    codes = set()
    for cell in sorted(suspects, key=lambda cell: abs(float(cell))):
        if others and _is_far(float(cell), others):
            codes.add(cell)
        else:
            others.add(float(cell))
    return next((row for row, cell in enumerate(cells) if cell in codes), None)


def _is_far(value: float, others: set[float]) -> bool:
    """Over twice their range from the nearest, and twice their size or of the other sign."""
    low, high = min(others), max(others)
    is_apart = max(low - value, value - high) > 2 * max(high - low, 1)
    if value < 0 <= low:
        return is_apart or value <= -99
    return is_apart and abs(value) > 2 * max(-low, high)


def code_advice(column: str, name: str, cell: str) -> str:
    """What to tell the user of a suspected code."""
    return (
        f"the {column} of {name} is {cell}, far from the other values; "
        f"declare it missing as {column}={cell}, or real as {column}={NO_CODES}"
    )


def without_codes(cases: Sequence[Case], missing: Sequence[str]) -> list[Case]:
    """The cases with a blank for each cell that the user has declared missing."""
    if not missing:
        return list(cases)
    columns = {name for case in cases for name in case.columns} - {*IDENTIFIERS, "side"}
    codes = {
        name: {comparable(name, code) for code in _codes_of(name, missing) if code != NO_CODES}
        for name in columns
    }

    def kept(name: str, cell: str) -> str:
        return "" if codes.get(name) and comparable(name, cell) in codes[name] else cell

    return [
        replace(
            case,
            group=kept("group", case.group),
            covariates={name: kept(name, cell) for name, cell in case.covariates.items()},
        )
        for case in cases
    ]


def _codes_of(column: str, missing: Sequence[str]) -> list[str]:
    """Those that were declared for every column as CODE, or for this one as COLUMN=CODE."""
    declared = (text.rpartition("=") for text in missing)
    return [code for name, _, code in declared if heading_key(name) in ("", heading_key(column))]
