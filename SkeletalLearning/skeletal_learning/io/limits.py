"""The largest inputs that are taken.

Larger ones are refused from their headers, before they can exhaust the memory.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ..errors import InputError

MOST_TRIANGLES = 20_000_000
MOST_POINTS = 3 * MOST_TRIANGLES  # a mesh whose triangles share no vertices
MOST_VOXELS = 2**31

# What the headers of .vtk, .vtp and .ply files declare.
DECLARED_POINTS = re.compile(rb'(?:\nPOINTS |NumberOfPoints="|element vertex )\s*(\d+)')
DECLARED_FACES = re.compile(rb'(?:\nPOLYGONS |NumberOfPolys="|element face )\s*(\d+)')


def require_mesh_size(points: int, faces: int) -> None:
    """Refuse a mesh that is too large."""
    if faces > MOST_TRIANGLES:
        raise InputError(
            f"the surface has {faces:,} faces, over the limit of {MOST_TRIANGLES:,}; "
            "decimate or downsample it"
        )
    if points > MOST_POINTS:
        raise InputError(
            f"the mesh has {points:,} points, over the limit of {MOST_POINTS:,}; decimate it"
        )


def require_declared_size(header: bytes) -> None:
    """Refuse a mesh file whose first bytes declare too much."""
    points, faces = (
        max(map(int, pattern.findall(header)), default=0)
        for pattern in (DECLARED_POINTS, DECLARED_FACES)
    )
    require_mesh_size(points, faces)


def require_image_size(shape: Sequence[int]) -> None:
    """Refuse an image that is too large."""
    if math.prod(map(int, shape)) > MOST_VOXELS:
        raise InputError(
            f"the image has {' x '.join(map(str, shape))} voxels, "
            f"over the limit of {MOST_VOXELS:,}; crop it"
        )
