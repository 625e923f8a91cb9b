"""File names: which formats there are, and a name without its format's extension."""

from __future__ import annotations

from pathlib import Path

MESH_SUFFIXES = (".vtk", ".vtp", ".stl", ".obj", ".ply")
IMAGE_SUFFIXES = (".nii.gz", ".nii", ".seg.nrrd", ".nrrd", ".mgz")
SHAPE_SUFFIXES = MESH_SUFFIXES + IMAGE_SUFFIXES
SREP_SUFFIX = ".srep.json"


def suffix(path: Path) -> str:
    """The format's extension in lower case, such as `.nii.gz`, or '' for a format that is not ours to read."""
    return next((each for each in (*SHAPE_SUFFIXES, SREP_SUFFIX) if path.name.lower().endswith(each)), "")


def stem(path: Path) -> str:
    """The file's name without its format's extension."""
    return path.name[: len(path.name) - len(suffix(path))]
