"""A finished study's cases, and the decisions on them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from skeletal_learning import CaseResult, Decisions, Studies, Study, load
from skeletal_learning.errors import InputError, listed

from ..record import Record
from .case_view import show_case


class Review:
    """An open study. A case is one of `cases`, or its ID. Decisions are saved as they are made.

    Attributes:
        folder: Where it is.
        studies: Each structure's. That of a study with no structures is under None.
        cases: All their results, worst first within each structure.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        whole = load(self.folder) if self.folder.is_dir() else None
        if not isinstance(whole, (Study, Studies)):
            raise InputError(f"{self.folder} is not a study's folder")
        found = whole.values() if isinstance(whole, Studies) else [whole]
        self.studies = {study.structure: study for study in found if study.results}
        self.cases = [result for study in self.studies.values() for result in study.worst_first()]
        self._decisions = {name: Decisions(study.folder) for name, study in self.studies.items()}

    def study(self, structure: str | None = None) -> Study:
        """One structure's study. The name may be left out where there is only one."""
        if structure is None and len(self.studies) == 1:
            return next(iter(self.studies.values()))
        if structure not in self.studies:
            raise InputError(f"choose one of the structures: {listed(list(self.studies))}")
        return self.studies[structure]

    def show(self, case: CaseResult | str) -> Record:
        """Show a case over its own input, in place of the last one."""
        return show_case(self._result(case))

    def accept(self, case: CaseResult | str) -> None:
        """Count a case as it is shown, whatever was doubted about the way that it lies."""
        result = self._fitted(case)
        reason = result.case.undecided().exclude
        if reason:
            raise InputError(f"the table excludes {result.case.id} ({reason}); change that there")
        self._decide(result, False, result.case.labelling or "accept")

    def exclude(self, case: CaseResult | str) -> None:
        """Leave a case out of the mean and the statistics."""
        result = self._result(case)
        self._decide(result, True, "")

    def reorient(self, case: CaseResult | str, way: Any) -> None:
        """Turn a case, in one of `Decisions.WAYS`, from how the study would lay it."""
        if way not in Decisions.WAYS:
            raise InputError(f"the ways to reorient a case are {listed(Decisions.WAYS)}")
        result = self._fitted(case)
        self._decide(result, False, way)

    def undo(self, case: CaseResult | str) -> None:
        """Take back the decision on a case."""
        result = self._result(case)
        self._of(result).undo(result.case)

    def decision(self, case: CaseResult | str) -> str:
        """One of "accept", "exclude" and `Decisions.WAYS`; empty if nothing was decided."""
        result = self._result(case)
        decision = self._of(result).of(result.case)
        if decision is None or decision.undone or decision.has_lapsed(result.content):
            return ""
        return "exclude" if decision.exclude else decision.labelling

    def pending(self) -> list[CaseResult]:
        """The cases whose decisions would change the study, if it were run again."""
        studies = self.studies.items()
        return [own for name, study in studies for own in study.awaiting(self._decisions[name])]

    def _decide(self, result: CaseResult, exclude: bool, labelling: Any) -> None:
        self._of(result).decide(result.case, result.content, exclude, labelling)

    def _of(self, result: CaseResult) -> Decisions:
        return self._decisions[result.case.structure]

    def _result(self, case: CaseResult | str) -> CaseResult:
        if not isinstance(case, str):
            return case
        found = [result for result in self.cases if result.case.id == case]
        if len(found) != 1:
            raise InputError(f"{len(found)} cases have the ID {case!r}; give one of `cases`")
        return found[0]

    def _fitted(self, case: CaseResult | str) -> CaseResult:
        result = self._result(case)
        if not result.finished:
            raise InputError(f"{result.case.id} has no fit, so it can only be excluded")
        return result
