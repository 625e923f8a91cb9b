"""Finding the column of a table that identifies the scans, and each case's row in it."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ..errors import InputError, listed
from ..io.names import shared_start, stem
from ..io.tables import NUMBER, heading_key
from .cases import Case
from .cells import comparable, plain_name
from .columns import Columns

KEYS = ("id", "subject", "path")  # columns that are meant to identify, best first
NARROWING = ("session", "time", "side", "structure")
NEVER_KEYS = ("time", "side", "structure", "group", "exclude", "labelling", "label", "part")
SEPARATOR = re.compile(r"[_.\s-]+")


@dataclass(frozen=True)
class Key:
    """A column, and the lines on which it names each case, by the case's index."""

    column: str
    lines: dict[int, list[int]]
    is_numeric: bool

    @property
    def identifies(self) -> bool:
        return all(len(lines) == 1 for lines in self.lines.values())

    def first_disagreement(self, other: Key) -> int | None:
        """A case to which the two give no row in common."""
        both = sorted(self.lines.keys() & other.lines.keys())
        return next((case for case in both if not {*self.lines[case]} & {*other.lines[case]}), None)


def narrowing_columns(cases: Sequence[Case], table: Columns) -> list[str]:
    """Those that tell a subject's rows apart. A date that only a path suggested does not."""
    return [
        name
        for name in NARROWING
        if name in table.headings
        and any(
            case.cell(name) and (name != "time" or name not in case.suggested) for case in cases
        )
    ]


def find_key(cases: Sequence[Case], table: Columns, asked: str | None) -> Key:
    """The column that was asked for, or else the one that names the cases.

    Raises:
        InputError: No column names them, or two do and disagree.
    """
    narrowing = narrowing_columns(cases, table)
    names = _Names(cases)
    if asked:
        columns = [_column_headed(asked, table)]
    else:
        columns = [name for name in table.headings if name not in (*narrowing, *NEVER_KEYS)]
    keys = [_key(column, table, names, narrowing) for column in columns]
    keys = [key for key in keys if key.lines] if asked else _plausible(keys, len(cases))
    if not keys:
        what = f"no {asked}" if asked else "no column"
        besides = f", with their {' and '.join(narrowing)}" if narrowing else ""
        raise InputError(
            f"{what} in {table.path.name} has the names of the cases, such as "
            f"{listed([case.id for case in cases], 3)}{besides}",
            "key",
        )
    for one, other in combinations(keys, 2):
        case = one.first_disagreement(other)
        if case is not None:
            first, second = (table.headings[key.column] for key in (one, other))
            raise InputError(
                f"in {table.path.name}, both {first} and {second} could identify the scans, but "
                f"{cases[case].id} is on line {one.lines[case][0]} by {first}, and on line "
                f"{other.lines[case][0]} by {second}; say which column it is",
                "key",
            )
    order = [*KEYS, *table.headings]
    return max(keys, key=lambda key: (key.identifies, len(key.lines), -order.index(key.column)))


def _column_headed(asked: str, table: Columns) -> str:
    for name, heading in table.headings.items():
        if heading_key(heading) == heading_key(asked):
            return name
    there = listed(list(table.headings.values()))
    raise InputError(f"{table.path.name} has no column {asked!r}; there are {there}", "key")


def _plausible(keys: list[Key], cases: int) -> list[Key]:
    """Those that name too many cases for chance. Numbers, such as ages, can do so; words cannot."""
    keys = [
        key
        for key in keys
        if key.lines and (key.column in KEYS or not key.is_numeric or 2 * len(key.lines) > cases)
    ]
    most = max((len(key.lines) for key in keys), default=0)
    keys = [
        key
        for key in keys
        if len(key.lines) == most
        or (2 * len(key.lines) >= most and (key.identifies or key.column in KEYS))
    ]
    has_words = any(key.identifies and not key.is_numeric for key in keys)
    return [key for key in keys if not (has_words and key.is_numeric)]


class _Names:
    """All that a table might call each case, most telling first, as written and in plain form."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = cases
        root = len(shared_start([case.path.parts[:-1] for case in cases]))
        cores = _cores([_scan_name(case) for case in cases])
        self.of_scan = []
        self.written = []
        for case, core in zip(cases, cores):
            own = [case.id, _scan_name(case), str(case.path), case.path.name, stem(case.path)]
            folders = case.path.parts[root:-1][::-1]
            starts = [start for name in (own[1], own[4], *folders) for start in _starts(name)]
            self.of_scan.append(set(own))
            self.written.append(
                list(dict.fromkeys(filter(None, [*own, case.subject, *starts, core])))
            )
        self.plain = [list(map(plain_name, names)) for names in self.written]
        self.all_written = set().union(*self.written)
        self.all_plain = set().union(*self.plain)


def _scan_name(case: Case) -> str:
    return case.id.removesuffix(f"_{case.side}") if case.side else case.id


def _starts(name: str) -> list[str]:
    """The name, and each part of it that ends before a separator, longest first."""
    return [name, *(name[: match.start()] for match in reversed([*SEPARATOR.finditer(name)]))]


def _cores(names: list[str]) -> list[str]:
    """The names without the words that all of them start and end with."""
    words = [SEPARATOR.split(name) for name in names]
    start = len(shared_start(words))
    end = len(shared_start([each[::-1] for each in words]))
    return ["_".join(each[start : len(each) - end]) for each in words]


def _key(column: str, table: Columns, names: _Names, narrowing: Sequence[str]) -> Key:
    """A cell that is one case's name to the letter is not also taken loosely for another's."""
    cells = {line: row[column] for line, row in table.rows.items()}
    if column == "path":
        cells = {line: _as_named(cell, table, names) for line, cell in cells.items()}
    by_plain_name = defaultdict(list)
    for line, cell in cells.items():
        if cell and plain_name(cell) in names.all_plain:
            by_plain_name[plain_name(cell)].append(line)

    found = {}
    for index, case in enumerate(names.cases if by_plain_name else []):
        for written, plain in zip(names.written[index], names.plain[index]):
            lines = [
                line
                for line in by_plain_name.get(plain, [])
                if cells[line] == written or cells[line] not in names.all_written
            ]
            if lines:
                is_scans = written in names.of_scan[index] and len(lines) == 1
                relevant = [name for name in narrowing if _narrows(name, case, written, is_scans)]
                found[index] = [line for line in lines if _agrees(table.rows[line], case, relevant)]
                break
    found = {index: lines for index, lines in found.items() if lines}
    return Key(column, found, all(NUMBER.fullmatch(cells[lines[0]]) for lines in found.values()))


def _as_named(path: str, table: Columns, names: _Names) -> str:
    """A file's bare name as it is, and any other path from the table's folder."""
    absolute = os.path.abspath(table.path.parent / path.replace("\\", "/"))
    return path if path in names.all_written else absolute


def _narrows(column: str, case: Case, name: str, is_scans: bool) -> bool:
    """The one row that has a scan's own name describes it, whatever session or time it gives."""
    if not case.cell(column):
        return False
    return not is_scans or column == "structure" or (column == "side" and name != case.id)


def _agrees(row: dict[str, str], case: Case, columns: Sequence[str]) -> bool:
    return all(comparable(name, row[name]) == comparable(name, case.cell(name)) for name in columns)
