"""Exact closest points on a mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkGenericCell, vtkStaticCellLocator

from .arrays import Array
from .mesh import Mesh
from .polydata import to_polydata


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
        feet, faces, foot = [], [], [0.0, 0.0, 0.0]
        cell, face, sub, squared = vtkGenericCell(), reference(0), reference(0), reference(0.0)
        find: Any = self._locator.FindClosestPoint
        for point in zip(*points.T.tolist()):  # no list a point, which would set off the garbage collector
            find(point, foot, cell, face, sub, squared)
            feet.extend(foot)
            faces.append(face.get())
        return np.array(feet).reshape(-1, 3), self._solid[faces]
