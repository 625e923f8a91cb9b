"""The table that lists a study's cases."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, Mistakes
from ..findings import Finding
from ..io.names import SHAPE_SUFFIXES, suffix
from ..io.tables import Row, Table, read_table
from ..surface.selection import NOT_AN_IMAGE, Selection
from .cases import Case, Side

PATH_HEADINGS = ("path", "file", "filename", "file name", "file path", "filepath", "vtk files")
OWN_HEADINGS = ("path", "id", "label", "segment", "threshold", "part", "side", "group")
SIDES: dict[str, Side] = {
    **dict.fromkeys(("left", "l", "lh"), "left"),
    **dict.fromkeys(("right", "r", "rh"), "right"),
}


def path_fault(path: Path, finished: Collection[Path] = ()) -> str | None:
    """Why this cannot be an input. One that is `finished` has a result, and may have gone."""
    if not os.path.isfile(path) and path not in finished:
        return f"there is no file {path}"
    if suffix(path) not in SHAPE_SUFFIXES:
        return f"{path.name} is not one of {', '.join(SHAPE_SUFFIXES)}"
    return None


def read_cases(
    path: Path, default: Selection, finished: Collection[Path] = ()
) -> tuple[list[Case], list[Finding]]:
    """The table's cases. `default` chooses the object in rows that do not.

    Raises:
        Mistakes: All of the table's, together.
    """
    table = read_table(path, PATH_HEADINGS)
    names = _column_names(table)
    mistakes = list(table.mistakes)
    repeated = [name for name, count in Counter(names.values()).items() if count > 1]
    mistakes += [f"the column {name!r} is there twice" for name in repeated]
    for heading, name in names.items():
        if name not in OWN_HEADINGS:
            table.mend_decimal_commas(heading)
    cases = {}
    defaulted = []
    for line, cells in table.rows.items():
        row = _RowReader({names[heading]: cell for heading, cell in cells.items()})
        cases[line] = row.case(path.parent, default, finished)
        mistakes += [f"line {line}: {fault}" for fault in row.faults]
        if not row.picks_voxels:
            defaulted.append(cases[line].path)
    mistakes += _clashes(cases)
    if mistakes:
        raise Mistakes([f"{path.name}, {mistake}" for mistake in mistakes])
    if not cases:
        raise InputError(f"{path.name} has no rows under its header")
    return list(cases.values()), default.among(defaulted)


def _column_names(table: Table) -> dict[str, str]:
    """What we call each heading: one of our own names, or the heading itself for a covariate."""
    folded = {heading.casefold(): heading for heading in table.headings}
    names = {
        heading: heading.casefold() if heading.casefold() in OWN_HEADINGS else heading
        for heading in table.headings
    }
    names[next(folded[name] for name in PATH_HEADINGS if name in folded)] = "path"
    return names


def _whole(text: str) -> int:
    return int(re.sub(r"[.,]0+$", "", text))


def _labels(text: str) -> tuple[int, ...]:
    return tuple(map(_whole, re.split(r"[,;+\s]+", re.sub(r",0+$", "", text))))


class _RowReader:
    """Reads one row, and collects its `faults`."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.faults: list[str] = []
        self.picks_voxels = any(map(row.get, ("label", "segment", "threshold")))

    def case(self, folder: Path, default: Selection, finished: Collection[Path]) -> Case:
        path = self._path(folder, finished)
        selection = self._selection(default)
        if self.picks_voxels and suffix(path) and selection.suited_to(path) != selection:
            self.faults.append(NOT_AN_IMAGE)
        return Case(
            path=path,
            selection=selection.suited_to(path),
            id=self.row.get("id", ""),
            side=self._parsed("side", lambda text: SIDES[text.casefold()], "left or right")
            or self.row.get("side", ""),  # type: ignore[arg-type]
            group=self.row.get("group", ""),
            covariates={name: cell for name, cell in self.row.items() if name not in OWN_HEADINGS},
        )

    def _parsed(self, name: str, parse: Callable[[str], Any], expected: str) -> Any:
        text = self.row.get(name)
        try:
            return parse(text) if text else None
        except (ValueError, KeyError):
            self.faults.append(f"the {name} {text!r} is not {expected}")
            return None

    def _path(self, folder: Path, finished: Collection[Path]) -> Path:
        written = self.row["path"].strip('"').replace("\\", "/")
        # macOS decomposes accents.
        spellings = [written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))]
        paths = [Path(os.path.abspath(folder / os.path.expanduser(text))) for text in spellings]
        path = next(filter(os.path.exists, paths), paths[0])
        fault = path_fault(path, finished) if written else "the path is empty"
        if fault:
            self.faults.append(fault)
        return path

    def _selection(self, default: Selection) -> Selection:
        labels = self._parsed("label", _labels, "a label, or labels such as 1+2")
        threshold = self._parsed(
            "threshold", lambda text: float(text.replace(",", ".")), "a number"
        )
        part = self._parsed("part", _whole, "a whole number") or default.part
        try:
            if self.picks_voxels:
                return Selection(labels, self.row.get("segment") or None, threshold, part)  # type: ignore[arg-type]
            return replace(default, part=part)
        except InputError as error:
            self.faults.append(error.message)
            return Selection()


def _clashes(cases: dict[int, Case]) -> list[str]:
    """Repeated IDs, repeated objects that no ID tells apart, and sides given for only some rows."""
    mistakes = []
    first_lines: dict[object, int] = {}
    sided = any(case.side for case in cases.values())
    for line, case in cases.items():
        first = first_lines.setdefault(case.id.casefold() or (case.path, case.selection), line)
        if first != line:
            what = f"the id {case.id!r}" if case.id else "this object"
            mistakes.append(f"line {line}: {what} is already on line {first}")
        if sided and not case.side:
            mistakes.append(f"line {line}: the side is empty, though other rows have one")
    return mistakes
