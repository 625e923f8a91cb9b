"""The scans in a folder, as FreeSurfer, BIDS and TotalSegmentator lay them out."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, listed
from ..findings import Finding
from ..io.detached import without_data_files
from ..io.folders import shape_files
from ..io.names import SHAPE_SUFFIXES, stem, suffix


@dataclass(frozen=True)
class ScanFiles:
    """One scan's label map, or its folder of masks with one for each structure."""

    path: Path
    subject: str = ""
    session: str = ""

    @classmethod
    def of_file(cls, path: Path) -> ScanFiles:
        """With the subject and the session that a BIDS name gives."""
        entities = dict(re.findall(r"(?:^|_)(sub|ses)-([^_.]+)", path.name))
        subject = f"sub-{entities['sub']}" if "sub" in entities else ""
        return cls(path, subject, entities.get("ses", ""))

    @property
    def id(self) -> str:
        """A name for the scan; empty if its file's name is all that there is."""
        return f"{self.subject}_{self.session}" if self.session else self.subject

    @property
    def covariates(self) -> dict[str, str]:
        cells = {"subject": self.subject, "session": self.session}
        return {name: value for name, value in cells.items() if value}


def scans_in(
    folder: Path, is_expected: Callable[[Path], bool], masks: bool
) -> tuple[list[ScanFiles], list[Finding]]:
    """A folder's scans, and findings for what it passed over. With `masks`, subfolders count."""
    subfolders = [
        path
        for path in sorted(folder.iterdir())
        if path.is_dir() and not path.name.startswith((".", "fsaverage")) and not is_expected(path)
    ]
    scans = _freesurfer(subfolders) or _bids(folder)
    if not scans and masks and not _shapes(folder):
        scans = _mask_folders(subfolders)
    if not scans:
        paths, findings = shape_files(folder, is_expected)
        return [ScanFiles(path) for path in paths], findings
    used = {scan.path.relative_to(folder).parts[0] for scan in scans}
    unused = [path.name for path in subfolders if path.name not in used]
    message = f"{folder}: took no scan from {listed(unused, 50)}"
    return scans, [Finding("run.passed_over", "check", message)] if unused else []


def _shapes(folder: Path) -> list[Path]:
    paths = without_data_files(sorted(folder.iterdir()))
    return [path for path in paths if suffix(path) in SHAPE_SUFFIXES and path.name[0] != "."]


def masks_in(folder: Path) -> dict[str, Path]:
    """A subject's masks by their names."""
    return {stem(path): path for path in _shapes(folder)}


def _freesurfer(subfolders: list[Path]) -> list[ScanFiles]:
    """Where there are longitudinal runs, named VISIT.long.BASE, they stand for the others."""
    segmented = [folder for folder in subfolders if (folder / "mri" / "aseg.mgz").exists()]
    runs = [folder.name.split(".long.") for folder in segmented if ".long." in folder.name]
    superseded = {name for run in runs for name in run}
    scans = []
    for folder in segmented:
        if folder.name not in superseded:
            visit, _, base = folder.name.partition(".long.")
            scans.append(ScanFiles(folder / "mri" / "aseg.mgz", base or visit, base and visit))
    return scans


def _bids(folder: Path) -> list[ScanFiles]:
    """Each session's one segmentation in the subject's own space. An aseg comes first."""
    candidates = defaultdict(list)
    for pattern in ("sub-*/anat/*_dseg.*", "sub-*/ses-*/anat/*_dseg.*"):
        for path in without_data_files(sorted(folder.glob(pattern))):
            if suffix(path) in SHAPE_SUFFIXES and not path.name.startswith("."):
                candidates[path.parent].append(path)
    scans = []
    for paths in candidates.values():
        paths = [path for path in paths if "_space-" not in path.name] or paths
        paths = [path for path in paths if "desc-aseg" in path.name] or paths
        if len(paths) > 1:
            names = listed([path.name for path in paths])
            raise InputError(
                f"{paths[0].parent} has several segmentations, {names}; name the files"
            )
        scans.append(ScanFiles.of_file(paths[0]))
    return scans


def _mask_folders(subfolders: list[Path]) -> list[ScanFiles]:
    scans = []
    for folder in subfolders:
        home = folder / "segmentations" if (folder / "segmentations").is_dir() else folder
        if _shapes(home):
            scans.append(ScanFiles(home, folder.name))
    return scans
