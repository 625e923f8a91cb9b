"""Adding a second table's columns to cases, by ID or by subject."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, Mistakes, counted, listed
from ..findings import Finding
from ..io.names import stem
from ..io.tables import Row
from ..surface.naming import SIDE_WORDS
from .case_table import RowReader, time_clashes
from .cases import Case, parse_time
from .columns import read_columns


def joined(cases: Sequence[Case], path: Path) -> tuple[list[Case], list[Finding]]:
    """The cases with the columns of their rows, and a finding that names any that have none.

    The key is `id` or `subject`. A `session`, `time`, `side` or `structure` narrows it, where both
    the table and the cases have one.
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
        if name in columns and any(_own(case, name) for case in cases)
    ]
    if by_id and any(row["id"] in ids for row in rows.values()):
        narrowing = [name for name in narrowing if name == "structure"]

    lines: dict[tuple[str, ...], int] = {}
    for line, row in rows.items():
        key = tuple(_comparable(name, row[name]) for name in (key_column, *narrowing))
        if lines.setdefault(key, line) != line:
            mistakes.append(f"line {line}: {row[key_column]!r} is already on line {lines[key]}")

    described = []
    unmatched = []
    for case in cases:
        rest = [_comparable(name, _own(case, name)) for name in narrowing]
        names = [case.id, *_subject_names(case)] if by_id else _subject_names(case)
        found = (lines.get((_comparable(key_column, name), *rest)) for name in names)
        match = next(filter(None, found), None)
        if match is None:
            unmatched.append(case.id)
            described.append(case)
            continue
        reader = RowReader(_without_keys(rows[match], case, narrowing))
        described.append(reader.described(case))
        mistakes += [f"line {match}: {fault}" for fault in reader.faults]
    mistakes += time_clashes({f"the row of {case.id}": case for case in described})
    if mistakes:
        raise Mistakes([f"{path.name}, {mistake}" for mistake in dict.fromkeys(mistakes)])
    if len(unmatched) == len(cases):
        raise InputError(
            f"no {key_column} in {path.name} is that of a case, such as {listed(unmatched, 3)}"
        )
    message = f"{path.name} has no row for {counted(len(unmatched), 'case')}: {listed(unmatched)}"
    return described, [Finding("run.table", "check", message)] if unmatched else []


def _own(case: Case, name: str) -> str:
    return {"side": case.side, "structure": case.structure}.get(name) or case.covariates.get(
        name, ""
    )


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
    if column == "time":
        try:
            return repr(parse_time(text))
        except ValueError:
            return text
    return text.casefold().removeprefix("ses-" if column == "session" else "sub-")


def _without_keys(row: Row, case: Case, narrowing: Sequence[str]) -> Row:
    """A row's news. Its subject is news too, to a case that has none or only its file's name."""
    kept = [*narrowing, "subject"] if case.subject not in ("", stem(case.path)) else narrowing
    return {name: cell for name, cell in row.items() if name not in kept}
