"""The files of a study's s-reps, and the lists that SlicerSALT's statistics modules take."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ...errors import counted
from ...io.mesh_files import write_polydata
from ...results import KINDS
from ...roster.cases import Case
from ...srep.grid import Grid
from ...srep.model import SRep
from ...srep.salt_legacy import legacy_paths, write_legacy
from ..seam.protocols import FileSet, Rows


def _write_with_boundary(srep: SRep, paths: list[Path]) -> None:
    own_file, boundary, *legacy = paths
    srep.save(own_file)
    write_polydata(boundary, srep.boundary_polydata())
    if legacy:
        write_legacy(srep, legacy)


SREP = "aligned/{}.srep.json"
BOUNDARY = "aligned/{}.boundary.vtk"
LEGACY = tuple(path.as_posix() for path in legacy_paths(Path("slicersalt/legacy"), "{}"))
NATIVE = FileSet(("native/{}.srep.json",), lambda srep, paths: srep.save(paths[0]))
ALIGNED = FileSet((SREP, BOUNDARY, *LEGACY), _write_with_boundary)
MEAN = FileSet(tuple("{}" + suffix for suffix in KINDS["srep"].suffixes), SRep.write)
MODE = FileSet(("modes/{}.srep.json", "modes/{}.boundary.vtk"), _write_with_boundary)
LIST_NAMES = (
    "slicersalt/ShapePopulationViewer.csv",
    "slicersalt/ShapeVariationAnalyzer.csv",
    "slicersalt/ShapeVariationAnalyzer-sreps.csv",
    "slicersalt/groups.csv",
    "slicersalt/DWD.csv",
    "slicersalt/SRepHypothesisTesting.csv",
)


def module_lists(
    study: Path, cases: Sequence[Case], grid: Grid
) -> tuple[dict[str, Rows], list[str]]:
    """Each list by its file's name, and why any is not written or leaves cases out.

    Paths are absolute, with forward slashes: the modules' reader takes a backslash as an escape.
    Rows are made as they are read.
    """
    groups = sorted({case.group for case in cases} - {""}) or [""]
    grouped = [case for case in cases if case.group in groups]
    folder = study.as_posix().rstrip("/")

    def path(kind: str, case: Case) -> str:
        return f"{folder}/{kind.format(case.name)}"

    def with_groups(kind: str) -> Rows:
        return ([path(kind, case), groups.index(case.group)] for case in grouped)

    heading = ["VTK Files", "Group"]
    lists: dict[str, Rows] = {
        "slicersalt/ShapePopulationViewer.csv": chain(
            [["VTK Files"]], ([path(BOUNDARY, case)] for case in cases)
        ),
        "slicersalt/ShapeVariationAnalyzer.csv": chain([heading], with_groups(BOUNDARY)),
        "slicersalt/ShapeVariationAnalyzer-sreps.csv": chain([heading], with_groups(LEGACY[0])),
        "slicersalt/groups.csv": chain([["code", "group"]], map(list, enumerate(groups))),
    }
    remarks = []
    if len(grouped) < len(cases):
        remarks.append(
            f"Not listed by group: {counted(len(cases) - len(grouped), 'case')} with none."
        )
    if len(groups) != 2:
        remarks.append("SRepHypothesisTesting and DWD need a group column with exactly two groups.")
        return lists, remarks
    lists["slicersalt/DWD.csv"] = with_groups(BOUNDARY)
    if grid == Grid():
        lists["slicersalt/SRepHypothesisTesting.csv"] = with_groups(SREP)
    else:
        remarks.append("SRepHypothesisTesting needs SlicerSALT's default grid.")
    return lists, remarks
