"""What a run will keep and what it will fit, for one structure. It refuses to lose anything.

A study follows from today's files, tables and decisions. So the cases that earlier studies hand on
join the roster first, and are then treated like any other.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError, counted, listed
from ...findings import Finding
from ...geometry.arrays import Points
from ...io.overwriting import Protection
from ...roster.cases import Case
from ...roster.contents import Contents
from ...roster.decisions import Decisions
from ...roster.gathering import Roster
from ..finished.model import CaseResult, Study
from ..options import StudyOptions
from ..representations import representation_of
from ..seam.protocols import Fitter
from ..seam.template import Template
from .choosing import Choice
from .fates import Fate, Fates, Successors

LARGE_STUDY = 200  # cases


@dataclass(frozen=True)
class RunContext:
    """What all of a run's structures share, if they have one representation."""

    settings: StudyOptions
    contents: Contents
    protection: Protection
    is_remote: bool

    @cached_property
    def fitter(self) -> Fitter:
        return representation_of(self.settings).fitter(self.is_remote)

    def differences(self, study: Study) -> list[str]:
        """The options that keep that study's fits from belonging with this run's.

        Weights are known by their content. The shipped ones of any release will do for each other.
        """
        theirs = study.settings.record()
        names = [name for name, value in self.settings.record().items() if value != theirs[name]]
        is_tuned = self.settings.model or study.settings.model
        has_other_weights = is_tuned and not self.fitter.weights.startswith(study.weights)
        others = [name for name in names if name not in ("device", "model")]
        return [*others, "model"] if has_other_weights else others


@dataclass(eq=False)
class Plan:
    """One structure's study, as it is filled in.

    Attributes:
        folder: Where it goes.
        context: The run's, with the representation that is chosen or is being tried.
        last: The study that is there, if any.
        reference: The study that it extends, if any.
        cases: The cases that the study has today.
        results: By ID. Those that are here before any fitting are kept.
        template: The one to fit from, if the run is not to find its own.
        mean: The study's, if the run is not to find its own.
        target: What to align to: always if there is a `mean`, and otherwise while it is near.
        standing: A large last study, whose template will do while its cases are still these.
        findings: What the user should hear.
        why_chosen: Why it has its representation, unless the user asked for that.
        is_each_alone: Whether each case's pose is judged as if the study had no other.
    """

    folder: Path
    context: RunContext
    last: Study | None
    reference: Study | None = None
    cases: list[Case] = field(default_factory=list)
    results: dict[str, CaseResult] = field(default_factory=dict)
    template: Template | None = None
    mean: Points | None = None
    target: Points | None = None
    standing: Study | None = None
    findings: list[Finding] = field(default_factory=list)
    why_chosen: str = ""
    is_each_alone: bool = False

    @property
    def is_undecided(self) -> bool:
        """Whether its representation is still to be chosen."""
        return self.context.settings.representation == "auto"

    def choose(self, choice: Choice) -> None:
        """Take this representation, unless it has one."""
        if self.is_undecided:
            settings = replace(self.context.settings, representation=choice.name)
            self.context = replace(self.context, settings=settings)
            self.why_chosen = choice.reason

    def follow(self, reference: Study | Template) -> None:
        """Take a finished study's template and mean, or a user's template as both."""
        if isinstance(reference, Template):
            self.template = reference
            self.mean = self.target = reference.points
            return
        changed = ", ".join(self.context.differences(reference))
        if changed:
            raise InputError(
                f"the reference study used other settings ({changed}); give the same ones"
            )
        if reference.mean is None:
            raise InputError("the reference study has no fitted case")
        self.reference = reference
        self.template, self.mean, self.target = reference.template, reference.mean, reference.target

    def handed_on(self, cases: Sequence[Case], roster: Roster) -> list[Case]:
        """The earlier cases that are meant, though they are not among these that were listed.

        They are the reference's, and those that have only vanished from a folder of inputs.
        """
        listed_today = Successors(cases, self.context.contents)
        earlier = list(self.reference.results) if self.reference else []
        if self.last and not self.context.protection.overwrite:
            finished = (result for result in self.last.results if result.finished)
            earlier += [result for result in finished if roster.has_lost(result.case)]
        decisions = self.decisions()
        handed_on: dict[str, Case] = {}
        for result in earlier:
            if result.case.id not in listed_today.by_id and not listed_today.of(result):
                case = result.case
                handed_on.setdefault(case.id, case.undecided() if decisions.of(case) else case)
        return list(handed_on.values())

    def decisions(self) -> Decisions:
        """The folder's own, and under them those of the reference."""
        decisions = _bound_decisions(self.folder, self.last, self.context.contents)
        if self.reference and self.reference.folder.resolve() != self.folder.resolve():
            decisions.inherit(
                _bound_decisions(self.reference.folder, self.reference, self.context.contents)
            )
        return decisions

    def settle(self) -> None:
        """Keep each earlier result that stands, and refuse to lose any other."""
        today = Successors(self.cases, self.context.contents)
        if self.reference:
            self._settle_reference(self.reference, today)
        if self.last:
            self._settle_last(self.last, today)

    def _settle_reference(self, reference: Study, today: Successors) -> None:
        fates = Fates(reference.results, today, is_reference=True, is_comparable=True)
        for result in reference.results:
            fate = fates.of(result)
            case = today.of(result)
            name = f"the reference study's case {result.case.id!r}"
            if case is None:
                if fate is Fate.IN_CONFLICT:
                    raise InputError(
                        f"the reference study already has the id {result.case.id!r}, for another "
                        "object; give ids in a table"
                    )
            elif fate is Fate.KEPT:
                self.results[case.id] = replace(result, case=case)
            elif self._is_in_last(case, today):
                continue
            elif fate is Fate.IN_CONFLICT:
                self.context.protection.require_consent(f"{name} is from a file that has changed")
            elif fate is Fate.LOST:
                self.context.protection.require_consent(
                    f"{name} has other visits or another labelling now, and would be lost, since "
                    f"{case.path} cannot be read to fit it again"
                )

    def _is_in_last(self, case: Case, today: Successors) -> bool:
        """Whether the folder's last study fitted it as it is, so that that result's fate counts."""
        result = self.last.by_name.get(case.name) if self.last else None
        return bool(
            result and result.finished and today.of(result) and not today.has_changed(result, case)
        )

    def _settle_last(self, last: Study, today: Successors) -> None:
        pairs = [(result, today.of(result)) for result in last.results if result.matrix is not None]
        changed = [case.id for result, case in pairs if case and today.has_changed(result, case)]
        if changed:
            verb = "its file has" if len(changed) == 1 else "their files have"
            message = f"{listed(changed, 5)} had to be fitted again, since {verb} changed"
            self.findings.append(Finding("run.changed", "note", message))
        if self.template:
            has_its_template = last.template is not None and np.array_equal(
                self.template.points, last.template.points
            )
        else:
            has_its_template = len(changed) <= len(pairs) / 2
        is_comparable = has_its_template and not self.context.differences(last)

        fates = Fates(last.results, today, is_reference=False, is_comparable=is_comparable)
        lost = []
        for result, case in pairs:
            if case and case.id in self.results:
                continue
            fate = fates.of(result) if result.fit or case is None else Fate.REFITTED
            if case and fate is Fate.KEPT:
                self.results[case.id] = replace(result, case=case)
                self.template = last.template
                self._note_if_missing(case, self.context.contents)
            elif fate is Fate.LOST:
                lost.append(result.case.id)
        require_no_loss(last, lost, "drop or replace", self.context.protection)
        is_large = last.template and LARGE_STUDY <= last.template.cases >= len(self.cases) / 2
        if is_large and is_comparable and not self.context.protection.overwrite:
            self.standing = last

    def _note_if_missing(self, case: Case, contents: Contents) -> None:
        error = contents.error(case.path)
        if error:
            cause = f"{case.path} cannot be read: {error.message}"
            message = f"{case.id} keeps its earlier result, since {cause}"
            self.findings.append(Finding("run.missing", "check", message))

    def require_still_finished(self) -> None:
        """Refuse to replace a finished case by a failure."""
        if self.last:
            today = Successors(self.cases, self.context.contents)
            cases = (today.of(result) for result in self.last.results if result.matrix is not None)
            results = (self.results[case.id] for case in cases if case)
            lost = [
                f"{result.case.id}: {result.reason}" for result in results if not result.finished
            ]
            require_no_loss(self.last, lost, "leave no result for", self.context.protection)


def _bound_decisions(folder: Path, study: Study | None, contents: Contents) -> Decisions:
    """A folder's decisions, each tied to the file that its study had when it was made."""
    results = {result.case.id: result for result in study.results} if study else {}

    def content_of(case_id: str) -> str:
        result = results.get(case_id)
        if result is None or result.content or not result.fit:
            return result.content if result else ""
        has_changed = Successors([], contents).has_changed(result, result.case)
        return "an earlier file" if has_changed else contents.digest(result.case.path) or ""

    decisions = Decisions(folder)
    decisions.bind(content_of)
    return decisions


def require_no_loss(last: Study, lost: Sequence[str], verb: str, protection: Protection) -> None:
    """Refuse to lose any finished case, unless the user allows it."""
    if lost:
        cases = counted(len(lost), "finished case")
        protection.require_consent(f"this would {verb} {cases} in {last.folder}: {listed(lost, 5)}")
