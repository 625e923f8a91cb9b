"""What stands above the studies of several structures: one report, and one wide table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...io.overwriting import Protection
from ...io.storage import remove, write_text
from ...io.tables import write_table
from ...srep.measures import TITLES
from ..cases import Case
from ..manifest import OVERVIEW, write_overview
from ..model import CaseResult, Studies
from .report import overview_html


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
        write_table(self._table, _wide_table(studies))
        write_text(self._report, overview_html(studies))
        write_overview(self.folder, studies, studies.findings, finished=True)


def _wide_table(studies: Studies) -> list[list[Any]]:
    """A row for each scan, and columns for each structure's side. What is left out is blank."""
    scans: dict[object, list[tuple[str, CaseResult]]] = defaultdict(list)
    for structure, study in studies.items():
        repeats: dict[object, int] = defaultdict(int)
        for result in study.results:
            column = "_".join(filter(None, [structure, result.case.side]))
            scan = _scan_of(result.case)
            scans[scan, repeats[scan, column]].append((column, result))
            repeats[scan, column] += 1
    facts = []
    measured: list[dict[str, Any]] = []
    for members in scans.values():
        facts.append(_shared_facts([result.case for _, result in members]))
        measured.append({})
        for column, result in members:
            measured[-1][f"{column}_verdict"] = result.verdict
            for name in TITLES:
                measured[-1][f"{column}_{name}"] = (
                    result.measures[name] if result.included else None
                )
    rows = [known | values for known, values in zip(facts, measured)]
    headings = list(
        dict.fromkeys(name for part in (facts, measured) for row in part for name in row)
    )
    return [headings, *([row.get(name) for name in headings] for row in rows)]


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
