"""From what the user names (files, folders or one table) to cases."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, Mistakes
from ..findings import Finding
from ..io.folders import shape_files
from ..io.tables import TABLE_SUFFIXES
from ..surface.selection import Selection
from .case_table import path_fault, read_cases
from .cases import Case, identified, named


@dataclass(frozen=True)
class Request:
    """What a run was asked for.

    Attributes:
        cases: In the order of their IDs.
        findings: What was passed over.
        folders: Those that were named, so that all their files are meant.
        selection: The object in those folders' files.
    """

    cases: list[Case]
    findings: list[Finding]
    folders: list[Path]
    selection: Selection


def gather(
    inputs: Sequence[Path],
    selection: Selection,
    output: Path | None = None,
    finished: Collection[Path] = (),
) -> Request:
    """The cases of one table, or of any files and folders. Only `finished` files may be missing."""
    inputs = [Path(os.path.abspath(path)) for path in inputs]
    if any(path.suffix.lower() in TABLE_SUFFIXES for path in inputs):
        if len(inputs) > 1:
            raise InputError("give one table, or else files and folders")
        cases, findings = read_cases(inputs[0], selection, finished)
        return Request(named(identified(cases)), findings, [], selection)

    folders = [path for path in inputs if path.is_dir()]
    paths = {path for path in inputs if not path.is_dir()}
    faults = list(filter(None, (path_fault(path, finished) for path in sorted(paths))))
    if faults or not inputs:
        raise Mistakes(faults or ["there are no inputs"])
    findings = []
    for folder in folders:
        found, passed_over = shape_files(folder, lambda path: path == output or path in folders)
        paths.update(found)
        findings += passed_over
    findings += selection.among(sorted(paths))
    cases = [Case(path, selection.suited_to(path)) for path in paths]
    return Request(named(identified(cases)), findings, folders, selection)
