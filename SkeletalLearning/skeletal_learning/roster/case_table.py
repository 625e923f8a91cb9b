"""The table that lists a study's cases."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from ..errors import InputError, Mistakes
from ..findings import Finding
from ..io.foreign import foreign_format
from ..io.names import SHAPE_SUFFIXES, suffix
from ..io.tables import Row
from ..sides import SIDE_WORDS
from ..surface.selection import NOT_AN_IMAGE, Selection
from .cases import Case, Labelling, is_date, parse_time
from .columns import OBJECT_COLUMNS, OWN_COLUMNS, read_columns, with_subject

IsFinished = Callable[[Path], bool]  # whether a file has a result already
LABELLINGS = {name: name for name in get_args(Labelling) if name}
NOT_EXCLUDED = ("0", "0.0", "no", "n", "false")


def path_fault(path: Path, is_finished: IsFinished = lambda _: False) -> str | None:
    """Why this cannot be an input. One that has a result already may have gone."""
    if not os.path.isfile(path) and not is_finished(path):
        return f"there is no file {path}"
    if suffix(path) not in SHAPE_SUFFIXES:
        foreign = foreign_format(path)
        if foreign:
            return foreign.refusal().about(path.name).message
        return f"{path.name} is not one of {', '.join(SHAPE_SUFFIXES)}"
    return None


def read_cases(
    path: Path, default: Selection, is_finished: IsFinished = lambda _: False
) -> tuple[list[Case], list[Finding]]:
    """The table's cases. `default` chooses the object in rows that do not.

    Raises:
        Mistakes: All of the table's, together.
    """
    table = read_columns(path, ["path"])
    mistakes = list(table.mistakes)
    cases = {}
    defaulted = []
    for line, cells in table.rows.items():
        row = RowReader(with_subject(cells))
        cases[line] = row.case(row.path(path.parent, is_finished), default)
        mistakes += [f"line {line}: {fault}" for fault in row.faults]
        if not row.picks_voxels:
            defaulted.append(cases[line].path)
    mistakes += _clashes(cases) + time_clashes({f"line {line}": cases[line] for line in cases})
    if mistakes:
        raise Mistakes([f"{path.name}, {mistake}" for mistake in mistakes])
    if not cases:
        raise InputError(f"{path.name} has no rows under its header")
    return list(cases.values()), default.among(defaulted)


def _whole(text: str) -> int:
    return int(re.sub(r"[.,]0+$", "", text))


def _part(text: str) -> int | str:
    return SIDE_WORDS.get(text.casefold()) or _whole(text)


def _labels(text: str) -> tuple[int | str, ...]:
    if re.search(r"[^\W\d]{2}", text):
        return tuple(name.strip() for name in text.split("+"))
    return tuple(map(_whole, re.split(r"[,;+\s]+", re.sub(r",0+$", "", text))))


class RowReader:
    """Reads one row, and collects its `faults`."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.faults: list[str] = []
        self.picks_voxels = any(map(row.get, OBJECT_COLUMNS))

    def case(self, path: Path, default: Selection) -> Case:
        """The case that the row lists."""
        selection = self._selection(default, path)
        structure = self.row.get("structure") or None
        return self.described(Case(path, selection, self.row.get("id", ""), structure=structure))

    def described(self, case: Case) -> Case:
        """A case with what the row says about it, in place of what it had."""
        covariates = {name: cell for name, cell in self.row.items() if name not in OWN_COLUMNS}
        case = replace(case, covariates=case.covariates | covariates)
        if case.subject:
            self._parsed("time", parse_time, "a number, or a date such as 2024-01-31")
        choices = " or ".join(LABELLINGS)
        labelling = self._parsed("labelling", lambda text: LABELLINGS[text.casefold()], choices)
        side = self._parsed("side", lambda text: SIDE_WORDS[text.casefold()], "left or right")
        reason = self.row.get("exclude", "")
        return replace(
            case,
            side=side or self.row.get("side") or case.side,  # type: ignore[arg-type]
            group=self.row.get("group", case.group),
            exclude=case.exclude if reason.casefold() in ("", *NOT_EXCLUDED) else reason,
            labelling=labelling or case.labelling,
        )

    def _parsed(self, name: str, parse: Callable[[str], Any], expected: str) -> Any:
        text = self.row.get(name)
        try:
            return parse(text) if text else None
        except (ValueError, KeyError):
            self.faults.append(f"the {name} {text!r} is not {expected}")
            return None

    def path(self, folder: Path, is_finished: IsFinished) -> Path:
        """The file that the row names, from the table's folder."""
        written = self.row["path"].strip('"').replace("\\", "/")
        # macOS decomposes accents.
        spellings = [written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))]
        paths = [Path(os.path.abspath(folder / os.path.expanduser(text))) for text in spellings]
        path = next(filter(os.path.exists, paths), paths[0])
        fault = path_fault(path, is_finished) if written else "the path is empty"
        if fault:
            self.faults.append(fault)
        return path

    def _selection(self, default: Selection, path: Path) -> Selection:
        part = self._parsed("part", _part, "a whole number, left or right")
        chosen = {
            "part": part or default.part,
            "mesh_space": self.row.get("mesh_space") or default.mesh_space,
        }
        if self.picks_voxels:
            chosen |= {
                "label": self._parsed("label", _labels, "a label, or labels such as 1+2"),
                "segment": self.row.get("segment") or None,
                "threshold": self._parsed(
                    "threshold", lambda text: float(text.replace(",", ".")), "a number"
                ),
            }
        try:
            selection = Selection.of(default.record() | chosen)
            if (
                self.picks_voxels
                and suffix(path)
                and selection.picks_voxels
                and not selection.suited_to(path).picks_voxels
            ):
                raise InputError(NOT_AN_IMAGE)
            return selection.suited_to(path).resolved(path)
        except InputError as error:
            self.faults.append(error.message)
            return Selection()


def _clashes(cases: dict[int, Case]) -> list[str]:
    """Repeated IDs, repeated objects that no ID tells apart, and columns that are partly filled."""
    mistakes = []
    first_lines: dict[object, int] = {}
    sided = {case.structure for case in cases.values() if case.side}
    has_structures = any(case.structure for case in cases.values())
    for line, case in cases.items():
        key = case.structure, case.id.casefold() or (case.path, case.selection)
        first = first_lines.setdefault(key, line)
        if first != line:
            what = f"the id {case.id!r}" if case.id else "this object"
            mistakes.append(f"line {line}: {what} is already on line {first}")
        if case.structure in sided and not case.side:
            mistakes.append(f"line {line}: the side is empty, though other rows have one")
        if has_structures and not case.structure:
            mistakes.append(f"line {line}: the structure is empty, though other rows have one")
    return mistakes


def time_clashes(cases: Mapping[str, Case]) -> list[str]:
    """Dates beside numbers. The keys say where each case is written."""
    times = {
        place: case.covariates["time"] for place, case in cases.items() if case.time is not None
    }
    dated = [place for place, text in times.items() if is_date(text)]
    numbered = [place for place, text in times.items() if not is_date(text)]
    if not dated or not numbered:
        return []
    return [f"{numbered[0]}: the time is a number, but that of {dated[0]} is a date"]
