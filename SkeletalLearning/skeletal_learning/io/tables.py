"""Tables as people save them from a spreadsheet, and as we write them for one."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from .storage import PathLike, patiently, write_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?([eE][-+]?\d+)?")

Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    """A table's headings, its rows by their line numbers, and what is wrong with its form."""

    headings: list[str]
    rows: dict[int, Row]
    delimiter: str
    mistakes: list[str]

    def mend_decimal_commas(self, heading: str) -> None:
        """Turn a column of numbers such as 1,5 into ones such as 1.5.

        Outside a semicolon file 1,234 could be either, and is left as it is.
        """
        numbers = [row[heading] for row in self.rows.values() if re.search(r"\d", row[heading])]
        if self.delimiter == "," or not all(map(DECIMAL_COMMA.fullmatch, numbers)):
            return
        telling = r"," if self.delimiter == ";" else r",(?!\d{3}$)"
        if any(re.search(telling, cell) for cell in numbers):
            for row in self.rows.values():
                ungrouped = re.sub(r"(?<=\d)[.\s](?=\d)", "", row[heading])
                row[heading] = re.sub(r"(?<=\d),", ".", ungrouped)


def read_table(path: Path, keys: Sequence[str]) -> Table:
    """The table under the first row that has one of these headings, in any letter case."""
    from charset_normalizer import from_bytes

    if path.suffix.lower().startswith(".xls"):
        raise InputError(f"{path.name} is a workbook; save it as CSV")
    encodings = ["utf_8", "utf_16", "cp1252"]
    text = from_bytes(patiently(path.read_bytes), cp_isolation=encodings, threshold=1).best()
    for delimiter in ",;\t":
        lines = _from_header_down(_filled_lines(str(text or ""), delimiter, path.name), keys)
        if lines:
            return _table(lines, delimiter)
    raise InputError(f"{path.name} has no header row with a column named {keys[0]!r}")


def _filled_lines(text: str, delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}") from error
    return [(number, cells) for number, cells in lines if any(cells)]


def _from_header_down(
    lines: list[tuple[int, list[str]]], keys: Collection[str]
) -> list[tuple[int, list[str]]]:
    for index, (_, cells) in enumerate(lines):
        if any(cell.casefold() in keys for cell in cells):
            return lines[index:]
    return []


def _table(lines: list[tuple[int, list[str]]], delimiter: str) -> Table:
    (_, headings), *body = lines
    repeated = [name for name, count in Counter(headings).items() if name and count > 1]
    mistakes = [f"the column {name!r} is there twice" for name in repeated]
    rows = {}
    for number, cells in body:
        if any(cell and not heading for cell, heading in zip(cells, headings + [""] * len(cells))):
            advice = f"a value that holds {delimiter!r} needs quotes"
            mistakes.append(f"line {number}: there is a value under no heading; {advice}")
        padded = cells + [""] * len(headings)
        rows[number] = {heading: cell for heading, cell in zip(headings, padded) if heading}
    return Table(list(filter(None, headings)), rows, delimiter, mistakes)


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    if isinstance(value, str):
        is_harmless = value == "-" or NUMBER.fullmatch(value)
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and not is_harmless
        return f"'{value}" if is_formula else value
    if value is None or value != value:
        return ""
    return str(int(value)) if isinstance(value, (bool, int)) else f"{value:.9g}"


def write_table(path: PathLike, rows: Iterable[Sequence[Any]], for_people: bool = True) -> None:
    """Write CSV. For people, text beyond ASCII gets the byte-order mark that Excel needs."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    text = buffer.getvalue()
    write_text(path, f"\ufeff{text}" if for_people and not text.isascii() else text)
