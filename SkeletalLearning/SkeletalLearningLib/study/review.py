"""A finished study's cases, and the decisions on them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from skeletal_learning.errors import InputError, listed
from skeletal_learning.roster.decisions import WAYS, Decisions
from skeletal_learning.study.finished.model import CaseResult, Study, by_structure
from skeletal_learning.study.folder.manifest import read_folder

from ..record import Record
from .case_view import show_case


class Review:
    """An open study. A case is one of `cases`, or its ID. Decisions are saved as they are made.

    Attributes:
        folder: Where it is.
        studies: Each structure's. That of a study with no structures is under "".
        cases: All their results, worst first within each structure.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(os.path.abspath(folder))
        found = by_structure(read_folder(self.folder)).values()
        self.studies = {study.structure: study for study in found if study.results}
        self.cases = [result for study in self.studies.values() for result in study.worst_first()]
        self._decisions = {name: Decisions(study.folder) for name, study in self.studies.items()}

    def study(self, structure: str | None = None) -> Study:
        """One structure's study. The name may be left out where there is only one."""
        if structure is None and len(self.studies) == 1:
            return next(iter(self.studies.values()))
        if structure is None or structure not in self.studies:
            raise InputError(f"choose one of the structures: {listed(list(self.studies))}")
        return self.studies[structure]

    def show(self, case: CaseResult | str) -> Record:
        """Show a case over its own input, in place of the last one."""
        return show_case(self._result(case))

    def accept(self, case: CaseResult | str) -> None:
        """Count a case as it is shown, whatever was doubted about the way that it lies."""
        result = self._fitted(case)
        self._of(result).decide(result.case, False, result.case.labelling or "accept")

    def exclude(self, case: CaseResult | str) -> None:
        """Leave a case out of the mean and the statistics."""
        result = self._result(case)
        self._of(result).decide(result.case, True, "")

    def reorient(self, case: CaseResult | str, way: Any) -> None:
        """Turn a case's grid, in one of `WAYS`, from how the study would lay it by itself."""
        if way not in WAYS:
            raise InputError(f"the ways to reorient a case are {listed(list(WAYS))}")
        result = self._fitted(case)
        self._of(result).decide(result.case, False, way)

    def undo(self, case: CaseResult | str) -> None:
        """Take back the decision on a case."""
        result = self._result(case)
        self._of(result).undo(result.case)

    def decision(self, case: CaseResult | str) -> str:
        """One of "accept", "exclude" and `WAYS`; empty if nothing was decided."""
        result = self._result(case)
        decision = self._of(result).of(result.case)
        if decision is None or decision.undone:
            return ""
        return "exclude" if decision.exclude else decision.labelling

    def pending(self) -> list[CaseResult]:
        """The cases whose decisions would change the study, if it were run again."""
        return [
            result
            for result in self.cases
            if self._of(result).would_change(result.case, result.included)
        ]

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
            raise InputError(f"{result.case.id} has no s-rep, so it can only be excluded")
        return result
