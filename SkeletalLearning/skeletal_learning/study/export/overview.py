"""What stands above the studies of several structures: one report, and one wide table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from sys import intern
from typing import Any

from ...io.overwriting import Protection
from ...io.storage import remove, write_text
from ...io.tables import record_rows, write_table
from ..cases import Case
from ..manifest import OVERVIEW, write_overview
from ..model import CaseResult, Studies
from .report import overview_html
from .tables import measure_names


class OverviewFolder:
    """The folder that holds a folder for each structure."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._report = folder / "report.html"
        self._table = folder / "measures.csv"
        self._paths = [self._report, self._table, folder / OVERVIEW]
        self.own = set(self._paths) if (folder / OVERVIEW).exists() else set()

    def require_free(self, protection: Protection, also_own: set[Path]) -> None:
        """Refuse to write over an input, or over any file that is not this run's."""
        protection.require_free(self._paths, self.own | also_own)

    def start(self, structures: Collection[str]) -> None:
        """Mark it as unfinished, without forgetting any structure that has files under it."""
        if structures:
            write_overview(self.folder, structures, [], finished=False)
            for path in self.own & {self._report, self._table}:
                remove(path)

    def clear(self) -> None:
        """The folder is to hold one study, with no structures."""
        remove(self.folder / OVERVIEW)

    def write(self, studies: Studies) -> None:
        """Write the table and the report, and mark it as finished."""
        write_table(self._table, record_rows(_scan_records(studies)))
        write_text(self._report, overview_html(studies))
        write_overview(self.folder, studies, studies.findings, finished=True)


def _scan_records(studies: Studies) -> list[dict[str, Any]]:
    """One for each scan, with columns for each structure's side. What is left out is blank."""
    scans: dict[object, list[tuple[str, list[str], CaseResult]]] = defaultdict(list)
    for structure, study in studies.items():
        names = measure_names(study)
        repeats: dict[object, int] = defaultdict(int)
        for result in study.results:
            column = "_".join(filter(None, [structure, result.case.side]))
            scan = _scan_of(result.case)
            scans[scan, repeats[scan, column]].append((column, names, result))
            repeats[scan, column] += 1
    facts = [_shared_facts([result.case for *_, result in members]) for members in scans.values()]
    blank = dict.fromkeys(name for known in facts for name in known)  # these columns come first
    records = [blank | known for known in facts]
    for record, members in zip(records, scans.values()):
        for column, names, result in members:
            record[intern(f"{column}_verdict")] = result.verdict
            for name in names:
                value = result.measures.get(name) if result.included else None
                record[intern(f"{column}_{name}")] = value
    return records


def _scan_of(case: Case) -> object:
    if case.subject:
        return case.subject, case.covariates.get("session"), case.covariates.get("time")
    return case.path


def _shared_facts(cases: list[Case]) -> dict[str, Any]:
    """The scan's name, and each column in which all of its cases agree."""
    first = cases[0]
    visit = first.covariates.get("session") or first.covariates.get("time")
    name = "_".join(filter(None, [first.subject, visit])) if first.subject else str(first.path)
    columns = [{"group": case.group, **case.covariates} for case in cases]
    shared = {
        key: value
        for key, value in columns[0].items()
        if value and all(own.get(key) == value for own in columns)
    }
    return {"id": name, **shared}
