"""The lists that SlicerSALT's statistics modules take, each in the form that it wants."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from ...errors import counted
from ...srep.grid import Grid
from ..cases import Case
from ..model import Study
from .paths import ALIGNED, BOUNDARY, LEGACY

LIST_NAMES = (
    "ShapePopulationViewer.csv",
    "ShapeVariationAnalyzer.csv",
    "ShapeVariationAnalyzer-sreps.csv",
    "groups.csv",
    "DWD.csv",
    "SRepHypothesisTesting.csv",
)
Rows = Iterator[list[Any]]


def module_lists(study: Study) -> tuple[dict[str, Rows], list[str]]:
    """Each list by its file's name, and why any is not written or leaves cases out.

    Paths are absolute, with forward slashes: the modules' reader takes a backslash as an escape.
    Rows are made as they are read.
    """
    if study.mean is None:
        return {}, []
    cases = [result.case for result in study.results if result.included]
    groups = sorted({case.group for case in cases} - {""}) or [""]
    grouped = [case for case in cases if case.group in groups]
    folder = study.folder.as_posix().rstrip("/")

    def path(kind: str, case: Case) -> str:
        return f"{folder}/{kind.format(case.name)}"

    def with_groups(kind: str) -> Rows:
        return ([path(kind, case), groups.index(case.group)] for case in grouped)

    heading = ["VTK Files", "Group"]
    lists: dict[str, Rows] = {
        "ShapePopulationViewer.csv": chain(
            [["VTK Files"]], ([path(BOUNDARY, case)] for case in cases)
        ),
        "ShapeVariationAnalyzer.csv": chain([heading], with_groups(BOUNDARY)),
        "ShapeVariationAnalyzer-sreps.csv": chain([heading], with_groups(LEGACY[0])),
        "groups.csv": chain([["code", "group"]], map(list, enumerate(groups))),
    }
    remarks = []
    if len(grouped) < len(cases):
        remarks.append(
            f"Not listed by group: {counted(len(cases) - len(grouped), 'case')} with none."
        )
    if len(groups) != 2:
        remarks.append("SRepHypothesisTesting and DWD need a group column with exactly two groups.")
        return lists, remarks
    lists["DWD.csv"] = with_groups(BOUNDARY)
    if study.grid == Grid():
        lists["SRepHypothesisTesting.csv"] = with_groups(ALIGNED)
    else:
        remarks.append("SRepHypothesisTesting needs SlicerSALT's default grid.")
    return lists, remarks
