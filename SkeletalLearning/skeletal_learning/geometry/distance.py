"""Exact closest points on a mesh."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkGenericCell, vtkStaticCellLocator

from .polydata import to_polydata
from .arrays import Array
from .mesh import Mesh


class ClosestPoints:
    """Answers many closest-point queries on one mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self._solid = np.flatnonzero(mesh.areas > 0)
        self._locator = vtkStaticCellLocator()
        self._locator.SetDataSet(to_polydata(mesh.vertices, mesh.faces[self._solid]))
        self._locator.SetNumberOfCellsPerNode(1)
        self._locator.BuildLocator()

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """The closest point of the mesh to each point, and its face."""
        feet, faces = [], []
        find, cell, face, sub, squared = self._locator.FindClosestPoint, vtkGenericCell(), reference(0), reference(0), reference(0.0)
        for point in points.tolist():
            foot = [0.0, 0.0, 0.0]
            find(point, foot, cell, face, sub, squared)
            feet.append(foot)
            faces.append(face.get())
        return np.array(feet), self._solid[faces]
