"""A study's table, as people save it from a spreadsheet."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from ..errors import InputError, Mistakes
from ..surface.selection import Selection
from .cases import Case, path_fault

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")
PATH_HEADINGS = ("path", "file", "filename", "file name", "file path", "filepath", "vtk files")
OWN_HEADINGS = ("id", "label", "segment", "threshold", "part", "side", "group")
SIDES = {"left": "left", "l": "left", "lh": "left", "right": "right", "r": "right", "rh": "right"}
DECIMAL_COMMA = re.compile(r"[-+]?(\d+|\d{1,3}([.\s]\d{3})+)(,\d+)?([eE][-+]?\d+)?")


def _rows(path: Path) -> tuple[list[tuple[int, list[str]]], str]:
    """The rows from the header down that are not blank, each with its line number, and the delimiter."""
    if path.suffix.lower().startswith(".xls"):
        raise InputError(f"{path.name} is a workbook; save it as CSV")
    text = from_bytes(
        path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(str(text or ""), newline=None), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path.name}, line {reader.line_num}: {error}") from error
        rows = [(line, row) for line, row in rows if any(row)]
        for index, (_, row) in enumerate(rows):
            if any(cell.casefold() in PATH_HEADINGS for cell in row):
                return rows[index:], delimiter
    raise InputError(f"{path.name} has no header row with a column named 'path'")


def _headings(cells: list[str]) -> list[str]:
    folded = [cell.casefold() for cell in cells]
    path = folded.index(next(heading for heading in PATH_HEADINGS if heading in folded))
    return [
        "path" if i == path else own if own in OWN_HEADINGS else cell
        for i, (cell, own) in enumerate(zip(cells, folded))
    ]


def read_table(path: Path, default: Selection) -> list[Case]:
    """The table's cases. All its mistakes are raised together. `default` chooses the object in rows that do not."""
    ((_, header), *rows), delimiter = _rows(path)
    headings = _headings(header)
    mistakes = [
        f"the column {name!r} is there twice"
        for name, count in Counter(headings).items()
        if name and count > 1
    ]
    records = {}
    for line, row in rows:
        if any(cell and not heading for cell, heading in zip(row, headings + [""] * len(row))):
            mistakes.append(
                f"line {line}: there is a value under no heading; a value that holds {delimiter!r} needs quotes"
            )
        records[line] = {
            heading: cell for heading, cell in zip(headings, row + [""] * len(headings)) if heading
        }
    for heading in set(headings) - {"path", "", *OWN_HEADINGS}:
        if _has_decimal_commas([record[heading] for record in records.values()], delimiter):
            for record in records.values():
                record[heading] = re.sub(
                    r"(?<=\d),", ".", re.sub(r"(?<=\d)[.\s](?=\d)", "", record[heading])
                )
    cases = {}
    for line, record in records.items():
        faults: list[str] = []
        cases[line] = _case(record, path.parent, default, faults)
        mistakes.extend(f"line {line}: {fault}" for fault in faults)
    mistakes.extend(_clashes(cases))
    if mistakes or not cases:
        raise Mistakes(
            [f"{path.name}, {each}" for each in mistakes]
            or [f"{path.name} has no rows under its header"]
        )
    return list(cases.values())


def _has_decimal_commas(cells: list[str], delimiter: str) -> bool:
    """Whether a column is numbers such as 1,5. Outside a semicolon file 1,234 could be either, and is left as it is."""
    numbers = [cell for cell in cells if re.search(r"\d", cell)]
    telling = r"," if delimiter == ";" else r",(?!\d{3}$)"
    return (
        delimiter != ","
        and all(map(DECIMAL_COMMA.fullmatch, numbers))
        and any(re.search(telling, cell) for cell in numbers)
    )


def _whole(text: str) -> int:
    return int(re.sub(r"[.,]0+$", "", text))


def _labels(text: str) -> tuple[int, ...]:
    return tuple(map(_whole, re.split(r"[,;+\s]+", re.sub(r",0+$", "", text))))


def _case(record: dict[str, str], folder: Path, default: Selection, faults: list[str]) -> Case:
    def parsed(heading: str, parse: Callable[[str], Any], expected: str) -> Any:
        text = record.get(heading)
        try:
            return parse(text) if text else None
        except (ValueError, KeyError):
            faults.append(f"the {heading} {text!r} is not {expected}")
            return None

    written = record["path"].strip('"').replace("\\", "/")
    spellings = (
        written,
        *(unicodedata.normalize(form, written) for form in ("NFC", "NFD")),
    )  # macOS decomposes accents
    paths = [Path(os.path.abspath(folder / os.path.expanduser(each))) for each in spellings]
    path = next(filter(os.path.exists, paths), paths[0])
    faults.extend(filter(None, [path_fault(path) if written else "the path is empty"]))
    labels = parsed("label", _labels, "a label, or labels such as 1+2")
    threshold = parsed("threshold", lambda text: float(text.replace(",", ".")), "a number")
    selection = replace(default, part=parsed("part", _whole, "a whole number") or default.part)
    if labels or record.get("segment") or threshold is not None:
        try:
            selection = Selection(
                labels or (), record.get("segment") or None, threshold, selection.part
            )
        except InputError as error:
            faults.append(str(error))
    side = parsed("side", lambda text: SIDES[text.casefold()], "left or right")
    covariates = {
        heading: cell for heading, cell in record.items() if heading not in ("path", *OWN_HEADINGS)
    }
    side = side or record.get("side", "")
    return Case(path, selection, record.get("id", ""), side, record.get("group", ""), covariates)


def _clashes(cases: dict[int, Case]) -> list[str]:
    """Repeated IDs, repeated objects that no ID tells apart, and sides given for only some rows."""
    mistakes = []
    first_lines: dict[object, int] = {}
    sided = any(case.side for case in cases.values())
    for line, case in cases.items():
        first = first_lines.setdefault(case.id.casefold() or (case.path, case.selection), line)
        if first != line:
            mistakes.append(
                f"line {line}: {f'the id {case.id!r}' if case.id else 'this object'} is already on line {first}"
            )
        if sided and not case.side:
            mistakes.append(f"line {line}: the side is empty, though other rows have one")
    return mistakes
