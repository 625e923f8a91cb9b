"""The built-in shape."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from .geometry.mesh import Mesh
from .geometry.polydata import surface_polydata
from .training.generator import Warp


def sample_shape() -> vtkPolyData:
    """A generated, bent slab with a thick head and a thin tail, the size of a hippocampus in mm."""
    warp = Warp(
        width=0.27,
        thickness=0.15,
        bluntness=np.array([0.6, 0.6, 0.2]),
        girth=np.array([[0, 0.26, 0.1, 0.04, 0], [0, 0.08, 0.1, 0, 0]]),
        wedge=0.12,
        cupping=np.array([0.2, 0.1, 0, 0, 0]),
        turning=np.array([[0.2, 0, 0, 0, 0], [0.15, -0.3, 0, 0, 0], [0.8, 0, 0.3, 0, 0]]),
    )
    mesh = warp.mesh(5)
    return surface_polydata(Mesh(23 * (mesh.vertices - mesh.centre), mesh.faces))
