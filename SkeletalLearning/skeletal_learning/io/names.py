"""File names: which formats there are, and a name without its format's extension."""

from __future__ import annotations

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

MESH_SUFFIXES = (".vtk", ".vtp", ".vtu", ".stl", ".obj", ".ply", ".byu", ".surf.gii", ".gii")
PAIR_HEADER_SUFFIXES = (".hdr", ".hdr.gz")
PAIR_DATA_SUFFIXES = (".img", ".img.gz")
NRRD_SUFFIXES = (".seg.nrrd", ".nrrd", ".seg.nhdr", ".nhdr")
MGH_SUFFIXES = (".mgz", ".mgh")
ITK_SUFFIXES = (".mha", ".mhd", ".gipl", ".gipl.gz")
SURFACE_SEGMENTS_SUFFIX = ".seg.vtm"
IMAGE_SUFFIXES = (
    ".nii.gz",
    ".nii",
    *PAIR_HEADER_SUFFIXES,
    *PAIR_DATA_SUFFIXES,
    *NRRD_SUFFIXES,
    *MGH_SUFFIXES,
    *ITK_SUFFIXES,
    SURFACE_SEGMENTS_SUFFIX,  # it has no voxels, but like an image it has objects to choose among
)
SHAPE_SUFFIXES = MESH_SUFFIXES + IMAGE_SUFFIXES
SREP_SUFFIX = ".srep.json"
POINTS_SUFFIX = ".points.vtk"
THICKNESS_SUFFIX = ".thickness.vtk"
RBF_SUFFIX = ".rbf.npz"
RESERVED_NAMES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
OUTPUT_SUFFIXES = (
    ".boundary.vtk",
    ".sheet.vtk",
    ".spokes.vtk",
    POINTS_SUFFIX,
    THICKNESS_SUFFIX,
    ".spheres.vtk",
    ".rbf.vtk",
    ".distance.vtk",
)


def require_ending(path: str | os.PathLike[str], ending: str) -> None:
    """A result is saved only under a name that `load` will know it by."""
    if not os.fspath(path).lower().endswith(ending):
        raise InputError(f"the file's name must end in {ending}")


def suffix(path: Path) -> str:
    """The format's extension in lower case, such as `.nii.gz`; empty if we do not read it."""
    known = (*SHAPE_SUFFIXES, SREP_SUFFIX, RBF_SUFFIX)
    return next(filter(path.name.lower().endswith, known), "")


def stem(path: Path) -> str:
    """The file's name without its format's extension."""
    return path.name[: len(path.name) - len(suffix(path))]


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """A name for each file, distinct even where letter case is ignored.

    It is the stem. Files that share one are told apart by the folders in which they differ, and
    else by their formats.
    """
    names = [stem(path) for path in paths]
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name.casefold()].append(index)
    for group in (group for group in groups.values() if len(group) > 1):
        folders = [Path(os.path.abspath(paths[index])).parts[1:-1] for index in group]
        shared = set.intersection(*map(set, folders))
        neighbours = Counter(folders)
        for index, own in zip(group, folders):
            own_folders = [folder for folder in own if folder not in shared]
            ending = [suffix(paths[index])[1:]] if neighbours[own] > 1 else []
            names[index] = "_".join([*own_folders, names[index], *ending])
    return numbered(names)


def shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    """The folders or words with which all of these start."""
    columns = itertools.takewhile(lambda column: len(set(column)) == 1, zip(*sequences))
    return [column[0] for column in columns]


def safe_name(text: str) -> str:
    """A file name that stays in its folder, is legal anywhere, and needs no quoting in a table."""
    short = text.encode(errors="replace")[:200].decode(errors="ignore")
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*,]|^[. =+@-]|[. ]$', "_", short)
    return f"_{name}" if not name or RESERVED_NAMES.match(name) else name


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with _2, _3 and so on after any that repeat."""
    reserved = {name.casefold() for name in names}
    taken = set()
    result = []
    for name in names:
        free = name
        if name.casefold() in taken:
            candidates = (f"{name}_{number}" for number in itertools.count(2))
            free = next(other for other in candidates if other.casefold() not in reserved)
        taken.add(free.casefold())
        reserved.add(free.casefold())
        result.append(free)
    return result
