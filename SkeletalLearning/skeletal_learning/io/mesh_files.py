"""Mesh files, under Slicer's rule: LPS unless the file is marked SPACE=RAS."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonCore import (
    vtkLogger,
    vtkOutputWindow,
    vtkStringArray,
    vtkStringOutputWindow,
)
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOLegacy import vtkPolyDataWriter

from ..errors import InputError
from ..geometry.spaces import Space
from .limits import require_declared_size, require_mesh_size
from .names import suffix
from .ply import read_ply
from .storage import PathLike, opened, replacing, require_version

READERS = {
    ".vtk": ("vtkIOLegacy", "vtkDataSetReader"),
    ".vtp": ("vtkIOXML", "vtkXMLPolyDataReader"),
    ".stl": ("vtkIOGeometry", "vtkSTLReader"),
    ".obj": ("vtkIOGeometry", "vtkOBJReader"),
}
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


def _read_with_vtk(path: Path, header: bytes) -> Any:
    if suffix(path) == ".stl" and (
        b"\0" in header[80:84] or not header.lstrip().lower().startswith(b"solid")
    ):
        count = int.from_bytes(header[80:84], "little")
        if path.stat().st_size < 84 + 50 * count:  # VTK 9.2 would read it as far as it goes
            raise ValueError
        require_mesh_size(0, count)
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


def read_polydata(path: Path) -> tuple[vtkPolyData, Space]:
    """A mesh file as it is stored, and its space."""
    with opened(path) as file:
        header = file.read(HEADER_BYTES)
    require_declared_size(header)
    try:
        data = (
            read_ply(path.read_bytes()) if suffix(path) == ".ply" else _read_with_vtk(path, header)
        )
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError, SyntaxError) as error:
        raise InputError(
            f"the file is truncated or damaged, or is not a {suffix(path)} mesh"
        ) from error
    mark = data.GetFieldData().GetAbstractArray("SPACE") if suffix(path) == ".vtp" else None
    is_ras = b"SPACE=RAS" in header or (
        mark is not None and "RAS" in mark.GetVariantValue(0).ToString()
    )
    if data.IsA("vtkUnstructuredGrid"):
        outside = import_module("vtkmodules.vtkFiltersGeometry").vtkDataSetSurfaceFilter()
        outside.SetInputData(data)
        outside.Update()
        data = outside.GetOutput()
    if not data.IsA("vtkPolyData"):
        raise InputError("the file holds an image, not a mesh; save it as .nrrd or .nii.gz")
    return data, "RAS" if is_ras else "LPS"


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
