"""A workbook's cells, as Excel shows them."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from ..errors import InputError, listed
from .limits import require_modest_workbook
from .storage import DAMAGE, opened

WORKBOOK_DAMAGE = (*DAMAGE, SyntaxError, StopIteration)


def workbook_rows(path: Path) -> dict[int, list[str]]:
    """The filled rows of the first sheet that is not hidden, by their numbers."""
    openpyxl = import_module("openpyxl")
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path.name} is an old kind of workbook; save it as .xlsx or CSV")
    with opened(path) as file:
        try:
            archive = zipfile.ZipFile(file)
            require_modest_workbook(archive)
            # Read so, a far cell that is only formatted does not fill all the cells before it.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            sheet.reset_dimensions()
            filled = ((number, row) for number, row in enumerate(sheet.rows, 1) if row)
            texts = ((number, list(map(_shown, row))) for number, row in filled)
            rows = {number: cells for number, cells in texts if any(cells)}
            # openpyxl's streaming reader gives neither merged cells nor formulas beside values.
            with archive.open(sheet._worksheet_path) as source:
                for cells in _merged_ranges(source):
                    _spread(rows, *openpyxl.utils.range_boundaries(cells))
            return rows
        except InputError as error:
            raise error.about(path.name) from error
        except WORKBOOK_DAMAGE as error:
            raise InputError(f"{path.name} is damaged, or is not a workbook") from error


def _shown(cell: Any) -> str:
    """A format such as 0000 gives a number leading zeros."""
    if cell.value is None:
        return ""
    text = str(cell.value).removesuffix(" 00:00:00").strip()
    is_padded = text.isdecimal() and re.fullmatch("0+", cell.number_format)
    return text.zfill(len(cell.number_format)) if is_padded else text


def _merged_ranges(sheet: IO[bytes]) -> Iterator[str]:
    """Each range of merged cells. A formula that was never calculated is an error."""
    uncalculated = []
    for _, element in iterparse(sheet):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            yield element.attrib["ref"]
        elif tag == "c" and element.find("{*}f") is not None:
            has_value = element.findtext("{*}v") or element.get("t") in ("str", "inlineStr")
            uncalculated += [] if has_value else [element.get("r")]
        elif tag == "row":
            element.clear()
    if uncalculated:
        raise InputError(
            f"the formula in {listed(uncalculated, 5)} has no value; "
            "open the workbook in a spreadsheet program, and save it again"
        )


def _spread(rows: dict[int, list[str]], left: int, top: int, right: int, bottom: int) -> None:
    """Give a merged range's text to each of its cells, in the rows that have anything else."""
    text = "".join(rows.get(top, [])[left - 1 : left])
    numbers = range(top, bottom + 1)
    for number in rows.keys() & numbers if len(numbers) < len(rows) else set(rows):
        if number in numbers:
            cells = rows[number]
            last = max(left, min(right, len(cells)))
            cells += [""] * (last - len(cells))
            cells[left - 1 : last] = [text] * (last - left + 1)
