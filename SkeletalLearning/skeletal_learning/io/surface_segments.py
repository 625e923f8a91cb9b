"""Slicer's .seg.vtm: a segmentation whose segments are surfaces, each in a file of its own."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.spaces import Space
from .detached import data_files
from .mesh_files import field_text, read_polydata
from .names import suffix


@dataclass(frozen=True, eq=False)
class SurfaceSegment:
    """A named surface."""

    name: str
    polydata: vtkPolyData
    space: Space


def read_surface_segments(path: Path) -> list[SurfaceSegment]:
    """Every segment. Unlike its models, Slicer stores these in RAS."""
    files = data_files(path)
    if not files or any(suffix(file) != ".vtp" for file in files):
        raise InputError("the file is damaged, or is not a segmentation of surfaces")
    segments = []
    for file in files:
        try:
            polydata, space = read_polydata(file, unmarked="RAS")
        except InputError as error:
            raise error.about(file.name) from error
        name = field_text(polydata, "Segment_Name") or file.stem
        segments.append(SurfaceSegment(name, polydata, space))
    return segments
