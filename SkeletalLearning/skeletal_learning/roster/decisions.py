"""A reviewer's decisions on a study's cases. They lie in its folder, and every run obeys them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, get_args

from ..errors import InputError, listed
from ..findings import Finding
from ..io.storage import read_json, report_header, require_version, write_json
from ..records import from_fields
from .cases import EXCLUDED_IN_REVIEW, Case, Labelling
from .contents import Contents

FORMAT_VERSION = 2  # version 1 has no `content` and no `inherited`, which take their defaults
FILE = "decisions.json"


@dataclass(frozen=True)
class Decision:
    """What was decided of one case. It overrules the table's labelling, but never its exclusion.

    Attributes:
        id: The case's ID.
        path: Its file.
        selection: The object in that file, in words.
        exclude: Whether it is left out of the mean and the statistics.
        labelling: The way that its grid lies, if that was decided.
        undone: Whether the reviewer has taken it back. A run then passes it over.
        content: The digest of the file that the reviewer saw, once it is known. A labelling holds
            for that file alone, and an exclusion for any.
        inherited: Whether it was made in a reference study, and follows that study's decision.
    """

    id: str
    path: str
    selection: str
    exclude: bool
    labelling: Labelling
    undone: bool = False
    content: str = ""
    inherited: bool = False

    def __post_init__(self) -> None:
        if self.labelling not in get_args(Labelling):
            raise ValueError(self.labelling)

    def has_lapsed(self, content: str | None) -> bool:
        """Whether it labels a file other than the one with this digest."""
        is_another_file = self.content and content and content != self.content
        return bool(self.labelling and is_another_file and not self.undone)

    def applied(self, case: Case, content: str | None) -> Case:
        """The case, as the table lists it, with this decision."""
        if self.undone:
            return case
        case = replace(case, exclude=case.exclude or EXCLUDED_IN_REVIEW * self.exclude)
        if not self.labelling or self.has_lapsed(content):
            return case
        return replace(case, labelling=self.labelling, overruled=case.labelling)


class Decisions:
    """The decisions in one study's folder."""

    WAYS: tuple[Labelling, ...] = ("swap-ends", "swap-faces", "swap-both", "scanner")  # to reorient

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._saved: list[Decision] = []
        self._read()

    def of(self, case: Case) -> Decision | None:
        """That on the same object of the same file or, since files move, on the same ID."""
        return self._by_object.get(_object(case)) or self._by_id.get(case.id)

    def applied(
        self, cases: Sequence[Case], contents: Contents
    ) -> tuple[list[Case], list[Finding]]:
        """The cases, each with its decision, and a finding if any decision has lapsed."""
        decided = []
        lapsed = []
        for case in cases:
            decision = self.of(case)
            content = contents.digest(case.path)
            decided.append(decision.applied(case, content) if decision else case)
            lapsed += [case.id] if decision and decision.has_lapsed(content) else []
        message = (
            f"the review's decision on {listed(lapsed, 5)} has lapsed, since the file has changed"
        )
        return decided, [Finding("run.changed", "check", message)] if lapsed else []

    def would_change(self, case: Case, content: str, is_included: bool) -> bool:
        """Whether a decision, or its undoing, is not yet in a finished study's case."""
        decision = self.of(case)
        if decision is None:
            return False
        wanted = decision.applied(case.undecided(), content)
        is_only_accepted = is_included and (wanted.labelling, case.labelling) == ("accept", "")
        return wanted.exclude != case.exclude or not (
            is_only_accepted or wanted.labelling == case.labelling
        )

    def decide(self, case: Case, content: str, exclude: bool, labelling: Labelling) -> None:
        """Save a decision on the file with this digest, in place of any earlier one on the case."""
        self._replace(case, Decision(case.id, *_object(case), exclude, labelling, content=content))

    def undo(self, case: Case) -> None:
        """Leave the case to the table again."""
        decision = self.of(case)
        if decision:
            self._replace(case, replace(decision, undone=True, inherited=False))

    def bind(self, content_of: Callable[[str], str]) -> None:
        """Tie each decision that knows no file to the digest that its case's ID gives."""
        bound = (
            replace(decision, content=decision.content or content_of(decision.id))
            for decision in self._all
        )
        self._keep(list(bound))

    def inherit(self, reference: Decisions) -> None:
        """Take a reference study's decisions, for the cases that have none of their own."""
        self._keep([decision for decision in self._all if not decision.inherited])
        inherited = [
            replace(decision, inherited=True)
            for decision in reference._all
            if decision.id not in self._by_id
            and (decision.path, decision.selection) not in self._by_object
        ]
        self._keep([*inherited, *self._all])

    def save(self) -> None:
        """Write them, if they are not as they were read."""
        if self._all != self._saved:
            header = report_header("decisions", FORMAT_VERSION)
            write_json(self._path, {**header, "decisions": list(map(asdict, self._all))})
            self._saved = self._all

    def _replace(self, case: Case, decision: Decision) -> None:
        self._read()  # another reviewer may have added some
        earlier = self.of(case)
        self._keep([*(other for other in self._all if other is not earlier), decision])
        self.save()

    def _keep(self, decisions: list[Decision]) -> None:
        self._all = decisions
        self._by_id = {decision.id: decision for decision in decisions}
        self._by_object = {(decision.path, decision.selection): decision for decision in decisions}

    def _read(self) -> None:
        try:
            content: Any = read_json(self._path) if self._path.is_file() else None
            if content is not None:
                require_version("list of decisions", content["format_version"], FORMAT_VERSION)
            records = [] if content is None else content["decisions"]
            self._saved = [from_fields(Decision, record) for record in records]
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._path} is damaged; mend it or remove it") from error
        self._keep(self._saved)


def _object(case: Case) -> tuple[str, str]:
    return str(case.path), case.selection.describe()
