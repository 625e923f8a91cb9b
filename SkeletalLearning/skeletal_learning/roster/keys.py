"""Finding the column of a table that identifies the scans, and each case's row in it."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ..errors import InputError, listed
from ..io.tables import NUMBER, heading_key
from .aliases import aliases_of
from .cases import Case
from .cells import comparable, plain_name
from .columns import Columns

KEYS = ("id", "subject", "path")  # columns that are meant to identify, best first
NARROWING = ("session", "time", "side", "structure")
NEVER_KEYS = ("time", "side", "structure", "group", "exclude", "labelling", "label", "part")
VISITS = ("session", "visit", "visitid", "visitcode", "viscode", "viscode2", "timepoint", "wave")

Lines = dict[int, list[int]]  # by the case's index


@dataclass(frozen=True)
class Key:
    """A column, those that narrow its match, and the lines on which it names each case."""

    column: str
    narrowing: list[str]
    lines: Lines
    is_numeric: bool

    @property
    def identifies(self) -> bool:
        return all(len(lines) == 1 for lines in self.lines.values())

    def first_disagreement(self, other: Key) -> int | None:
        """A case to which the two give no row in common."""
        both = sorted(self.lines.keys() & other.lines.keys())
        return next((case for case in both if not {*self.lines[case]} & {*other.lines[case]}), None)


def _narrowing_columns(cases: Sequence[Case], table: Columns) -> list[str]:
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
    narrowing = _narrowing_columns(cases, table)
    if asked:
        columns = [_column_headed(asked, table)]
    else:
        columns = [name for name in table.headings if name not in (*narrowing, *NEVER_KEYS)]
    keys = list(map(_Matcher(cases, table, narrowing).key, columns))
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


class _Matcher:
    """Finds the cases' rows by any one column."""

    def __init__(self, cases: Sequence[Case], table: Columns, narrowing: list[str]) -> None:
        self._cases = cases
        self._table = table
        self._narrowing = narrowing
        self._aliases = aliases_of(cases)
        self._written = {name for own in self._aliases for name in own.plain}
        self._plain = {name for own in self._aliases for name in own.plain.values()}
        self._visit_columns = [name for name in table.headings if heading_key(name) in VISITS]

    def key(self, column: str) -> Key:
        """What the column would give."""
        cells = {line: self._as_name(column, row[column]) for line, row in self._table.rows.items()}
        by_plain_name = defaultdict(list)
        for line, cell in cells.items():
            if cell and plain_name(cell) in self._plain:
                by_plain_name[plain_name(cell)].append(line)

        named = {}  # each case's most telling name that the column has, and its lines
        for index, own in enumerate(self._aliases if by_plain_name else []):
            for name, plain in own.plain.items():
                # A cell that is one case's name to the letter is not taken loosely for another's.
                lines = [
                    line
                    for line in by_plain_name.get(plain, [])
                    if cells[line] == name or cells[line] not in self._written
                ]
                if lines and (column not in self._visit_columns or name in own.of_scan):
                    named[index] = name, lines
                    break
        found = {index: self._narrowed(index, *named[index]) for index in named}
        visit, found = self._by_visit(found, {index: named[index][0] for index in named})
        found = {index: lines for index, lines in found.items() if lines}
        is_numeric = all(NUMBER.fullmatch(cells[lines[0]]) for lines in found.values())
        return Key(column, [*self._narrowing, *visit], found, is_numeric)

    def _as_name(self, column: str, cell: str) -> str:
        """A path is from the table's folder, unless it is a file's bare name."""
        if column != "path" or cell in self._written:
            return cell
        return os.path.abspath(self._table.path.parent / cell.replace("\\", "/"))

    def _narrowed(self, index: int, name: str, lines: list[int]) -> list[int]:
        case = self._cases[index]
        is_scans = name in self._aliases[index].of_scan and len(lines) == 1
        columns = [column for column in self._narrowing if _narrows(column, case, name, is_scans)]
        return [line for line in lines if _agrees(self._table.rows[line], case, columns)]

    def _by_visit(self, found: Lines, names: dict[int, str]) -> tuple[list[str], Lines]:
        """Where the scans' names hold the table's visits too, only the rows of their own visits."""
        for column in (name for name in self._visit_columns if name not in self._narrowing):
            narrowed = {
                index: [
                    line
                    for line in lines
                    if self._aliases[index].has_besides(
                        self._table.rows[line][column], names[index]
                    )
                ]
                for index, lines in found.items()
                if names[index] not in self._aliases[index].of_scan
            }
            if any(narrowed.values()):
                return [column], found | narrowed
        return [], found


def _narrows(column: str, case: Case, name: str, is_scans: bool) -> bool:
    """The one row that has a scan's own name describes it, whatever session or time it gives."""
    if not case.cell(column):
        return False
    return not is_scans or column == "structure" or (column == "side" and name != case.id)


def _agrees(row: dict[str, str], case: Case, columns: Sequence[str]) -> bool:
    return all(comparable(name, row[name]) == comparable(name, case.cell(name)) for name in columns)
