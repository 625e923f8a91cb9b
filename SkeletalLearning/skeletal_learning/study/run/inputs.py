"""What a run's files hold, and which of its cases an earlier result belongs to."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import USER_ERRORS, InputError, as_input_error
from ...io.detached import content_digest
from ...io.folders import require_shape_file
from ...roster.cases import Case
from ..finished.model import CaseResult


class Contents:
    """The digest of each file that can be read, and the error of each that cannot."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.digests: dict[Path, str] = {}
        self.errors: dict[Path, InputError] = {}
        for path in set(paths):
            try:
                require_shape_file(path)
                self.digests[path] = content_digest(path)
            except USER_ERRORS as error:
                self.errors[path] = as_input_error(error)


class Inputs:
    """One structure's cases, and what their files hold."""

    def __init__(self, cases: Sequence[Case], contents: Contents) -> None:
        self.contents = contents.digests
        self.errors = contents.errors
        self.by_id = {case.id: case for case in cases}
        self._by_file: dict[Path | str | None, list[Case]] = defaultdict(list)
        self.visits: dict[str, set[str]] = defaultdict(set)  # each subject's IDs
        for case in cases:
            self.visits[case.subject].add(case.id)
            self._by_file[case.path].append(case)
            self._by_file[self.contents.get(case.path)].append(case)

    def successor(self, result: CaseResult) -> Case | None:
        """The case that is this result's object again: in the same file, or in a copy of it.

        Where a case has the result's ID, no other will do.
        """
        namesake = self.by_id.get(result.case.id)
        same_file = self._by_file[result.case.path] + self._by_file[result.content]
        for case in [namesake] if namesake else same_file:
            same_object = case.selection.means_the_same(result.case.selection)
            if same_object and (case.path == result.case.path or self.is_unchanged(result, case)):
                return case
        return None

    def is_unchanged(self, result: CaseResult, case: Case) -> bool:
        """Whether the case's file holds what the result was fitted to."""
        if result.content or case.path in self.errors:
            return result.content == self.contents.get(case.path)
        return _has_the_same_volume(result, case)


def _has_the_same_volume(result: CaseResult, case: Case) -> bool:
    """Release 0.1.0 kept no digest of a case's file, but did keep its surface's exact volume."""
    from ...surface.loading import load_surface

    try:
        volume = load_surface(case.path, case.selection).mesh.volume
    except USER_ERRORS:
        return False
    return bool(
        result.fit and math.isclose(volume, result.figures["surface_volume_mm3"], rel_tol=1e-7)
    )
