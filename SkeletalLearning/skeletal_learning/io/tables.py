"""Tables as people save them from a spreadsheet or a script, and as we write them for one."""

from __future__ import annotations

import codecs
import csv
import io
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError
from .storage import PathLike, patiently, write_pieces
from .workbooks import workbook_rows

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
COMMA_NUMBER = re.compile(r"[-+]?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?([eE][-+]?\d+)?")
MISSING = ("", "n/a", "na", "nan", "#n/a", "null", "<na>", ".")
SPREADSHEET_ERROR = re.compile(r"#(NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|SPILL!|CALC!)|Err:\d+")
DELIMITERS = ",;\t"

Row = dict[str, str]
Lines = list[tuple[int, list[str]]]
IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Table:
    """A table's headings, its rows by their line numbers, and what is wrong with its form."""

    headings: list[str]
    rows: dict[int, Row]
    delimiter: str
    mistakes: list[str]


@lru_cache(maxsize=4096)
def heading_key(heading: str) -> str:
    """A heading without its letter case and separators, which people vary."""
    return re.sub(r"[\s_.-]", "", heading.casefold())


def is_missing(cell: str) -> bool:
    """Whether a cell is blank, or one of the ways in which programs write that."""
    return cell.casefold() in MISSING or bool(SPREADSHEET_ERROR.fullmatch(cell))


def read_table(path: Path, keys: Sequence[str], or_any_header: bool = False) -> Table:
    """The table under the first row that has a heading with one of these keys.

    Failing that, `or_any_header` takes the first row that has two different cells.
    """

    def has_key(cells: list[str]) -> bool:
        return any(heading_key(cell) in keys for cell in cells)

    def has_two_cells(cells: list[str]) -> bool:
        return len(set(filter(None, cells))) > 1

    is_workbook = path.suffix.lower().startswith(".xls")
    rows = list(workbook_rows(path).items()) if is_workbook else []
    text = "" if is_workbook else decoded(patiently(path.read_bytes))
    attempts = [(has_key, delimiter) for delimiter in DELIMITERS]
    if or_any_header:
        first = next((line for line in text.splitlines() if set(line) & set(DELIMITERS)), "")
        attempts.append((has_two_cells, max(DELIMITERS, key=first.count)))
    for is_header, delimiter in attempts:
        lines = rows or _text_lines(text, delimiter, is_header, path.name)
        filled = [(number, cells) for number, cells in lines if any(cells)]
        for index, (_, cells) in enumerate(filled):
            if is_header(cells):
                return _table(filled[index:], delimiter)
    raise InputError(f"{path.name} has no header row with a column named {keys[0]!r}")


def decoded(content: bytes) -> str:
    """The three encodings that Excel saves. Only the last cannot be told from its bytes."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")


def _text_lines(text: str, delimiter: str, is_header: IsHeader, name: str) -> Lines:
    """The lines, if this delimiter gives a header."""
    source = io.StringIO(f"{text}\n{delimiter}", newline=None)  # an open quote takes the last line
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    lines: Lines = []
    start = 1
    try:
        for cells in reader:
            lines.append((start, [cell.strip() for cell in cells]))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: {error}") from error
    header = next((cells for _, cells in lines if is_header(cells)), None)
    if header is None:
        return []
    for number, cells in lines:
        later_lines = [line for cell in cells for line in cell.split("\n")[1:]]
        holds_a_row = any(line.count(delimiter) >= max(len(header) - 1, 1) for line in later_lines)
        if holds_a_row or (number == lines[-1][0] and any(cells)):
            raise InputError(f"{name}, line {number}: a quote is not closed")
    return lines


def _table(lines: Lines, delimiter: str) -> Table:
    (_, headings), *body = lines
    repeated = [name for name, count in Counter(headings).items() if name and count > 1]
    mistakes = [f"the column {name!r} is there twice" for name in repeated]
    rows = {}
    for number, cells in body:
        # R and pandas write their row names in a first column that has no heading.
        pairs = list(zip(cells, headings + [""] * len(cells)))[1:]
        if any(cell and not heading for cell, heading in pairs):
            advice = f"a value that holds {delimiter!r} needs quotes"
            mistakes.append(f"line {number}: there is a value under no heading; {advice}")
        padded = [*map(_as_typed, cells), *[""] * len(headings)]
        rows[number] = {heading: cell for heading, cell in zip(headings, padded) if heading}
    return Table(list(filter(None, headings)), rows, delimiter, mistakes)


def _as_typed(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and _cell(cell[1:]) == cell else cell


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    if isinstance(value, str):
        is_harmless = value == "-" or NUMBER.fullmatch(value.replace(",", "."))
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and not is_harmless
        return f"'{value}" if is_formula else value
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, (bool, int)) else f"{value:.9g}"


def record_rows(records: Sequence[Mapping[str, Any]]) -> Iterator[list[Any]]:
    """A header with every key, and then each record's values. Those that it lacks are blank."""
    headings = list(dict.fromkeys(key for record in records for key in record))
    yield headings
    yield from ([record.get(key) for key in headings] for record in records)


def table_text(rows: Iterable[Sequence[Any]], for_excel: bool = False) -> str:
    """Rows as CSV. Excel needs a byte-order mark before text beyond ASCII."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    text = buffer.getvalue()
    return f"\ufeff{text}" if for_excel and not text.isascii() else text


def write_table(path: PathLike, rows: Iterable[Sequence[Any]], for_people: bool = True) -> None:
    """Write CSV, for people's spreadsheets or else for another program. It may be very large."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as text:
        csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
        text.seek(0)
        needs_mark = for_people and not all(map(str.isascii, text))
        text.seek(0)
        write_pieces(path, chain(["\ufeff"] * needs_mark, text))
