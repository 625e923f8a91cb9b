"""What becomes of an earlier result: one of the folder's last study, or one of a reference."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto

from ...grouping import grouped
from ...roster.cases import Case
from ...roster.contents import Contents
from ..finished.model import CaseResult
from ..folder.upgrade import has_same_surface


class Fate(Enum):
    """What becomes of one earlier result."""

    KEPT = auto()  # it stands as it is
    REFITTED = auto()  # its case is fitted from its file, which costs nothing if the fit is stored
    LOST = auto()  # its case has gone, or needs a file that has
    IN_CONFLICT = auto()  # a reference's ID or file now stands for something else


class Successors:
    """Finds which of today's cases an earlier result belongs to."""

    def __init__(self, cases: Sequence[Case], contents: Contents) -> None:
        self.by_id = {case.id: case for case in cases}
        self._contents = contents
        self._by_path = grouped(cases, lambda case: case.path)
        self._by_content = grouped(cases, lambda case: contents.digest(case.path))

    def of(self, result: CaseResult) -> Case | None:
        """The case that is the same object again: in the same file, or in a copy of it.

        Where a case has the result's ID, no other will do.
        """
        namesake = self.by_id.get(result.case.id)
        same_file = self._by_path[result.case.path] + self._by_content[result.content]
        for case in [namesake] if namesake else same_file:
            is_same_file = case.path == result.case.path or self.is_unchanged(result, case)
            if is_same_file and case.selection.means_the_same(result.case.selection):
                return case
        return None

    def is_readable(self, case: Case) -> bool:
        """Whether it could be fitted again."""
        return self._contents.digest(case.path) is not None

    def is_unchanged(self, result: CaseResult, case: Case) -> bool:
        """Whether the case's file holds what the result was fitted to."""
        if result.content or not self.is_readable(case):
            return result.content == self._contents.digest(case.path)
        return has_same_surface(result, case)

    def has_changed(self, result: CaseResult, case: Case) -> bool:
        """Whether the case's file can be read, and holds something else."""
        return self.is_readable(case) and not self.is_unchanged(result, case)


class Fates:
    """Decides the fates of one earlier study's results.

    Args:
        results: The earlier study's results.
        today: This run's cases, with their tables and decisions applied.
        is_reference: Whether results are kept by choice. If not, only those whose files have gone
            are, with their visits.
        is_comparable: Whether this run has that study's settings, weights and template.
    """

    def __init__(
        self,
        results: Sequence[CaseResult],
        today: Successors,
        is_reference: bool,
        is_comparable: bool,
    ) -> None:
        self._today = today
        self._is_reference = is_reference
        self._is_comparable = is_comparable
        self._visits_then = grouped(results, lambda result: result.case.fitted_with)
        self._visits_now = grouped(today.by_id.values(), lambda case: case.fitted_with)

    def of(self, result: CaseResult) -> Fate:
        """The fate of one result of the earlier study."""
        case = self._today.of(result)
        if not result.finished:
            has_no_other = self._is_reference and case and not self._today.is_readable(case)
            return Fate.KEPT if has_no_other else Fate.REFITTED
        if self._is_reference and (case is None or self._today.has_changed(result, case)):
            return Fate.IN_CONFLICT
        if case is None:
            return Fate.LOST
        is_readable = self._today.is_readable(case)
        # An excluded case counts in nothing, so it may outlast a change among its visits.
        is_alone = bool(case.exclude) and not is_readable
        then = [result] if is_alone else self._visits_then[result.case.fitted_with]
        now = [case] if is_alone else self._visits_now[case.fitted_with]
        must_be_kept = self._is_reference or not all(map(self._today.is_readable, now))
        if must_be_kept and self._is_comparable and self._would_fit_alike(then, now):
            return Fate.KEPT
        return Fate.REFITTED if is_readable else Fate.LOST

    def _would_fit_alike(self, then: Sequence[CaseResult], now: Sequence[Case]) -> bool:
        """Whether these are the same scans, with the same sides and labellings."""
        cases = list(map(self._today.of, then))
        return len(then) == len(now) and all(
            case is not None
            and case in now
            and _is_oriented_alike(result, case)
            and not (result.finished and self._today.has_changed(result, case))
            for result, case in zip(then, cases)
        )


def _is_oriented_alike(result: CaseResult, case: Case) -> bool:
    """To accept a fit that was never in doubt changes nothing."""
    findings = result.fit.quality.findings if result.fit else ()
    was_in_doubt = any(finding.excludes or finding.code == "case.settled" for finding in findings)
    labellings = {case.labelling, result.case.labelling}
    is_same = len(labellings) == 1 or (labellings == {"", "accept"} and not was_in_doubt)
    return is_same and case.side == result.case.side
