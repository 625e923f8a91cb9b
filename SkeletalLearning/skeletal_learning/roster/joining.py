"""Adding a second table's columns to cases, by ID or by subject."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, Mistakes, counted, listed
from ..findings import Finding
from ..io.names import stem
from ..io.tables import Row
from ..surface.naming import SIDE_WORDS
from .case_table import RowReader, time_clashes
from .cases import Case, parse_time
from .columns import read_columns, respelt


def joined(
    cases: Sequence[Case], path: Path, listed_today: int | None = None
) -> tuple[list[Case], list[Finding]]:
    """The cases with the columns of their rows, and findings for any that have none.

    The key is `id` or `subject`. A `session`, `time`, `side` or `structure` narrows it, where both
    the table and the cases have one. A cell that contradicts a case's own is a mistake. But the
    cases after the first `listed_today` come from an earlier study, and what an earlier second
    table said of those gives way to this one.
    """
    rows, mistakes = read_columns(path, ["id", "subject"])
    if not rows:
        raise InputError(f"{path.name} has no rows under its header")
    columns = next(iter(rows.values()))
    ids = {case.id for case in cases}
    by_id = "id" in columns and (
        "subject" not in columns or any(row["id"] in ids for row in rows.values())
    )
    key_column = "id" if by_id else "subject"
    narrowing = [
        name
        for name in ("session", "time", "side", "structure")
        if name in columns and any(_cell(case, name) for case in cases)
    ]
    if by_id and any(row["id"] in ids for row in rows.values()):
        narrowing = [name for name in narrowing if name == "structure"]

    lines: dict[tuple[str, ...], int] = {}
    for line, row in rows.items():
        key = tuple(_comparable(name, row[name]) for name in (key_column, *narrowing))
        if lines.setdefault(key, line) != line:
            mistakes.append(f"line {line}: {row[key_column]!r} is already on line {lines[key]}")

    described = []
    unmatched: list[Case] = []
    updated = []
    for index, case in enumerate(cases):
        rest = [_comparable(name, _cell(case, name)) for name in narrowing]
        names = [case.id, *_subject_names(case)] if by_id else _subject_names(case)
        matches = (lines.get((_comparable(key_column, name), *rest)) for name in names)
        match = next(filter(None, matches), None)
        if match is None:
            unmatched.append(case)
            described.append(case)
            continue
        row = respelt(_without_keys(rows[match], case, narrowing), case.covariates)
        is_handed_on = listed_today is not None and index >= listed_today
        outdated = [name for name in case.joined if is_handed_on and name in row]
        new_case, faults = _described(_without(case, outdated), row)
        described.append(new_case)
        mistakes += [f"line {match}: {fault}" for fault in faults]
        if any(_cell(case, name) not in ("", _cell(new_case, name)) for name in outdated):
            updated.append(case.id)
    mistakes += time_clashes({f"the row of {case.id}": case for case in described})
    if mistakes:
        raise Mistakes([f"{path.name}, {mistake}" for mistake in dict.fromkeys(mistakes)])
    if len(unmatched) == len(cases):
        examples = listed([case.id for case in unmatched], 3)
        raise InputError(f"no {key_column} in {path.name} is that of a case, such as {examples}")
    news = columns.keys() - {"id", "subject", *narrowing}
    lacking = [case.id for case in unmatched if not (news and news <= set(case.joined))]
    messages = {
        f"{path.name} has no row for {counted(len(lacking), 'case')}": lacking,
        f"{path.name} changes the earlier cells of {counted(len(updated), 'case')}": updated,
    }
    return described, [
        Finding("run.table", "check", f"{message}: {listed(ids)}")
        for message, ids in messages.items()
        if ids
    ]


def _described(case: Case, row: Row) -> tuple[Case, list[str]]:
    """The case with the cells that it lacks, and the row's faults."""
    is_renamed = "subject" in row  # it is there only if the case has no subject of its own
    filled = [name for name in row if _cell(case, name) and not (is_renamed and name == "subject")]
    faults = [
        f"the {name} of {case.id} is {row[name]!r} here, and {_cell(case, name)!r} in the study's "
        "own table; mend one of them, or give this column another name"
        for name in filled
        if name != "exclude"
        and row[name]
        and _comparable(name, row[name]) != _comparable(name, _cell(case, name))
    ]
    new = {name: cell for name, cell in row.items() if name not in filled}
    if is_renamed and not new["subject"]:
        del new["subject"]
    reader = RowReader(new)
    case = replace(
        reader.described(case),
        joined=tuple(dict.fromkeys([*case.joined, *new])),
        subject_is_assumed=case.subject_is_assumed and "subject" not in new,
    )
    return case, faults + reader.faults


def _cell(case: Case, name: str) -> str:
    if name in ("exclude", "labelling"):
        return getattr(case.undecided(), name)
    return (case.structure or "") if name == "structure" else case.columns.get(name, "")


def _without(case: Case, names: Sequence[str]) -> Case:
    """The case with these columns blank."""
    blanks: dict[str, Any] = {
        name: "" for name in names if name in ("group", "exclude", "labelling")
    }
    covariates = {name: cell * (name not in names) for name, cell in case.covariates.items()}
    return replace(case, covariates=covariates, **blanks)


def _subject_names(case: Case) -> list[str]:
    """What a table might call a case's subject."""
    name = case.subject or case.id
    return (
        [name]
        if case.subject and case.subject != stem(case.path)
        else [name, name.partition("_")[0]]
    )


def _comparable(column: str, text: str) -> str:
    if column == "side":
        return SIDE_WORDS.get(text.casefold(), text)
    if column not in ("id", "subject", "session"):
        with suppress(ValueError):
            return repr(parse_time(text))
    return text.casefold().removeprefix("ses-" if column == "session" else "sub-")


def _without_keys(row: Row, case: Case, narrowing: Sequence[str]) -> Row:
    """The cells that describe a case. Its subject is one, if the case has only its file's name."""
    has_subject = case.subject not in ("", stem(case.path)) and not case.subject_is_assumed
    keys = ["id", *narrowing, *["subject"] * has_subject]
    return {name: cell for name, cell in row.items() if name not in keys}
