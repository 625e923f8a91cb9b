"""The wide table above the studies of several structures."""

from __future__ import annotations

from collections import defaultdict
from sys import intern
from typing import Any

from ...io.outputs import Output
from ...io.tables import record_rows, write_table
from ...roster.cases import Case
from ..finished.model import CaseResult, Studies
from .tables import measure_names

WIDE_TABLE: Output[Studies] = Output(
    ["measures.csv"],
    lambda studies, paths: write_table(paths[0], record_rows(_scan_records(studies))),
)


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
    blank = dict.fromkeys(name for shared in facts for name in shared)  # these columns come first
    records = [blank | shared for shared in facts]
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
    columns = [case.columns | {"side": ""} for case in cases]
    shared = {
        key: value
        for key, value in columns[0].items()
        if value and all(cells.get(key) == value for cells in columns)
    }
    return {"id": name, **shared}
