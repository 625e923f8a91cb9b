"""The largest inputs that are taken.

Larger ones are refused from their headers, before they can exhaust the memory.
"""

from __future__ import annotations

import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from ..errors import InputError
from .storage import opened

MOST_TRIANGLES = 20_000_000
MOST_POINTS = 3 * MOST_TRIANGLES  # a mesh whose triangles share no vertices
MOST_VOXELS = 2**31
MOST_INFLATED = 2 * 10**9  # bytes, from a file that is small beside them
MOST_WORKBOOK_BYTES = 10**8  # of XML, which takes several times that in memory
SMALL_SHARE = 0.01
DEFLATE_RATIO = 1032  # the most that gzip and zlib can reach
SEARCHED_BYTES = 2**24  # of a mesh file, for the sizes that it declares

# What .vtk, .vtp, .vtu and .ply files declare.
DECLARED_POINTS = (rb"\nPOINTS +(\d+)", rb'NumberOfPoints="\s*(\d+)', rb"element vertex +(\d+)")
DECLARED_FACES = (
    rb"\n(?:POLYGONS|TRIANGLE_STRIPS|CELLS) +(\d+)",
    rb'NumberOf(?:Polys|Strips|Cells)="\s*(\d+)',
    rb"element face +(\d+)",
)
LEGACY_COUNTS = (
    rb"\n(?:POINTS|POINT_DATA|CELL_DATA|CELL_TYPES) +(\d+)",
    rb"\n(?:POLYGONS|TRIANGLE_STRIPS|CELLS|LINES|VERTICES) +\d+ +(\d+)",
)
LEGACY_FIELD = rb"\n[!-~]{1,256} (\d+) (\d+) (?:unsigned_)?(?:char|short|int|long|float|double)"
XML_TUPLES = rb'NumberOf(?:Tuples|Verts|Lines)="\s*(\d+)'
XML_COMPONENTS = rb'NumberOfComponents="\s*(\d+)'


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


def require_declared_size(path: Path) -> None:
    """Refuse a mesh file that declares too much, or more than it can hold."""
    with opened(path) as file:
        start = file.read(SEARCHED_BYTES)
    stored = path.stat().st_size
    points = sum(_declared(start, *DECLARED_POINTS))
    faces = sum(_declared(start, *DECLARED_FACES))
    require_mesh_size(points, faces)
    if start.startswith(b"# vtk"):
        fields = [int(width) * int(length) for width, length in re.findall(LEGACY_FIELD, start)]
        if max([0, *fields, *_declared(start, *LEGACY_COUNTS)]) > stored:
            raise InputError("the file is truncated or damaged: it declares more than it holds")
    else:
        tuples = max([points, faces, *_declared(start, XML_TUPLES)])
        require_modest_inflation(4 * tuples * sum(_declared(start, XML_COMPONENTS)), stored)


def _declared(content: bytes, *patterns: bytes) -> list[int]:
    return [int(count) for pattern in patterns for count in re.findall(pattern, content)]


def require_image_size(shape: Sequence[int]) -> None:
    """Refuse an image that is too large."""
    if math.prod(map(int, shape)) > MOST_VOXELS:
        raise InputError(
            f"the image has {' x '.join(map(str, shape))} voxels, "
            f"over the limit of {MOST_VOXELS:,}; crop it"
        )


def require_modest_inflation(inflated: int, stored: int) -> None:
    """Refuse a small file that would take gigabytes of memory. Both sizes are in bytes."""
    if inflated > MOST_INFLATED and stored < SMALL_SHARE * inflated:
        raise InputError(
            f"a file of {stored:,} bytes would inflate to over the limit of "
            f"{MOST_INFLATED / 1e9:g} GB; crop it, or save it uncompressed"
        )


def require_modest_stream(blocks: Iterable[bytes], stored: int, most: float = math.inf) -> None:
    """The same for a stream, which is counted and not kept. Its header allows `most` bytes."""
    inflated = 0
    for block in blocks:
        inflated += len(block)
        require_modest_inflation(inflated, stored)
        if inflated > most:
            raise InputError("the file is damaged: it inflates to more than its header declares")


def require_modest_workbook(workbook: zipfile.ZipFile) -> None:
    """Refuse a workbook that is too large once unpacked."""
    if sum(member.file_size for member in workbook.infolist()) > MOST_WORKBOOK_BYTES:
        limit = f"{MOST_WORKBOOK_BYTES / 1e6:g} MB"
        raise InputError(f"the workbook inflates to over the limit of {limit}; save it as CSV")


def inflated_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """A gzip or zlib stream's content, a few megabytes at a time."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    while not inflater.eof and (block := file.read(4096)):
        yield inflater.decompress(block)
