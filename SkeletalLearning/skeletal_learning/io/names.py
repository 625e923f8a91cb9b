"""File names: which formats there are, and a name without its format's extension."""

from __future__ import annotations

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

MESH_SUFFIXES = (".vtk", ".vtp", ".stl", ".obj", ".ply")
IMAGE_SUFFIXES = (".nii.gz", ".nii", ".seg.nrrd", ".nrrd", ".mgz")
SHAPE_SUFFIXES = MESH_SUFFIXES + IMAGE_SUFFIXES
SREP_SUFFIX = ".srep.json"
POINTS_SUFFIX = ".points.vtk"
RBF_SUFFIX = ".rbf.npz"
RESERVED_NAMES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
OUTPUT_SUFFIXES = (
    ".boundary.vtk",
    ".sheet.vtk",
    ".spokes.vtk",
    POINTS_SUFFIX,
    ".spheres.vtk",
    ".rbf.vtk",
    ".distance.vtk",
)


def shape_files(folder: Path) -> list[Path]:
    """The meshes and images in a folder, without hidden files and our own results."""
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file() and suffix(path) in SHAPE_SUFFIXES
    ]
    paths = [
        path
        for path in paths
        if not path.name.startswith(".") and not path.name.lower().endswith(OUTPUT_SUFFIXES)
    ]
    if not paths:
        raise InputError(f"{folder} holds no mesh or image ({', '.join(SHAPE_SUFFIXES)})")
    return paths


def require_ending(path: str | os.PathLike[str], ending: str) -> None:
    """A result is saved only under a name that `load` will know it by."""
    if not os.fspath(path).lower().endswith(ending):
        raise InputError(f"the file's name must end in {ending}")


def suffix(path: Path) -> str:
    """The format's extension in lower case, such as `.nii.gz`, or '' for a format that is not ours to read."""
    return next(
        (
            each
            for each in (*SHAPE_SUFFIXES, SREP_SUFFIX, RBF_SUFFIX)
            if path.name.lower().endswith(each)
        ),
        "",
    )


def stem(path: Path) -> str:
    """The file's name without its format's extension."""
    return path.name[: len(path.name) - len(suffix(path))]


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """A name for each file, distinct even where letter case is ignored.

    It is the stem. Files that share one are told apart by the folders in which they differ, and else by their formats.
    """
    names = [stem(path) for path in paths]
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name.casefold()].append(index)
    for group in (group for group in groups.values() if len(group) > 1):
        folders = [Path(os.path.abspath(paths[index])).parts[1:-1] for index in group]
        shared = set.intersection(*map(set, folders))
        for index, own in zip(group, folders):
            own_folders = [folder for folder in own if folder not in shared]
            ending = [suffix(paths[index])[1:]] if folders.count(own) > 1 else []
            names[index] = "_".join([*own_folders, names[index], *ending])
    return numbered(names)


def safe_name(text: str) -> str:
    """A file name that stays inside its folder, is legal on any system, and needs no quoting in a CSV file."""
    name = re.sub(
        r'[\x00-\x1f<>:"/\\|?*,]|^[. =+@-]|[. ]$',
        "_",
        text.encode(errors="replace")[:200].decode(errors="ignore"),
    )
    return f"_{name}" if not name or RESERVED_NAMES.match(name) else name


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with _2, _3 and so on after any that repeat."""
    reserved, taken, result = {name.casefold() for name in names}, set(), []
    for name in names:
        candidates = (f"{name}_{number}" for number in itertools.count(2))
        free = (
            name
            if name.casefold() not in taken
            else next(each for each in candidates if each.casefold() not in reserved)
        )
        taken.add(free.casefold())
        reserved.add(free.casefold())
        result.append(free)
    return result
