"""A table's columns under our names, with values that statistics can rely on."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..io.tables import (
    COMMA_NUMBER,
    NUMBER,
    SPREADSHEET_ERROR,
    Row,
    Table,
    heading_key,
    is_missing,
    read_table,
)
from .cells import one_spelling

# Each of our columns, and the headings that mean it, best first.
HEADINGS = {
    "path": ("path", "file", "filename", "filepath", "vtkfiles"),
    "id": ("id",),
    "subject": ("subject", "participantid", "subjectid", "participant"),
    "session": ("session", "sessionid"),
    "side": ("side", "hemi", "hemisphere"),
    **{
        name: (name,)
        for name in (
            "label",
            "segment",
            "threshold",
            "part",
            "group",
            "time",
            "structure",
            "exclude",
            "labelling",
        )
    },
    "mesh_space": ("meshspace",),
}
HEADINGS["labelling"] += ("labeling",)
# Columns that keep their headings, and name the person where there is no subject column.
PERSON_HEADINGS = ("ptid", "rid", "patientid", "subj", "subjid", "fsidbase")
OBJECT_COLUMNS = ("label", "segment", "threshold")
OWN_COLUMNS = tuple(name for name in HEADINGS if name not in ("subject", "session", "time"))
VERBATIM = (
    "path",
    "id",
    "subject",
    "session",
    "label",
    "segment",
    "threshold",
    "part",
    "side",
    "exclude",
)
# The minus sign of typeset text, and the full-width forms of East Asian keyboards.
ASCII_FORMS = {0x2212: "-"} | {ord(mark) + 0xFEE0: mark for mark in "0123456789+-.,"}
GROUPED_NUMBER = re.compile(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?")


@dataclass(frozen=True)
class Columns:
    """A table's rows by line, with the heading that each of our names for a column stands for."""

    path: Path
    headings: dict[str, str]
    rows: dict[int, Row]
    mistakes: list[str]


def read_columns(path: Path, keys: Sequence[str], or_any_header: bool = False) -> Columns:
    """The table under a header that has one of the columns in `keys`."""
    table = read_table(path, [heading for key in keys for heading in HEADINGS[key]], or_any_header)
    names, mistakes = _names(table)
    rows = {
        line: {names[heading]: cell for heading, cell in row.items()}
        for line, row in table.rows.items()
    }
    for name in names.values():
        cells = {line: row[name] for line, row in rows.items()}
        if name == "exclude":
            errors = [line for line, cell in cells.items() if SPREADSHEET_ERROR.fullmatch(cell)]
            mistakes += [f"line {line}: exclude holds the error {cells[line]}" for line in errors]
        if name not in ("path", "id"):
            cells = {line: "" if is_missing(cell) else cell for line, cell in cells.items()}
        if name not in VERBATIM:
            cells = _without_thousands(_in_ascii_digits(cells))
            cells, faults = _numbers_mended(name, cells, table.delimiter)
            mistakes += faults
        if name in ("group", "structure"):
            cells = dict(zip(cells, one_spelling(list(cells.values()))))
        for line, cell in cells.items():
            rows[line][name] = cell
    headings = {name: heading for heading, name in names.items()}
    return Columns(path, headings, rows, table.mistakes + mistakes)


def with_subject(row: Row) -> Row:
    """The row, with a subject if it has none but has a column such as PTID."""
    if "subject" in row:
        return row
    by_key = {heading_key(name): cell for name, cell in row.items()}
    person = next((by_key[key] for key in PERSON_HEADINGS if key in by_key), None)
    return row if person is None else row | {"subject": person}


def named_by_us(row: Row) -> Row:
    """The row with our own names for its columns."""
    names, _ = _names(Table(list(row), {}, "", []))
    return {names[heading]: cell for heading, cell in row.items()}


def respelt(row: Row, headings: Iterable[str]) -> Row:
    """A row with its headings spelt as these are, so that Age and age are one column."""
    spellings = {heading_key(name): name for name in headings if name not in row}
    return (
        {spellings.get(heading_key(name), name): cell for name, cell in row.items()}
        if spellings
        else row
    )


def _names(table: Table) -> tuple[dict[str, str], list[str]]:
    """What we call each heading: one of our own names, or the heading itself for a covariate."""
    names = {heading: heading for heading in table.headings}
    by_key = {heading_key(heading): heading for heading in table.headings}
    for name, keys in HEADINGS.items():
        present = [by_key[key] for key in keys if key in by_key]
        if present:
            names[present[0]] = name
    counts = Counter(
        name.casefold() if name.casefold() in HEADINGS else name for name in names.values()
    )
    return names, [f"the column {name!r} is there twice" for name in counts if counts[name] > 1]


def _in_ascii_digits(cells: dict[int, str]) -> dict[int, str]:
    def plain(cell: str) -> str:
        number = cell.translate(ASCII_FORMS)
        return number if NUMBER.fullmatch(number) or COMMA_NUMBER.fullmatch(number) else cell

    return {line: plain(cell) for line, cell in cells.items()}


def _without_thousands(cells: dict[int, str]) -> dict[int, str]:
    """Numbers such as 1,234.5 without their commas, where some cannot be decimal commas."""
    with_commas = [cell for cell in cells.values() if "," in cell]
    is_certain = any("." in cell or cell.count(",") > 1 for cell in with_commas)
    if not is_certain or not all(map(GROUPED_NUMBER.fullmatch, with_commas)):
        return cells
    return {line: cell.replace(",", "") for line, cell in cells.items()}


def _numbers_mended(
    name: str, cells: dict[int, str], delimiter: str
) -> tuple[dict[int, str], list[str]]:
    """Numbers such as 1,5 as 1.5, in a column that has no other reading.

    Outside a semicolon file 1,234 could be either, and is left as it is.
    """
    numbers = {line: cell for line, cell in cells.items() if re.search(r"\d", cell)}
    telling = r"," if delimiter == ";" else r",(?!\d{3}$)"
    with_commas = [line for line, cell in numbers.items() if re.search(telling, cell)]
    readable = all(
        COMMA_NUMBER.fullmatch(cell) or NUMBER.fullmatch(cell) for cell in numbers.values()
    )
    if delimiter == "," or not with_commas or not readable:
        return cells, []
    has_grouping = any("." in numbers[line] for line in with_commas)
    for line, cell in numbers.items():
        if "." in cell and "," not in cell and not (has_grouping and COMMA_NUMBER.fullmatch(cell)):
            other = f"{numbers[with_commas[0]]!r} on line {with_commas[0]}"
            return cells, [f"line {line}: the {name} {cell!r} has a point, and {other} a comma"]
    ungrouped = {line: re.sub(r"(?<=\d)[.\s](?=\d)", "", cell) for line, cell in cells.items()}
    return {line: re.sub(r"(?<=\d),", ".", cell) for line, cell in ungrouped.items()}, []
