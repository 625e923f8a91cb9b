"""Making the rows of a table from scans and the names of structures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, listed
from ..findings import Finding
from ..io.names import MESH_SUFFIXES, safe_name, suffix
from ..surface.naming import Name, Names, checked_freesurfer_names, matching, names_in
from ..surface.selection import Selection
from .cases import Case, Structure
from .layouts import masks_in

ALL = "all"


def structure_cases(
    scans: Sequence[Case], wanted: Sequence[str], selection: Selection
) -> tuple[list[Case], list[Finding]]:
    """A case for each side of each structure in each scan, whose path is an image or a folder."""
    if any(scan.selection.picks_voxels or scan.structure or scan.side for scan in scans):
        raise InputError("the structures choose the objects and their sides; give neither besides")
    cases = []
    findings = []
    unnamed: Names | None = None
    absent: dict[str, list[str]] = {}
    for scan in scans:
        masks = masks_in(scan.path) if scan.path.is_dir() else {}
        if suffix(scan.path) in MESH_SUFFIXES:
            raise InputError(f"{scan.path.name} is a mesh, and so has no structures to choose from")
        names = {name: name for name in masks} or names_in(scan.path, selection.lookup_table)
        if names is None and unnamed is None:
            unnamed = checked_freesurfer_names(scan.path, ["thalamus"] if ALL in wanted else wanted)
            message = "no look-up table was found, so the labels are taken to be FreeSurfer's"
            findings.append(Finding("run.labels", "note", message))
        labels: Names = dict(names or unnamed or {})
        for structure in _expanded(wanted, labels):
            sides = matching(structure, labels)
            if not sides:
                absent.setdefault(structure, []).append(scan.id)
            for side, name in sides.items():
                chosen = Selection.picking([] if masks else [labels[name]], selection.part)
                case = replace(scan, path=masks.get(name, scan.path), selection=chosen, side=side)
                case_id = f"{scan.id}_{side}" if side else scan.id
                cases.append(replace(case, id=case_id, structure=Name.of(structure).structure))
    for structure, ids in absent.items():
        if len(ids) == len(scans):
            there = listed(_expanded([ALL], labels), 40)
            raise InputError(
                f"no structure is named {structure!r}; there are {there}", "structures"
            )
        findings.append(Finding("run.labels", "check", f"there is no {structure} in {listed(ids)}"))
    return cases, findings


def _expanded(wanted: Sequence[str], names: Names) -> list[str]:
    if ALL in wanted:
        return sorted({Name.of(name).structure for name in names})
    return list(dict.fromkeys(wanted))


def folder_of(root: Path, structure: Structure) -> Path:
    """Where a structure's study goes. A run that has no structures uses the root itself."""
    return root / safe_name(structure) if structure else root
