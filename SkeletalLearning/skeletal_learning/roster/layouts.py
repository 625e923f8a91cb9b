"""The scans in a folder, as the common segmentation programs lay them out."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listed
from ..findings import Finding
from ..io.detached import without_data_files
from ..io.folders import shape_files
from ..io.names import SHAPE_SUFFIXES, stem, suffix
from ..io.tables import Row
from .bids import entities, is_native, without_space
from .patterns import Pattern

DEEPEST = 7  # folders below the one that was named
USUAL_DEPTH = 3
IsExpected = Callable[[Path], bool]


@dataclass(frozen=True)
class ScanFiles:
    """One scan's file, or its folder of masks with one for each structure.

    Attributes:
        path: That file or folder.
        id: Empty if the file's name is all that there is.
        cells: What the path says of it.
        source: The program that made it, if its path tells.
    """

    path: Path
    id: str = ""
    cells: Row = field(default_factory=dict)
    source: str = ""


class Layout(NamedTuple):
    """Where one program puts its files, best first, and how those of a folder become scans."""

    scans: Callable[[Path, list[ScanFiles]], list[ScanFiles]]
    patterns: dict[str, str]  # each one's source


def _subject_folders(root: Path, files: list[ScanFiles]) -> list[ScanFiles]:
    """A longitudinal run, VISIT.long.BASE, stands for its visit, and a base is no scan."""
    best = {scan.path.parents[1]: scan for scan in reversed(files)}
    bases: dict[Path, str] = {}  # of each visit's folder
    for folder in best:
        for listing in folder.glob("base-tps*"):
            visits = listing.read_text("utf-8", "replace").split()
            bases |= {folder.parent / visit: folder.name for visit in visits}
    runs = [(folder.parent, scan.cells) for folder, scan in best.items() if "base" in scan.cells]
    superseded = {home / name for home, cells in runs for name in cells.values()}
    superseded |= {visit.parent / base for visit, base in bases.items()}
    scans = []
    for folder, scan in sorted(best.items()):
        base = scan.cells.get("base") or bases.get(folder)
        visit = scan.cells.get("visit", folder.name)
        name = "_".join(dict.fromkeys(folder.relative_to(root).parts)) or folder.name
        if base:
            subject = "sub-" + entities([base])["sub"] if "sub" in entities([base]) else base
            cells = {"subject": subject, "session": entities([visit]).get("ses", visit)}
            scan = replace(scan, id=f"{base}_{visit}" if scan.cells else name, cells=cells)
        if folder not in superseded:
            scans.append(scan if base else replace(scan, id=name))
    return scans


def _bids(root: Path, files: list[ScanFiles]) -> list[ScanFiles]:
    """Each scan's one segmentation, in each space that it has. An aseg comes first."""
    versions = defaultdict(list)
    for scan in files:
        own = entities(scan.path.parts[len(root.parts) - 1 :])
        tags = [f"{key}-{own[key]}" for key in ("acq", "run", "hemi") if key in own]
        name = "_".join(filter(None, [f"sub-{own.get('sub')}", own.get("ses"), *tags]))
        versions[name].append(replace(scan, id=name))
    chosen = []
    for scans in versions.values():
        scans = [scan for scan in scans if is_native(scan.path)] or scans
        scans = [scan for scan in scans if "desc-aseg" in scan.path.name] or scans
        paths = [scan.path for scan in scans]
        kinds = {(path.parent, without_space(Path(path.name))) for path in paths}
        if len(kinds) > 1:
            raise InputError(
                f"{scans[0].id} has several segmentations, "
                f"{listed([path.relative_to(root) for path in paths])}; give a pattern for one kind"
            )
        chosen += scans
    return chosen


def _files(root: Path, files: list[ScanFiles]) -> list[ScanFiles]:
    return files


LAYOUTS = (
    Layout(
        _subject_folders,
        {
            "{visit}.long.{base}/mri/aseg.mgz": "FreeSurfer's longitudinal stream",
            "*/mri/aseg.mgz": "FreeSurfer",
            "*/mri/aparc.DKTatlas+aseg.deep.mgz": "FastSurfer",
            "*/mri/aseg.auto_noCCseg.mgz": "an unfinished FreeSurfer or FastSurfer run",
        },
    ),
    Layout(_bids, {"sub-*/**/anat/sub-*_dseg.*": "BIDS"}),  # HippUnfold's too
    Layout(_files, {"*synthseg.*": "SynthSeg"}),
    Layout(_files, {"*_firstseg.*": "FIRST"}),
)
MASK_FOLDERS = (Pattern("{scan}/segmentations/*"), Pattern("{scan}/*"))  # TotalSegmentator's


def scans_in(
    folder: Path, is_expected: IsExpected, masks: bool
) -> tuple[list[ScanFiles], list[Finding]]:
    """A folder's scans, and findings for what it passed over. With `masks`, subfolders count.

    Scans are sought deeper only if none lie where their program puts them, since a folder may also
    hold discarded runs, or another program's.
    """
    paths = _shapes_by_name(folder, is_expected, USUAL_DEPTH)
    loose_files = [path for name, path in paths.items() if "/" not in name]
    scans = _of_the_first_layout(folder, paths, "*/")
    if not scans and not loose_files:
        scans = _of_the_first_layout(folder, _shapes_by_name(folder, is_expected, DEEPEST), "**/")
    if not scans and masks and not loose_files:
        scans = _mask_folders(paths)
    if not scans:
        loose, findings = shape_files(folder, is_expected)
        return [ScanFiles(path) for path in loose], findings
    used = {scan.path.relative_to(folder).parts[0] for scan in scans}
    entries = [*_subfolders(folder, is_expected), *loose_files]
    unused = [path.name for path in entries if path.name not in used]
    message = f"{folder}: took no scan from {listed(unused, 50)}"
    return scans, [Finding("run.passed_over", "check", message)] if unused else []


def _of_the_first_layout(folder: Path, paths: dict[str, Path], above: str) -> list[ScanFiles]:
    """The paths are matched with the folder's own name before them, after the pattern `above`."""
    for layout in LAYOUTS:
        files: dict[Path, ScanFiles] = {}
        for text, source in layout.patterns.items():
            pattern = Pattern(above + text)
            for name, path in paths.items():
                cells = pattern.fields(f"{folder.name or '.'}/{name}")
                if cells is not None:
                    files.setdefault(path, ScanFiles(path, "", cells, source))
        if files:
            return layout.scans(folder, list(files.values()))
    return []


def _mask_folders(paths: dict[str, Path]) -> list[ScanFiles]:
    scans: dict[str, ScanFiles] = {}
    for pattern in MASK_FOLDERS:
        for name, path in paths.items():
            cells = pattern.fields(name)
            if cells:
                scans.setdefault(
                    cells["scan"], ScanFiles(path.parent, cells["scan"], {}, "TotalSegmentator")
                )
    return list(scans.values())


def _subfolders(folder: Path, is_expected: IsExpected) -> list[Path]:
    with os.scandir(folder) as entries:
        paths = [Path(entry.path) for entry in entries if entry.is_dir()]
    return [
        path
        for path in sorted(paths)
        if not path.name.startswith((".", "fsaverage")) and not is_expected(path)
    ]


def _shapes_by_name(folder: Path, is_expected: IsExpected, depth: int) -> dict[str, Path]:
    start = len(folder.parts)
    return {
        "/".join(path.parts[start:]): path for path in _shapes_under(folder, is_expected, depth)
    }


def _shapes_under(folder: Path, is_expected: IsExpected, depth: int) -> Iterator[Path]:
    yield from _shapes(folder)
    subfolders = _subfolders(folder, is_expected) if depth else []
    if depth and (folder / "mri" / "aseg.mgz").exists():  # the rest of a subject's folder is large
        subfolders = [folder / "mri"]
    for path in subfolders:
        leads_back = path.is_symlink() and folder.resolve().is_relative_to(path.resolve())
        if os.access(path, os.R_OK | os.X_OK) and not leads_back:
            yield from _shapes_under(path, is_expected, depth - 1)


def _shapes(folder: Path) -> list[Path]:
    paths = without_data_files(sorted(folder.iterdir()))
    return [path for path in paths if suffix(path) in SHAPE_SUFFIXES and path.name[0] != "."]


def masks_in(folder: Path) -> dict[str, Path]:
    """A subject's masks by their names."""
    return {stem(path): path for path in _shapes(folder)}
