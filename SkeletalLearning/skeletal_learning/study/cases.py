"""A study's cases: from files, from folders or from a table, each with a distinct ID."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError, Mistakes
from ..io.names import SHAPE_SUFFIXES, distinct_names, numbered, safe_name, shape_files, suffix
from ..surface.selection import Selection


@dataclass(frozen=True)
class Case:
    """One object of one file. `name` is the ID made safe to be a file's name."""

    path: Path
    selection: Selection
    id: str = ""
    side: str = ""
    group: str = ""
    covariates: dict[str, str] = field(default_factory=dict)
    name: str = ""


def path_fault(path: Path) -> str | None:
    """Why this cannot be an input."""
    if not os.path.isfile(path):
        return f"there is no file {path}"
    return (
        None
        if suffix(path) in SHAPE_SUFFIXES
        else f"{path.name} is not one of {', '.join(SHAPE_SUFFIXES)}"
    )


def gather(inputs: Sequence[Path], selection: Selection) -> list[Case]:
    """The cases of one table, or of any files and folders, in the order of their IDs."""
    from .case_table import TABLE_SUFFIXES, read_table

    if any(path.suffix.lower() in TABLE_SUFFIXES for path in inputs):
        if len(inputs) > 1:
            raise InputError("give one table, or else files and folders")
        cases = read_table(inputs[0], selection)
    else:
        paths = {
            Path(os.path.abspath(each))
            for path in inputs
            for each in (shape_files(path) if path.is_dir() else [path])
        }
        faults = [fault for fault in map(path_fault, sorted(paths)) if fault]
        if faults or not paths:
            raise Mistakes(faults or ["there are no inputs"])
        cases = [Case(path, selection) for path in paths]
    return named(_identified(cases))


def _identified(cases: Sequence[Case]) -> list[Case]:
    """A missing ID is the file's stem, with its folders where stems repeat, and the object where one file gives several."""
    cases = sorted(cases, key=lambda case: (not case.id, case.path, repr(case.selection)))
    uses = Counter(case.path for case in cases)
    stems = dict(zip(sorted(uses), distinct_names(sorted(uses))))
    ids = [
        case.id
        or stems[case.path] + (f"_{case.selection.describe()}" if uses[case.path] > 1 else "")
        for case in cases
    ]
    return [replace(case, id=each) for case, each in zip(cases, numbered(ids))]


def named(cases: Sequence[Case]) -> list[Case]:
    """The cases in the order of their IDs, with names that stay inside a folder on any system."""
    cases = sorted(cases, key=lambda case: case.id)
    names = numbered([safe_name(case.id) for case in cases])
    return [replace(case, name=name) for case, name in zip(cases, names)]
