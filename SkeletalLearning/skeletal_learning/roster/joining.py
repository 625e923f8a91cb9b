"""Adding a second table's columns to cases. What a table says beats what a path suggests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, Mistakes, counted, listed
from ..findings import Finding
from ..io.names import stem
from ..io.tables import Row
from .case_table import RowReader, time_clashes
from .cases import Case
from .cells import comparable, plain_name
from .columns import OBJECT_COLUMNS, Columns, read_columns, respelt, with_subject
from .keys import KEYS, Key, find_key
from .options import TableOptions

CHOOSING = ("id", "path", "structure", "part", "mesh_space", *OBJECT_COLUMNS)  # not for this table


class Joined(NamedTuple):
    """Cases with their rows' cells, a sentence that says how they were found, and any warnings."""

    cases: list[Case]
    account: str
    findings: list[Finding]


def joined(cases: Sequence[Case], options: TableOptions, listed_today: int | None = None) -> Joined:
    """The cases with the columns of their rows in `options.table`, if there is one.

    A cell that contradicts a case's own table is a mistake. But the cases after the first
    `listed_today` come from an earlier study, and what an earlier second table said of those gives
    way to this one. Without `listed_today` all are fitted already, so no side can change.
    """
    if not options.table:
        return Joined(list(cases), "", [])
    table = read_columns(Path(options.table), KEYS, or_any_header=True)
    file = table.path.name
    if not table.rows:
        raise InputError(f"{file} has no rows under its header")
    key = find_key(cases, table, options.key)
    rows = _rows_of_cases(cases, table, key)
    mistakes = table.mistakes + _repeats(table, key)

    described = list(cases)
    updated = []
    for index, (line, cells) in rows.items():
        case = cases[index]
        row = respelt(cells, case.covariates)
        is_handed_on = listed_today is not None and index >= listed_today
        outdated = [name for name in case.joined if is_handed_on and name in row]
        suggested = [name for name in case.suggested if name != "side" or listed_today is not None]
        suggested += ["subject"] if case.subject == stem(case.path) else []
        described[index], faults = _described(_without(case, outdated), row, suggested)
        mistakes += [f"line {line}: {fault}" for fault in faults]
        if any(case.cell(name) not in ("", described[index].cell(name)) for name in outdated):
            updated.append(case.id)
    mistakes += time_clashes({f"the row of {case.id}": case for case in described})
    if mistakes:
        raise Mistakes([f"{file}, {mistake}" for mistake in dict.fromkeys(mistakes)])

    news = table.headings.keys() - {*KEYS, key.column, *key.narrowing}
    unmatched = [case for index, case in enumerate(cases) if index not in rows]
    lacking = sorted({case.id for case in unmatched if not (news and news <= set(case.joined))})
    messages = {
        f"{file} has no row for {counted(len(lacking), 'case')}": lacking,
        f"{file} changes the earlier cells of {counted(len(updated), 'case')}": updated,
    }
    findings = [
        Finding("run.table", "check", f"{message}: {listed(ids)}")
        for message, ids in messages.items()
        if ids
    ]
    return Joined(described, _account(table, key, lacking), findings)


def _account(table: Columns, key: Key, lacking: Sequence[str]) -> str:
    columns = " and ".join(table.headings[name] for name in (key.column, *key.narrowing))
    unused = len(table.rows) - len({lines[0] for lines in key.lines.values()})
    rest = f", with {counted(unused, 'row')} left over" if unused else ""
    rest += f", and has no row for {listed(lacking, 5)}" if lacking else ""
    return f"{table.path.name} is joined on {columns}{rest}"


def _repeats(table: Columns, key: Key) -> list[str]:
    return [
        f"line {line}: {table.rows[line][key.column]!r} is already on line {first}, and "
        "nothing tells which row is a scan's"
        for first, *others in key.lines.values()
        for line in others
    ]


def _rows_of_cases(cases: Sequence[Case], table: Columns, key: Key) -> dict[int, tuple[int, Row]]:
    """Each matched case's line and cells. Nameless scans that share a row are one person's."""
    nameless = defaultdict(set)
    for index, (line, *_) in key.lines.items():
        if not cases[index].has_subject:
            nameless[line].add(cases[index].person)
    rows = {}
    for index, (line, *_) in key.lines.items():
        row = with_subject(table.rows[line])
        if "subject" not in row and len(nameless[line]) > 1:
            row = row | {"subject": row[key.column]}
        cells = {name: cell for name, cell in row.items() if name not in CHOOSING}
        if "subject" in row and _is_only_a_name(row["subject"], cases[index], key):
            del cells["subject"]
        rows[index] = line, cells
    return rows


def _is_only_a_name(subject: str, case: Case, key: Key) -> bool:
    """Whether a subject cell served to find the scan, and does not correct whose it is.

    FreeSurfer's tables call each scan a subject, as in sub-01_ses-2.
    """
    session = plain_name(case.cell("session"))
    names_a_visit = bool(session) and plain_name(subject).endswith(f"_{session}")
    is_the_users = key.column == "subject" and "subject" not in case.suggested
    return case.has_subject and (is_the_users or names_a_visit or subject == case.cell("session"))


def _described(case: Case, row: Row, suggested: Sequence[str]) -> tuple[Case, list[str]]:
    """The case with the cells that it lacks or only has from its path, and the row's faults."""
    own = {name: case.cell(name) for name in row if case.cell(name)}
    if case.subject_is_assumed:
        own.pop("subject", None)
    differing = [
        name
        for name, cell in own.items()
        if row[name] and comparable(name, row[name]) != comparable(name, cell)
    ]
    faults = [
        f"the {name} of {case.id} is {row[name]!r} here, and {own[name]!r} in the study's "
        "own table; mend one of them, or give this column another name"
        for name in differing
        if name not in ("exclude", *suggested)
    ]
    new = {
        name: cell
        for name, cell in row.items()
        if name not in own or (name in differing and name in suggested)
    }
    if not new.get("subject"):
        new.pop("subject", None)
    reader = RowReader(new)
    case = replace(
        reader.described(case),
        joined=tuple(dict.fromkeys([*case.joined, *new])),
        suggested=tuple(name for name in case.suggested if name not in new),
        subject_is_assumed=case.subject_is_assumed and "subject" not in new,
    )
    return case, faults + reader.faults


def _without(case: Case, names: Sequence[str]) -> Case:
    """The case with these columns blank."""
    blanks: dict[str, Any] = {
        name: "" for name in names if name in ("group", "exclude", "labelling")
    }
    covariates = {name: cell * (name not in names) for name, cell in case.covariates.items()}
    return replace(case, covariates=covariates, **blanks)
