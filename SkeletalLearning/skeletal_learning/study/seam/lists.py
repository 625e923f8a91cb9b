"""The lists of boundaries that SlicerSALT's statistics modules take."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ...errors import counted
from ...roster.cases import Case
from .protocols import Rows

BOUNDARY = "aligned/{}.boundary.vtk"
BOUNDARY_LISTS = (
    "slicersalt/ShapePopulationViewer.csv",
    "slicersalt/ShapeVariationAnalyzer.csv",
    "slicersalt/groups.csv",
    "slicersalt/DWD.csv",
)
WITH_GROUPS = ["VTK Files", "Group"]


class CaseLists:
    """A study's cases, as rows that name one file of each. Rows are made as they are read.

    Paths are absolute, with forward slashes: the modules' reader takes a backslash as an escape.
    """

    def __init__(self, study: Path, cases: Sequence[Case]) -> None:
        self._folder = study.as_posix().rstrip("/")
        self._cases = cases
        self._groups = sorted({case.group for case in cases} - {""}) or [""]
        self._grouped = [case for case in cases if case.group in self._groups]
        self.has_two_groups = len(self._groups) == 2

    def _path(self, pattern: str, case: Case) -> str:
        return f"{self._folder}/{pattern.format(case.name)}"

    def with_groups(self, pattern: str) -> Rows:
        """The file of each case that has a group, and that group's code."""
        return (
            [self._path(pattern, case), self._groups.index(case.group)] for case in self._grouped
        )

    def of_boundaries(self) -> dict[str, Rows]:
        """Each of `BOUNDARY_LISTS` that these cases make, by its name."""
        paths = ([self._path(BOUNDARY, case)] for case in self._cases)
        lists: list[Rows] = [
            chain([WITH_GROUPS[:1]], paths),
            chain([WITH_GROUPS], self.with_groups(BOUNDARY)),
            chain([["code", "group"]], map(list, enumerate(self._groups))),
            *[self.with_groups(BOUNDARY)] * self.has_two_groups,
        ]
        return dict(zip(BOUNDARY_LISTS, lists))

    def remarks(self, need_two_groups: str) -> list[str]:
        """Why any list leaves cases out, or is not written."""
        ungrouped = counted(len(self._cases) - len(self._grouped), "case")
        remarks = [f"Not listed by group: {ungrouped} with none."] * (self._cases != self._grouped)
        lacking = f"{need_two_groups} a group column with exactly two groups."
        return remarks + [lacking] * (not self.has_two_groups)
