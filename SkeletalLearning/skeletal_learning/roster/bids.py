"""What BIDS entities, such as sub-01 and hemi-L, say of a scan, wherever they stand in its path."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..errors import Mistakes, counted, listed
from ..findings import Finding
from ..grouping import grouped
from ..io.names import shared_start
from ..io.tables import Row
from ..sides import SIDE_WORDS
from .cases import Case, is_date
from .columns import OWN_COLUMNS, read_columns

ENTITY = re.compile(r"(?:^|_)(sub|ses|hemi|run|acq|space|desc)-([^_.]+)")
# A subject's own spaces, in lower case and best first. Any other is a template's.
NATIVE_SPACES = (
    *("", "t1w", "t2w", "anat", "orig", "native", "individual", "scanner", "fsnative", "acpc"),
    *("cropt1w", "cropt2w", "corobl", "flair", "dwi", "ct"),
)


def entities(names: Sequence[str]) -> Row:
    """Those in the names of some nested folders and their file. The innermost counts."""
    return {key: value for name in names for key, value in ENTITY.findall(name)}


def space_of(path: Path) -> str:
    """The space that a file's name gives, if any."""
    return entities([path.name]).get("space", "")


def without_space(path: Path) -> str:
    """What the paths of one segmentation have in common, in every space and resolution."""
    return re.sub(r"_(space|res)-[^_.]+", "", str(path))


def is_native(path: Path) -> bool:
    """Whether nothing in a file's name says that it was warped to a template."""
    return space_of(path).casefold() in NATIVE_SPACES


def with_entities(cases: Sequence[Case]) -> list[Case]:
    """The cases with the subjects, sessions, sides and dates of their paths, where they lack them.

    A folder above them all counts only if it has a digit, since sub-cortical is nobody.
    """
    shared = shared_start([case.path.parts[:-1] for case in cases])
    counting = [name for name in shared if re.search(r"\d", name)]
    found = [entities([*counting, *case.path.parts[len(shared) :]]) for case in cases]
    sides = [SIDE_WORDS.get(own.get("hemi", "").casefold(), "") for own in found]
    has_sides = all(sides) and not any(case.side for case in cases)
    sessions = cache(_sessions)
    described = []
    for case, own, side in zip(cases, found, sides):
        cells = {"subject": f"sub-{own['sub']}"} if "sub" in own else {}
        cells |= {"session": own["ses"]} if "ses" in own else {}
        home = next((up for up in case.path.parents if up.name == cells.get("subject")), None)
        cells = (sessions(home).get(cells.get("session", ""), {}) if home else {}) | cells
        new = {name: cell for name, cell in cells.items() if cell and not case.covariates.get(name)}
        suggested = (*case.suggested, *new, *["side"] * has_sides)
        case = replace(case, covariates=case.covariates | new, suggested=suggested)
        described.append(replace(case, side=side) if has_sides else case)
    return described


def _sessions(home: Path) -> dict[str, Row]:
    """The cells of each session in a subject's sessions file. Its date is the visit's time."""
    path = home / f"{home.name}_sessions.tsv"
    if not path.is_file():
        return {}
    table = read_columns(path, ["session"])
    if table.mistakes:
        raise Mistakes([f"{path.name}, {mistake}" for mistake in table.mistakes])
    sessions = {}
    for row in table.rows.values():
        cells = {name: cell for name, cell in row.items() if name not in OWN_COLUMNS}
        date = cells.pop("acq_time", "")
        sessions[row["session"].removeprefix("ses-")] = {"time": date * is_date(date)} | cells
    return sessions


def in_one_space(cases: Sequence[Case], may_choose: bool) -> tuple[list[Case], list[Finding]]:
    """Each scan in its best native space, or in one template's if no scan has a native one.

    Without `may_choose`, the user has listed them, so all are kept.
    """

    def rank(case: Case) -> tuple[int, str]:
        space = space_of(case.path)
        return (*NATIVE_SPACES, space.casefold()).index(space.casefold()), space

    versions = grouped(cases, lambda case: without_space(case.path))
    best = [min(members, key=rank) for members in versions.values()] if may_choose else list(cases)
    warped = [case for case in best if not is_native(case.path)]
    if not warped:
        return best, []
    spaces = sorted({space_of(case.path) for case in warped})
    names = listed([case.id or case.path.name for case in warped], 5)
    about = f"{counted(len(warped), 'scan')} in a template's space ({listed(spaces)})"
    if may_choose and len(warped) < len(best):
        message = f"passed over {about}, since warping changes the shape: {names}"
        return [case for case in best if is_native(case.path)], [
            Finding("run.space", "check", message)
        ]
    if may_choose and len(spaces) > 1:
        raise Mistakes([f"there are {about}; give a pattern that names one space"])
    message = f"the study has {about}, where warping has changed the shape: {names}"
    return best, [Finding("run.space", "check", message)]
