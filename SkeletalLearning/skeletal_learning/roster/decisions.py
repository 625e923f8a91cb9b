"""A reviewer's decisions on a study's cases. They lie in its folder, and every run obeys them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from ..errors import InputError
from ..io.storage import read_json, report_header, require_version, write_json
from .cases import Case, Labelling

FORMAT_VERSION = 1
FILE = "decisions.json"
EXCLUDED = "decided in review"
WAYS: tuple[Labelling, ...] = ("swap-ends", "swap-faces", "swap-both", "scanner")


@dataclass(frozen=True)
class Decision:
    """What was decided of one case. It overrules the table's `exclude` and `labelling`.

    Attributes:
        id: The case's.
        path: Its file.
        selection: The object in that file, in words.
        exclude: Whether it is left out of the mean and the statistics.
        labelling: The way that its grid lies, if that was decided.
        undone: Whether the reviewer has taken it back. A run then passes it over.
    """

    id: str
    path: str
    selection: str
    exclude: bool
    labelling: Labelling
    undone: bool = False

    def __post_init__(self) -> None:
        if self.labelling not in get_args(Labelling):
            raise ValueError(self.labelling)

    def record(self) -> dict[str, Any]:
        """The stored form."""
        return {
            "id": self.id,
            "path": self.path,
            "selection": self.selection,
            "exclude": self.exclude,
            "labelling": self.labelling,
            "undone": self.undone,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Decision:
        """The inverse of `record`."""
        case = record["id"], record["path"], record["selection"]
        return cls(*case, record["exclude"], record["labelling"], record["undone"])

    def applied(self, case: Case) -> Case:
        """The case, with this decision."""
        exclude = (case.exclude or EXCLUDED) if self.exclude else ""
        return replace(case, exclude=exclude, labelling=self.labelling or case.labelling)


class Decisions:
    """Those in one study's folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._keep(self._read())

    def of(self, case: Case) -> Decision | None:
        """That on the same object of the same file or, since files move, on the same ID."""
        return self._by_object.get(_object(case)) or self._by_id.get(case.id)

    def applied(self, cases: Sequence[Case]) -> list[Case]:
        """The cases, each with its decision."""
        decisions = map(self.of, cases)
        return [
            decision.applied(case) if decision and not decision.undone else case
            for case, decision in zip(cases, decisions)
        ]

    def would_change(self, case: Case, is_included: bool) -> bool:
        """Whether a case's decision, or its undoing, is not yet in its result."""
        decision = self.of(case)
        if decision is None:
            return False
        if decision.undone:
            was_turned = decision.labelling in WAYS and decision.labelling == case.labelling
            return was_turned or case.exclude == EXCLUDED
        if decision.labelling == "accept" and is_included and case.labelling not in WAYS:
            return decision.exclude
        return decision.applied(case) != case

    def decide(self, case: Case, exclude: bool, labelling: Labelling) -> None:
        """Save a decision, in place of any earlier one on this case."""
        self._save(case, Decision(case.id, *_object(case), exclude, labelling))

    def undo(self, case: Case) -> None:
        """Leave the case to the table again."""
        decision = self.of(case)
        if decision:
            self._save(case, replace(decision, undone=True))

    def _keep(self, decisions: list[Decision]) -> None:
        self._all = decisions
        self._by_id = {decision.id: decision for decision in decisions}
        self._by_object = {(decision.path, decision.selection): decision for decision in decisions}

    def _save(self, case: Case, decision: Decision) -> None:
        self._keep(self._read())  # another reviewer may have added some
        earlier = self.of(case)
        decisions = [*(other for other in self._all if other is not earlier), decision]
        header = report_header("decisions", FORMAT_VERSION)
        write_json(self._path, {**header, "decisions": list(map(Decision.record, decisions))})
        self._keep(decisions)

    def _read(self) -> list[Decision]:
        if not self._path.is_file():
            return []
        try:
            content = read_json(self._path)
            require_version("list of decisions", content["format_version"], FORMAT_VERSION)
            return list(map(Decision.from_record, content["decisions"]))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._path} is damaged; mend it or remove it") from error


def _object(case: Case) -> tuple[str, str]:
    return str(case.path), case.selection.describe()
