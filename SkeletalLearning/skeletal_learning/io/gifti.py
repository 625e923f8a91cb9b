"""GIFTI surfaces, which are in RAS."""

from __future__ import annotations

import base64
import io
import re
import zlib
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.polydata import to_polydata
from .detached import data_files
from .limits import inflated_blocks, require_modest_stream
from .storage import patiently

COMPRESSED_DATA = re.compile(rb'Encoding="GZipBase64Binary".*?<Data>([^<]*)', re.DOTALL)
DAMAGE = (ExpatError, ValueError, LookupError, TypeError, AttributeError, zlib.error)
UNAPPLIED = "the surface lies as it is stored; the transform that the file offers is not applied"


def read_gifti(path: Path) -> tuple[vtkPolyData, list[str]]:
    """The surface, and notes on it."""
    import nibabel

    data_files(path)
    try:
        _require_modest_arrays(patiently(path.read_bytes))
        image: Any = nibabel.GiftiImage.from_filename(str(path))
        point_sets = image.get_arrays_from_intent("pointset")
        triangles = image.get_arrays_from_intent("triangle")
        if len(point_sets) != 1:
            raise InputError("this GIFTI file does not hold one surface; give the .surf.gii file")
        points = np.ascontiguousarray(point_sets[0].data)
        faces = triangles[0].data if triangles else np.zeros((0, 3), int)
        if points.shape[1:] != (3,) or faces.shape[1:] != (3,):
            raise ValueError
        offered = point_sets[0].coordsys.xform
        is_in_place = np.shape(offered) != (4, 4) or np.allclose(offered, np.eye(4))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("the file is truncated or damaged, or is not a GIFTI surface") from error
    return to_polydata(points, faces), [] if is_in_place else [UNAPPLIED]


def _require_modest_arrays(content: bytes) -> None:
    streams = (io.BytesIO(base64.b64decode(text)) for text in COMPRESSED_DATA.findall(content))
    blocks = (block for stream in streams for block in inflated_blocks(stream))
    require_modest_stream(blocks, len(content))
