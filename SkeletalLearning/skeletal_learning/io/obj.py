"""Reading Wavefront OBJ files: their vertices and faces, and a point cloud's normals.

VTK's own reader refuses statements that it does not need, and crashes the whole process on faces
that name absent texture coordinates.
"""

from __future__ import annotations

import codecs
import re

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.arrays import Array, Points
from ..geometry.polydata import cell_array, to_polydata
from .foreign import MNI_OBJ

MNI_START = re.compile(rb"\s*P(\s+[\d.]+){6}\s|p[\s\S]{0,23}\0")  # as text, and as binary


def read_obj(content: bytes) -> vtkPolyData:
    """The mesh. Damage raises a `ValueError`."""
    if MNI_START.match(content):
        raise MNI_OBJ.refusal()
    text = b"\n" + content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    text = re.sub(rb"#.*", b"", text.replace(b"\r", b"\n"))
    text = re.sub(rb"\\[ \t]*\n", b" ", text)
    vertices = _triples(_statements(text, b"v"))
    faces = _statements(text, b"f")
    if not faces and re.search(rb"\n[ \t]*surf\s", text):
        raise InputError("the file holds NURBS surfaces; export it as a polygon mesh")
    if not len(vertices):
        raise ValueError
    normals = _triples([] if faces else _statements(text, b"vn"))
    arrays = {"Normals": normals} if len(normals) == len(vertices) else None
    polydata = to_polydata(vertices, np.zeros((0, 3), int), arrays)
    if faces:
        polydata.SetPolys(cell_array(*_corners(faces, text)))
    return polydata


def _statements(text: bytes, keyword: bytes) -> list[bytes]:
    return re.findall(rb"\n[ \t]*" + keyword + rb"[ \t]+(.*)", text)


def _triples(lines: list[bytes]) -> Points:
    """The first three numbers of each line. A weight or a colour may follow."""
    if not all(lines):
        raise ValueError
    return np.loadtxt(lines, usecols=(0, 1, 2), ndmin=2) if lines else np.empty((0, 3))


def _corners(faces: list[bytes], text: bytes) -> tuple[Array, Array]:
    """Each face's number of corners, and all their vertices, counted from 0."""
    words = re.sub(rb"/\S*", b"", b" 0 ".join([*faces, b""]))  # no vertex is 0, so it ends a face
    if words.translate(None, b"0123456789- \t"):
        raise ValueError
    numbers = np.fromstring(words, np.int64, sep=" ")
    sizes = np.diff(np.flatnonzero(numbers == 0), prepend=-1) - 1
    if len(sizes) != len(faces):
        raise ValueError
    corners = numbers[numbers != 0]
    if (corners < 0).any():  # those count back from the last vertex before their face
        is_vertex = np.array(re.findall(rb"\n[ \t]*([vf])[ \t]", text)) == b"v"
        before = np.repeat(np.cumsum(is_vertex)[~is_vertex], sizes)
        corners = np.where(corners < 0, before + corners + 1, corners)
    return sizes, corners - 1
