"""A study's cases, each with a distinct ID and a name that is safe for its files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ..io.names import distinct_names, numbered, safe_name
from ..surface.selection import Selection

Side = Literal["left", "right", ""]


@dataclass(frozen=True)
class Case:
    """One object of one file. `name` is the ID made safe to be a file's name."""

    path: Path
    selection: Selection
    id: str = ""
    side: Side = ""
    group: str = ""
    covariates: dict[str, str] = field(default_factory=dict)
    name: str = ""

    def record(self) -> dict[str, Any]:
        """The stored form."""
        segments = self.selection.segments
        return {
            "path": str(self.path),
            "selection": {
                "labels": list(self.selection.labels),
                "segment": segments[0] if len(segments) == 1 else list(segments) or None,
                "threshold": self.selection.threshold,
                "part": self.selection.part,
            },
            "id": self.id,
            "side": self.side,
            "group": self.group,
            "covariates": self.covariates,
            "name": self.name,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Case:
        """The inverse of `record`."""
        path = Path(record["path"])
        chosen = record["selection"]
        selection = Selection(
            chosen["labels"], chosen["segment"], chosen["threshold"], chosen["part"]
        )
        return cls(
            path=path,
            selection=selection.suited_to(path),
            id=record["id"],
            side=record["side"],
            group=record["group"],
            covariates=record["covariates"],
            name=record["name"],
        )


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
