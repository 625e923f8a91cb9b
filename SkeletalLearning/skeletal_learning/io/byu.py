"""Reading Movie.BYU geometry files.

The reader of VTK 9.2 crashes the whole process, and so Slicer, on a truncated one.
"""

from __future__ import annotations

import re

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..geometry.polydata import cell_array, to_polydata
from .limits import require_mesh_size


def read_byu(content: bytes) -> vtkPolyData:
    """The polygons of every part. Damage raises a `ValueError`."""
    words = re.sub(rb"(?<=\d)-", b" -", content).split()  # fixed-width numbers may touch
    part_count, point_count, face_count, _ = map(int, words[:4])
    require_mesh_size(point_count, face_count)
    start = 4 + 2 * part_count
    end = start + 3 * point_count
    points = np.array(words[start:end], dtype=float).reshape(point_count, 3)
    corners = np.array(words[end:], dtype=np.int64)
    face_ends = np.flatnonzero(corners < 0) + 1  # a polygon's last corner is negated
    if len(face_ends) != face_count:
        raise ValueError
    sizes = np.diff(face_ends, prepend=0)
    polydata = to_polydata(points, np.zeros((0, 3), int))
    polydata.SetPolys(cell_array(sizes, np.abs(corners[: sizes.sum()]) - 1))
    return polydata
