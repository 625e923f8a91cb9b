"""A roster as the user sees it: in sentences, and as a table that a study can be run from."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..errors import counted
from .cases import Case

FIRST_COLUMNS = ("id", "subject", "session", "time", "side", "structure", "group")


def sentences(cases: Sequence[Case]) -> list[str]:
    """How many scans, people, visits, sides and structures there are."""
    scans: dict[object, int] = defaultdict(int)  # each person's, by their longest series
    for (_, person, _), count in Counter((case.structure, *case.series) for case in cases).items():
        scans[person] = max(scans[person], count)
    people = "1 person" if len(scans) == 1 else f"{len(scans):,} people"
    sides = Counter(case.side for case in cases if case.side)
    structures = sorted({case.structure for case in cases if case.structure})
    whole = f"{counted(sum(scans.values()), 'scan')} of {people}"
    whole += f", giving {counted(len(cases), 'case')}"
    whole += f" ({sides['left']:,} left and {sides['right']:,} right)" if sides else ""
    whole += f" of {', '.join(structures)}" if structures else ""
    return list(filter(None, [whole, _visits(cases, list(scans.values())), _nameless(cases)]))


def _visits(cases: Sequence[Case], counts: Sequence[int]) -> str:
    repeated = [count for count in counts if count > 1]
    if not repeated:
        return ""
    span = " to ".join(map(str, sorted({min(repeated), max(repeated)})))
    who = "1 person has" if len(repeated) == 1 else f"{len(repeated):,} people have"
    untimed = sum(case.time is None for case in cases)
    if untimed == len(cases):
        return f"{who} {span} scans, but no times, so no change is measured"
    remark = f", and there is no time for {counted(untimed, 'case')}" if untimed else ""
    return f"{who} {span} visits{remark}"


def _nameless(cases: Sequence[Case]) -> str:
    nameless = {case.person for case in cases if not case.has_subject}
    if len(nameless) < 2:
        return ""
    which = (
        "the scans" if not any(case.has_subject for case in cases) else f"{len(nameless):,} scans"
    )
    return f"nothing names the subject of {which}, so each counts as another person"


def table_rows(cases: Sequence[Case]) -> list[list[str]]:
    """A header and a row for each case, without the decisions of a review or any empty column."""
    records = [_record(case.undecided()) for case in cases]
    filled = {name for record in records for name, cell in record.items() if cell}
    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for record in records for name in record)])
    headings = [name for name in columns if name in filled]
    return [headings, *([record.get(name, "") for name in headings] for record in records)]


def _record(case: Case) -> dict[str, str]:
    chosen = case.selection
    is_joined = len(chosen.segments) > 1  # a table joins segments by their names, as labels
    return {
        "id": case.id,
        "structure": case.structure or "",
        **case.columns,
        "exclude": case.exclude,
        "labelling": case.labelling,
        "label": "+".join(map(str, chosen.segments if is_joined else chosen.labels)),
        "segment": "" if is_joined else "".join(chosen.segments),
        "threshold": "" if chosen.threshold is None else repr(chosen.threshold),
        "part": str(chosen.part or ""),
        "mesh_space": chosen.mesh_space or "",
        "path": str(case.path),
    }
