"""Mesh files, under Slicer's rule: a mark such as SPACE=RAS beats the caller's choice."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import (
    vtkLogger,
    vtkOutputWindow,
    vtkStringArray,
    vtkStringOutputWindow,
)
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter

from ..errors import InputError
from ..geometry.spaces import SPACES, Space
from .byu import read_byu
from .limits import require_declared_size, require_mesh_size
from .names import suffix
from .obj import read_obj
from .ply import read_ply
from .storage import PathLike, opened, replacing, require_version

READERS = {
    ".vtk": ("vtkIOLegacy", "vtkDataSetReader"),
    ".vtp": ("vtkIOXML", "vtkXMLPolyDataReader"),
    ".stl": ("vtkIOGeometry", "vtkSTLReader"),
    ".vtu": ("vtkIOXML", "vtkXMLUnstructuredGridReader"),
}
OWN_READERS = {".ply": read_ply, ".obj": read_obj, ".byu": read_byu}
HEADER_BYTES = 2048
_output_window = threading.Lock()


@contextmanager
def _complaints() -> Iterator[vtkStringOutputWindow]:
    """Collect what VTK reports: its readers raise nothing, and go on with part of a file.

    VTK has one output window for all threads, so they take turns, or each would hear the others'.
    """
    with _output_window:
        usual_window = vtkOutputWindow.GetInstance()
        verbosity = vtkLogger.GetCurrentVerbosityCutoff()
        window = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(window)
        vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
        try:
            yield window
        finally:
            vtkOutputWindow.SetInstance(usual_window)
            vtkLogger.SetStderrVerbosity(verbosity)


def _require_whole_stl(path: Path, header: bytes) -> None:
    """Refuse a binary file that is shorter than its count says. VTK 9.2 would read part of it."""
    if b"\0" in header[80:84] or not header.lstrip().lower().startswith(b"solid"):
        faces = int.from_bytes(header[80:84], "little")
        if path.stat().st_size < 84 + 50 * faces:
            raise ValueError
        require_mesh_size(0, faces)


def _read_with_vtk(path: Path, header: bytes) -> Any:
    if suffix(path) == ".stl":
        _require_whole_stl(path, header)
    module, name = READERS[suffix(path)]
    reader = getattr(import_module(f"vtkmodules.{module}"), name)()
    reader.SetFileName(str(path))
    with _complaints() as window:
        reader.Update()
        data = reader.GetOutput()
    complaints = str(window.GetOutput()).lower()
    if data is None or reader.GetErrorCode() or "error" in complaints or "premature" in complaints:
        raise ValueError
    return data


def read_polydata(path: Path, unmarked: Space = "LPS") -> tuple[vtkPolyData, Space]:
    """A mesh file as it is stored, and its space: that of its mark, or else `unmarked`."""
    with opened(path) as file:
        header = file.read(HEADER_BYTES)
    require_declared_size(path)
    try:
        own_reader = OWN_READERS.get(suffix(path))
        data = own_reader(path.read_bytes()) if own_reader else _read_with_vtk(path, header)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, SyntaxError) as error:
        raise InputError(
            f"the file is truncated or damaged, or is not a {suffix(path)} mesh"
        ) from error
    space = _marked_space(data, header) or unmarked
    if data.IsA("vtkUnstructuredGrid"):
        data = _outside(data)
    if not data.IsA("vtkPolyData"):
        raise InputError("the file holds an image, not a mesh; save it as .nrrd or .nii.gz")
    return data, space


def field_text(data: Any, name: str) -> str:
    """A text in a data set's field data; empty if there is none."""
    array = data.GetFieldData().GetAbstractArray(name)
    has_text = array is not None and array.IsA("vtkStringArray") and array.GetNumberOfValues()
    return str(array.GetValue(0)) if has_text else ""


def _marked_space(data: Any, header: bytes) -> Space | None:
    in_header = [space for space in SPACES if f"SPACE={space}".encode() in header]
    in_field = [space for space in SPACES if space in field_text(data, "SPACE")]
    return next(iter(in_header + in_field), None)


def _outside(grid: Any) -> Any:
    """An unstructured grid's surface cells, and the outer faces of its solid ones."""
    if grid.GetNumberOfCells():
        corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray())
        if corners.size and not 0 <= corners.min() <= corners.max() < grid.GetNumberOfPoints():
            raise InputError("the mesh is damaged: its cells refer to points that it does not have")
    outside = import_module("vtkmodules.vtkFiltersGeometry").vtkDataSetSurfaceFilter()
    outside.SetInputData(grid)
    outside.Update()
    return outside.GetOutput()


def require_titled_version(path: Path, what: str, newest: int) -> None:
    """Refuse a newer format, as a .vtk file's title gives it. Slicer saves one again without."""
    with opened(path) as file:
        version = re.search(rb"format version (\d+)", file.read(256))
    require_version(what, int(version[1]) if version else 1, newest)


def write_polydata(path: PathLike, polydata: vtkPolyData, title: str = "output") -> None:
    """Write LPS coordinates as a binary .vtk or .vtp file that says so, and that any VTK reads."""
    writer: Any
    if suffix(Path(path)) == ".vtp":
        writer = import_module("vtkmodules.vtkIOXML").vtkXMLPolyDataWriter()
        mark = vtkStringArray()
        mark.SetName("SPACE")
        mark.InsertNextValue("LPS")
        polydata.GetFieldData().AddArray(mark)
    else:
        writer = vtkPolyDataWriter()
        writer.SetHeader(f"SkeletalLearning {title}. SPACE=LPS")
        writer.SetFileTypeToBinary()
        writer.SetFileVersion(42)
    with replacing(path) as scratch, _complaints():
        writer.SetInputData(polydata)
        writer.SetFileName(str(scratch))
        if not writer.Write() or writer.GetErrorCode():
            raise OSError(f"cannot write {path}: the disk is full or the folder is read-only")
