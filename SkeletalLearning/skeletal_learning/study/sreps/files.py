"""The files of a study's s-reps, and the lists that SlicerSALT's statistics modules take."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from ...io.mesh_files import write_polydata
from ...results import KINDS
from ...roster.cases import Case
from ...srep.grid import Grid
from ...srep.model import SRep
from ...srep.salt_legacy import legacy_paths, write_legacy
from ..seam.lists import BOUNDARY, BOUNDARY_LISTS, WITH_GROUPS, CaseLists
from ..seam.protocols import FileSet, Rows


def _write_with_boundary(srep: SRep, paths: list[Path]) -> None:
    own_file, boundary, *legacy = paths
    srep.save(own_file)
    write_polydata(boundary, srep.boundary_polydata())
    if legacy:
        write_legacy(srep, legacy)


SREP = "aligned/{}.srep.json"
LEGACY = tuple(path.as_posix() for path in legacy_paths(Path("slicersalt/legacy"), "{}"))
NATIVE = FileSet(("native/{}.srep.json",), lambda srep, paths: srep.save(paths[0]))
ALIGNED = FileSet((SREP, BOUNDARY, *LEGACY), _write_with_boundary)
MEAN = FileSet(tuple("{}" + suffix for suffix in KINDS["srep"].suffixes), SRep.write)
MODE = FileSet(("modes/{}.srep.json", "modes/{}.boundary.vtk"), _write_with_boundary)
LEGACY_LIST = "slicersalt/ShapeVariationAnalyzer-sreps.csv"
TESTING_LIST = "slicersalt/SRepHypothesisTesting.csv"
LIST_NAMES = (*BOUNDARY_LISTS, LEGACY_LIST, TESTING_LIST)


def module_lists(
    study: Path, cases: Sequence[Case], grid: Grid
) -> tuple[dict[str, Rows], list[str]]:
    """Each list by its file's name, and why any is not written or leaves cases out."""
    listing = CaseLists(study, cases)
    lists = listing.of_boundaries()
    lists[LEGACY_LIST] = chain([WITH_GROUPS], listing.with_groups(LEGACY[0]))
    remarks = listing.remarks("SRepHypothesisTesting and DWD need")
    if listing.has_two_groups and grid == Grid():
        lists[TESTING_LIST] = listing.with_groups(SREP)
    elif listing.has_two_groups:
        remarks.append("SRepHypothesisTesting needs SlicerSALT's default grid.")
    return lists, remarks
