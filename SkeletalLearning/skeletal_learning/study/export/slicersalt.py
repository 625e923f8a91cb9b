"""The lists that SlicerSALT's statistics modules take, each in the form that it wants."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...errors import counted
from ...srep.grid import Grid
from ..model import Study
from .paths import CaseFiles

LIST_NAMES = (
    "ShapePopulationViewer.csv",
    "ShapeVariationAnalyzer.csv",
    "ShapeVariationAnalyzer-sreps.csv",
    "groups.csv",
    "DWD.csv",
    "SRepHypothesisTesting.csv",
)
Rows = list[list[Any]]


def module_lists(study: Study) -> tuple[dict[str, Rows], list[str]]:
    """Each list by its file's name, and why any is not written or leaves cases out.

    Paths are absolute, with forward slashes: the modules' reader takes a backslash as an escape.
    """
    if study.mean is None:
        return {}, []
    cases = [result.case for result in study.results if result.included]
    groups = sorted({case.group for case in cases} - {""}) or [""]
    grouped = [case for case in cases if case.group in groups]
    files = {case.id: CaseFiles(study.folder, case.name) for case in cases}

    def with_groups(file: Callable[[CaseFiles], Path]) -> Rows:
        return [[file(files[case.id]).as_posix(), groups.index(case.group)] for case in grouped]

    boundaries = with_groups(lambda paths: paths.boundary)
    heading = ["VTK Files", "Group"]
    lists: dict[str, Rows] = {
        "ShapePopulationViewer.csv": [
            ["VTK Files"],
            *([paths.boundary.as_posix()] for paths in files.values()),
        ],
        "ShapeVariationAnalyzer.csv": [heading, *boundaries],
        "ShapeVariationAnalyzer-sreps.csv": [heading, *with_groups(lambda paths: paths.legacy[0])],
        "groups.csv": [["code", "group"], *([code, group] for code, group in enumerate(groups))],
    }
    remarks = []
    if len(grouped) < len(cases):
        remarks.append(
            f"Not listed by group: {counted(len(cases) - len(grouped), 'case')} with none."
        )
    if len(groups) != 2:
        remarks.append("SRepHypothesisTesting and DWD need a group column with exactly two groups.")
        return lists, remarks
    lists["DWD.csv"] = boundaries
    if study.grid == Grid():
        lists["SRepHypothesisTesting.csv"] = with_groups(lambda paths: paths.aligned)
    else:
        remarks.append("SRepHypothesisTesting needs SlicerSALT's default grid.")
    return lists, remarks
