"""The cases of files, folders and patterns, where no table lists them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import Mistakes, counted, listed
from ..findings import Finding
from ..surface.selection import Selection
from .case_table import IsFinished, RowReader, path_fault
from .cases import Case
from .columns import named_by_us
from .layouts import ScanFiles, scans_in
from .options import CaseOptions
from .patterns import Pattern


def scan_cases(
    paths: Sequence[Path],
    patterns: Sequence[Pattern],
    selection: Selection,
    options: CaseOptions,
    output: Path | None,
    is_finished: IsFinished,
) -> tuple[list[Case], list[Finding], list[str]]:
    """A case for each scan, what was passed over, and sentences on the layouts that were found."""
    scans, findings = _scans(paths, patterns, options, output, is_finished)
    findings += selection.among([scan.path for scan in scans])
    origins, mixing = _sources(scans)
    return [_case_of(scan, selection) for scan in scans], findings + mixing, origins


def _scans(
    paths: Sequence[Path],
    patterns: Sequence[Pattern],
    options: CaseOptions,
    output: Path | None,
    is_finished: IsFinished,
) -> tuple[list[ScanFiles], list[Finding]]:
    scans = {path: ScanFiles(path) for path in sorted(paths) if not path.is_dir()}
    for pattern in patterns:
        scans |= _matching(pattern)
    files = [path for path in scans if not (options.structures and path.is_dir())]
    faults = list(filter(None, (path_fault(path, is_finished) for path in files)))
    if faults or not (paths or patterns):
        raise Mistakes(faults or ["there are no inputs"])

    def is_expected(path: Path) -> bool:
        is_table = str(path) == options.table or path.name.endswith("dseg.tsv")
        return path == output or (path.is_dir() and path in paths) or is_table

    findings = []
    for folder in filter(Path.is_dir, paths):
        in_folder, passed_over = scans_in(folder, is_expected, masks=bool(options.structures))
        scans |= {scan.path: scan for scan in in_folder}
        findings += passed_over
    return list(scans.values()), findings


def _matching(pattern: Pattern) -> dict[Path, ScanFiles]:
    """A scan's ID is made of its fields, where those tell the scans apart."""
    found = {path: named_by_us(fields) for path, fields in pattern.found().items()}
    are_distinct = len({tuple(row.values()) for row in found.values()}) == len(found)
    scans = {}
    for path, row in found.items():
        name = "_".join(cell for column, cell in row.items() if column != "structure")
        scans[path] = ScanFiles(path, row.pop("id", name if are_distinct else ""), row)
    return scans


def _case_of(scan: ScanFiles, selection: Selection) -> Case:
    """A path's fields are read as a table's row is."""
    if not scan.cells:
        chosen = selection.suited_to(scan.path).resolved(scan.path)
        return Case(scan.path, chosen, scan.id, subject_is_assumed=bool(scan.id and scan.source))
    reader = RowReader(scan.cells | {"id": scan.id})
    case = reader.case(scan.path, selection)
    if reader.faults:
        raise Mistakes([f"{scan.path}: {fault}" for fault in reader.faults])
    return replace(case, suggested=tuple(scan.cells))


def _sources(scans: Sequence[ScanFiles]) -> tuple[list[str], list[Finding]]:
    """Which programs' layouts were found. To mix programs is worth a warning."""
    sources = defaultdict(list)
    for scan in scans:
        sources[scan.source].append(scan.id or scan.path.name)
    sources.pop("", None)
    if len(sources) < 2:
        return [f"the layout is that of {source}" for source in sources], []
    kinds = [
        f"{counted(len(names), 'scan')} from {source} ({listed(names, 5)})"
        for source, names in sources.items()
    ]
    message = f"the study mixes {' with '.join(kinds)}, and their shapes may differ for that reason"
    return [], [Finding("run.sources", "check", message)]
