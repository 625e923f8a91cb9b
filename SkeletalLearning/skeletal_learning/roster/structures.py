"""Making the rows of a table from scans and the names of structures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

from ..errors import InputError, listed
from ..findings import Finding
from ..grouping import sampling_step
from ..io.names import MESH_SUFFIXES, safe_name, suffix
from ..sides import Side
from ..surface.naming import (
    Name,
    Names,
    Object,
    checked_freesurfer_names,
    labels_in,
    matching,
    names_in,
    require_fitting_names,
)
from ..surface.selection import Selection
from .cases import Case, Structure
from .layouts import masks_in

ALL = "all"
SAMPLED_SCANS = 4


def structure_cases(
    scans: Sequence[Case], wanted: Sequence[str], selection: Selection
) -> tuple[list[Case], list[Finding]]:
    """A case for each side of each structure in each scan, whose path is an image or a folder."""
    if any(scan.selection.picks_voxels or scan.structure for scan in scans):
        raise InputError("the structures choose the objects; give no label or structure besides")
    objects = _Objects([scan.path for scan in scans], wanted, selection.lookup_table)
    cases = []
    findings = objects.findings
    for structure in objects.structures() if ALL in wanted else dict.fromkeys(wanted):
        absent = defaultdict(list)
        named = [objects.named(structure, scan.path) for scan in scans]
        found = {scan.id: objects.held(sides, scan.path) for scan, sides in zip(scans, named)}
        every_side = {side for sides in named for side in sides}
        if not any(found.values()):
            there = listed(objects.structures(), 40)
            message = f"no structure in the images is named {structure!r}; there are {there}"
            raise InputError(message, "structures")
        for scan in scans:
            for side in sorted(every_side):
                if side and scan.side not in ("", side):
                    continue
                if side in found[scan.id]:
                    cases.append(_case(scan, structure, side, found[scan.id][side], selection.part))
                else:
                    absent[f"{side} {structure}".strip()].append(scan.id)
        findings += [
            Finding("run.labels", "check", f"there is no {name} in {listed(ids)}")
            for name, ids in absent.items()
        ]
    cases, splits = _split_by_side(cases)
    return cases, findings + splits


class _Objects:
    """The named objects of some scans. It reads a sample of the images, and the rest if it must."""

    def __init__(self, paths: list[Path], wanted: Sequence[str], lookup_table: str | None) -> None:
        self.findings: list[Finding] = []
        self._sample = _sample_of(paths)
        self._held = cache(labels_in)
        self._names: dict[Path, Names] = {}
        self._matches: dict[tuple[str, int], dict[Side, Object]] = {}
        distinct: dict[object, Names] = {}
        unnamed = None
        for path in paths:
            if suffix(path) in MESH_SUFFIXES:
                raise InputError(f"{path.name} is a mesh, and so has no structures to choose from")
            masks: Names = {name: name for name in masks_in(path)} if path.is_dir() else {}
            names = masks or names_in(path, lookup_table)
            if names is None and unnamed is None:
                unnamed = checked_freesurfer_names(path, ["thalamus"] if ALL in wanted else wanted)
                message = "no look-up table was found, so the labels are taken to be FreeSurfer's"
                self.findings.append(Finding("run.labels", "note", message))
            names = names or unnamed or {}
            self._names[path] = distinct.setdefault(tuple(names.items()), names)
        self._tables = list(distinct.values())
        for path in self._sample:
            require_fitting_names(path, self._names[path], partial(self._held, path))

    def structures(self) -> list[str]:
        """The names, without their sides, of all segments and of the labels in the sample."""
        names = {
            name
            for names in self._tables
            for label, name in names.items()
            if isinstance(label, str) or not self._in_any or label in self._in_any
        }
        return sorted({Name.of(name).structure for name in names})

    def named(self, structure: str, path: Path) -> dict[Side, Object]:
        """Each side of a structure that a scan's names have."""
        key = structure, id(self._names[path])
        if key not in self._matches:
            self._matches[key] = matching(structure, self._names[path], lambda: self._in_any)
        return self._matches[key]

    def held(self, sides: dict[Side, Object], path: Path) -> dict[Side, Object]:
        """Those of some sides that a scan holds."""
        return {side: label for side, label in sides.items() if self._holds(path, label)}

    @cached_property
    def _in_sample(self) -> list[set[Object]]:
        return list(filter(None, map(self._held, self._sample)))

    @cached_property
    def _in_any(self) -> set[Object]:
        return set().union(*self._in_sample)

    def _holds(self, path: Path, label: Object) -> bool:
        """A label that the whole sample holds is taken to be in every image. Its fit will tell."""
        if isinstance(label, str) or all(label in labels for labels in self._in_sample):
            return True
        return label in (self._held(path) or [label])


def _sample_of(paths: list[Path]) -> list[Path]:
    return paths[:: sampling_step(len(paths), SAMPLED_SCANS)]


def _case(scan: Case, structure: str, side: Side, label: Object, part: int | str | None) -> Case:
    is_a_mask = scan.path.is_dir()
    case = replace(
        scan,
        path=masks_in(scan.path)[str(label)] if is_a_mask else scan.path,
        selection=Selection.picking([] if is_a_mask else [label], part),
        structure=Name.of(structure).structure,
    )
    return _on_side(case, side) if side and not scan.side else case


def _on_side(case: Case, side: Side) -> Case:
    return replace(case, id=f"{case.id}_{side}", side=side)


def _split_by_side(cases: list[Case]) -> tuple[list[Case], list[Finding]]:
    """Two cases for each of a structure that is a left and a right piece in half of its sample."""
    from ..surface.pairs import paired_objects

    unsided = defaultdict(list)
    for case in cases:
        if not case.side and not case.selection.part:
            unsided[case.structure].append(case)
    sampled = defaultdict(list)
    for members in unsided.values():
        paths = _sample_of([case.path for case in members])
        for case in (case for case in members if case.path in paths):
            sampled[case.path].append(case)
    votes: Counter[Structure] = Counter()
    for path, members in sampled.items():
        objects = [(*case.selection.labels, *case.selection.segments, 0)[0] for case in members]
        paired = paired_objects(path, objects)
        for case, chosen in zip(members, objects):
            votes[case.structure] += 1 if chosen in paired else -1
    pairs = [structure for structure, lead in votes.items() if lead >= 0]

    sides: tuple[Side, ...] = ("left", "right")
    kept = [case for case in cases if case.side or case.structure not in pairs]
    split = [
        _on_side(replace(case, selection=replace(case.selection, part=side)), side)
        for structure in pairs
        for case in unsided[structure]
        for side in sides
    ]
    message = "is a left and a right piece under one name, so each piece is a case"
    return kept + split, [Finding("run.labels", "note", f"{name} {message}") for name in pairs]


def folder_of(root: Path, structure: Structure) -> Path:
    """Where a structure's study goes. A run that has no structures uses the root itself."""
    return root / safe_name(structure) if structure else root
