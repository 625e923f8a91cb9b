"""What is wrong or doubtful in a whole roster, whichever paths and tables it came from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from ..errors import InputError, listed
from ..findings import Finding
from ..grouping import grouped
from .aliases import cores
from .cases import Case
from .cells import code_advice, plain_name, suspected_code
from .contents import Contents

Member = TypeVar("Member")


def require_all_sides(cases: Sequence[Case]) -> None:
    """Refuse a structure of which only some cases have a side."""
    sided = {case.structure for case in cases if case.side}
    lacking = [case.title for case in cases if case.structure in sided and not case.side]
    if lacking:
        raise InputError(f"there is no side for {listed(lacking, 5)}, though other cases have one")


def suspected_codes(cases: Sequence[Case], missing: Sequence[str]) -> list[Finding]:
    """A warning for each column that seems to have a code for missing values.

    Statistics refuse such a column. A study itself uses only the time, and refuses that.
    """
    rows = [case.columns for case in cases]
    findings = []
    for column in dict.fromkeys(name for row in rows for name in row):
        cells = [row.get(column, "") for row in rows]
        row = suspected_code(column, cells, missing)
        if row is not None:
            advice = code_advice(column, cases[row].id, cells[row])
            if column == "time":
                raise InputError(advice, "missing")
            findings.append(Finding("run.code", "check", advice))
    return findings


def lookalikes(cases: Sequence[Case], contents: Contents) -> list[Finding]:
    """Warnings of names that differ only in case or zeros, and of one shape that is there twice."""
    subjects = _alike({case.subject for case in cases if case.has_subject}, plain_name)
    ids = _alike({case.id for case in cases}, plain_name)
    readable = {(case.structure, case.id): case for case in cases if contents.digest(case.path)}
    copies = _alike(
        readable, lambda key: (key[0], contents.digest(readable[key].path), readable[key].selection)
    )
    titles = [[readable[key].title for key in keys] for keys in copies]
    messages = {
        "these names differ only in their spelling, and count as different": subjects or ids,
        "these cases have identical content, and count as different": titles,
    }
    return [
        Finding("run.lookalike", "check", f"{message}: {listed([*map(' and '.join, groups)], 5)}")
        for message, groups in messages.items()
        if groups
    ]


def unnamed_visits(cases: Sequence[Case]) -> list[Finding]:
    """A warning if scans that have no subject are named like visits: P1_bl, P1_m12, P2_bl."""
    names = sorted({case.scan_name for case in cases if not case.has_subject})
    parts = dict(zip(names, (core.rpartition("_") for core in cores(names))))
    people = _alike(names, lambda name: parts[name][0] or name)
    endings = {parts[name][2] for group in people for name in group}
    if len(people) < max(len(endings) - 1, 2):
        return []
    message = (
        f"scans such as {listed(people[0], 2)} are named as if they were one person's, but count "
        "as different people; give a subject column, or a pattern with {subject}"
    )
    return [Finding("run.lookalike", "check", message)]


def _alike(members: Iterable[Member], key: Callable[[Member], Hashable]) -> list[list[Member]]:
    groups = grouped(sorted(members, key=str), key)
    return [group for group in groups.values() if len(group) > 1]
