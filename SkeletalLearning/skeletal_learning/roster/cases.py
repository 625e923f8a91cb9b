"""A study's cases, each with a distinct ID and a name that is safe for its files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, Optional

from ..errors import InputError, listed
from ..io.names import distinct_names, numbered, safe_name
from ..io.tables import NUMBER
from ..records import from_fields
from ..sides import Side
from ..surface.selection import Selection

Labelling = Literal["accept", "scanner", "swap-ends", "swap-faces", "swap-both", ""]
Structure = Optional[str]  # None in a run that has no structures
EXCLUDED_IN_REVIEW = "decided in review"
DAYS_IN_A_YEAR = 365.25


def parse_time(text: str) -> float:
    """A number as it is, or an ISO date in years."""
    if is_date(text):
        return (datetime.fromisoformat(text[:19]) - datetime(1970, 1, 1)) / timedelta(
            DAYS_IN_A_YEAR
        ) + 1970
    if not NUMBER.fullmatch(text):
        raise ValueError(text)
    return float(text)


def is_date(text: str) -> bool:
    """Whether a time is written as YYYY-MM-DD."""
    return bool(re.match(r"\d{4}-\d\d-\d\d", text))


@dataclass(frozen=True)
class Case:
    """One object of one file.

    Attributes:
        path: The file.
        selection: The object in it.
        id: What tells it from the other cases of its structure.
        side: Of the body.
        group: For SlicerSALT's group tests, and for statistics.
        covariates: The table's other columns, `subject` and `time` among them.
        name: The ID made safe to be a file's name.
        structure: The study that it belongs to, where a run has several.
        exclude: The user's reason for leaving it out of the mean and the statistics.
        labelling: How the user settled the way that its grid lies.
        overruled: The table's labelling, if a decision in review has taken its place.
        joined: The columns whose values came from a second table.
        suggested: The columns whose values only its path suggests, and that any table overrules.
        subject_is_assumed: Whether the subject is only the scan's name, since nobody named one.
    """

    path: Path
    selection: Selection
    id: str = ""
    side: Side = ""
    group: str = ""
    covariates: dict[str, str] = field(default_factory=dict)
    name: str = ""
    structure: Structure = None
    exclude: str = ""
    labelling: Labelling = ""
    overruled: Labelling | None = None
    joined: Sequence[str] = ()
    suggested: Sequence[str] = ()
    subject_is_assumed: bool = False

    @property
    def title(self) -> str:
        return f"{self.structure} {self.id}" if self.structure else self.id

    @property
    def scan_name(self) -> str:
        """Its ID without its side."""
        return self.id.removesuffix(f"_{self.side}") if self.side else self.id

    @property
    def subject(self) -> str:
        return self.covariates.get("subject", "")

    @property
    def has_subject(self) -> bool:
        """Whether a table or its path names the person."""
        return bool(self.subject) and not self.subject_is_assumed

    @property
    def person(self) -> str | Path:
        """Whose it is. The cases of one file count as one person's, if no subject is named."""
        return self.subject or self.path

    @property
    def time(self) -> float | None:
        """When the subject was scanned. A date is in years."""
        try:
            return parse_time(self.covariates.get("time", "")) if self.subject else None
        except ValueError:
            return None

    @property
    def is_an_excluded_visit(self) -> bool:
        """Whether it is one of a subject's timed scans, and the user has left it out."""
        return self.time is not None and bool(self.exclude)

    @property
    def series(self) -> tuple[object, ...]:
        """What the scans of one object of one subject have in common."""
        return self.person, self.side or self.selection

    @property
    def fitted_with(self) -> tuple[object, ...]:
        """What the visits that are fitted together have in common. Any other case stands alone."""
        return (self.id,) if self.time is None or self.exclude else self.series

    @property
    def columns(self) -> dict[str, str]:
        """Its cells in the columns that can describe or group cases."""
        return {"group": self.group, "side": self.side, **self.covariates}

    def cell(self, column: str) -> str:
        """Its cell in any column, as the tables have it."""
        if column in ("exclude", "labelling"):
            return str(getattr(self.undecided(), column))
        if column in ("structure", "group", "side"):
            return getattr(self, column) or ""
        return self.covariates.get(column, "")

    def undecided(self) -> Case:
        """As the tables have it, without any decision from review."""
        return replace(
            self,
            exclude="" if self.exclude == EXCLUDED_IN_REVIEW else self.exclude,
            labelling=self.labelling if self.overruled is None else self.overruled,
            overruled=None,
        )

    def record(self) -> dict[str, Any]:
        """The stored form."""
        segments = self.selection.segments
        selection = {
            "labels": list(self.selection.labels),
            "segment": segments[0] if len(segments) == 1 else list(segments) or None,
            "threshold": self.selection.threshold,
            "part": self.selection.part,
            "mesh_space": self.selection.mesh_space,
        }
        return vars(self) | {"path": str(self.path), "selection": selection}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Case:
        """The inverse of `record`."""
        path = Path(record["path"])
        chosen = record["selection"]
        objects = chosen["labels"], chosen["segment"], chosen["threshold"], chosen["part"]
        selection = Selection(*objects, mesh_space=chosen["mesh_space"]).suited_to(path)
        origins = {name: tuple(record[name]) for name in ("joined", "suggested")}
        return from_fields(cls, record, path=path, selection=selection, **origins)


def identified(cases: Sequence[Case]) -> list[Case]:
    """The cases, each with an ID.

    A missing one is the file's stem, with its folders where stems repeat, and with the object where
    one file gives several.
    """
    cases = sorted(cases, key=lambda case: (not case.id, case.path, case.selection.describe()))
    uses = Counter(case.path for case in cases)
    stems = dict(zip(sorted(uses), distinct_names(sorted(uses))))

    def own_id(case: Case) -> str:
        if uses[case.path] == 1:
            return stems[case.path]
        return f"{stems[case.path]}_{case.selection.describe()}"

    ids = numbered([case.id or own_id(case) for case in cases])
    return [replace(case, id=case_id) for case, case_id in zip(cases, ids)]


def named(cases: Sequence[Case]) -> list[Case]:
    """The cases in the order of their IDs, with names that stay inside a folder on any system."""
    cases = sorted(cases, key=lambda case: case.id)
    names = numbered([safe_name(case.id) for case in cases])
    return [replace(case, name=name) for case, name in zip(cases, names)]


def require_subjects_of_visits(cases: Sequence[Case]) -> None:
    """Refuse times that belong to nobody, which would make each visit count as another person."""
    timed = (case for case in cases if case.covariates.get("time"))
    nameless = [case.id for case in timed if not case.has_subject]
    if nameless:
        raise InputError(
            f"there is a time but no subject for {listed(nameless, 3)}, so each visit would count "
            "as another person; add a subject column, or rename time if nobody was scanned twice"
        )
