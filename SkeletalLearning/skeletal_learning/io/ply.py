"""Reading PLY files.

VTK's own reader crashes the whole process, and so Slicer, on a truncated or damaged one.
"""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..geometry.arrays import Array
from ..geometry.polydata import cell_array, to_polydata

TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
    "double": "f8",
}
BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}

Properties = dict[
    str, list[str]
]  # each property's type, or the types of a list's length and of its items


def read_ply(content: bytes) -> vtkPolyData:
    """The vertices, any normals, and the faces.

    Damage raises a `ValueError`, a `TypeError` or a `LookupError`.
    """
    header, _, body = content.partition(b"end_header")
    body = body.partition(b"\n")[2]
    form = ""
    elements: dict[str, tuple[int, Properties]] = {}
    for keyword, *words in filter(None, map(str.split, header.decode("latin-1").splitlines())):
        if keyword == "format":
            form = words[0]
        elif keyword == "element":
            elements[words[0]] = int(words[1]), {}
        elif keyword == "property":
            kinds = [
                "f8" if form == "ascii" else TYPES.get(kind, kind)
                for kind in words[:-1]
                if kind != "list"
            ]
            [*elements.values()][-1][1][words[-1]] = [
                BYTE_ORDERS[form] + np.dtype(kind).str[1:] for kind in kinds
            ]
    if form == "ascii":
        body = np.array(body.split(), dtype=float).tobytes()
    read = {}
    offset = 0
    for name, (count, properties) in elements.items():
        read[name], offset = _records(body, offset, count, properties)
    vertices = np.concatenate(read["vertex"])
    faces = read.get("face", [])
    points, *normals = (
        np.column_stack([vertices[lead + axis] for axis in "xyz"])
        for lead in ("", "n")
        if lead + "x" in elements["vertex"][1]
    )
    polydata = to_polydata(
        points, np.zeros((0, 3), int), {"Normals": normals[0].astype(float)} if normals else None
    )
    if faces:
        corners = [
            run["vertex_indices" if "vertex_indices" in elements["face"][1] else "vertex_index"]
            for run in faces
        ]
        sizes = np.concatenate([np.full(len(run), run.shape[1]) for run in corners])
        polydata.SetPolys(cell_array(sizes, np.concatenate([run.ravel() for run in corners])))
    return polydata


def _records(
    body: bytes, offset: int, count: int, properties: Properties
) -> tuple[list[Array], int]:
    """An element's records, in runs whose lists are equally long, and the offset after them."""
    runs = []
    most = 64
    while count > 0:
        fields: list[tuple[str, str, tuple[int, ...]]] = []
        for name, (kind, *item) in properties.items():
            length = (
                int(np.frombuffer(body, kind, 1, offset + np.dtype(fields).itemsize)[0])
                if item
                else 0
            )
            fields += (
                [(f"#{name}", kind, ()), (name, item[0], (length,))] if item else [(name, kind, ())]
            )
        layout = np.dtype(fields)
        run = np.frombuffer(
            body,
            layout,
            int(np.clip((len(body) - offset) // layout.itemsize, 1, min(count, most))),
            offset,
        )
        differing = [
            np.flatnonzero(run[name] != run[name][0])
            for name, _, _ in fields
            if name.startswith("#")
        ]
        alike = min((places[0] for places in differing if len(places)), default=len(run))
        runs.append(run[:alike])
        count = count - len(runs[-1])
        offset = offset + runs[-1].nbytes
        most = 8 * len(runs[-1])
    return runs, offset
