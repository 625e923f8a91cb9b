"""Surfaces from values on a grid."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from .arrays import Array
from .mesh import Mesh
from .polydata import from_polydata


def contoured(contour: Any, values: Array, level: float) -> Any:
    """A flying-edges filter, set to work on an (i, j, k) array."""
    volume = vtkImageData()
    volume.SetDimensions(*values.shape)
    volume.GetPointData().SetScalars(numpy_to_vtk(values.ravel("F")))
    contour.SetInputData(volume)
    contour.SetValue(0, level)
    contour.ComputeGradientsOff()
    contour.ComputeNormalsOff()
    contour.ComputeScalarsOff()
    return contour


def zero_surface(values: Array) -> Mesh:
    """The outward-facing surface round the positive values, in grid indices.

    It is closed if the border is negative.
    """
    contour = contoured(
        vtkFlyingEdges3D(), values.T, 0
    )  # transposed, so that VTK reads the array where it lies
    contour.Update()
    return from_polydata(contour.GetOutput()).transformed(np.eye(4)[[2, 1, 0, 3]])
