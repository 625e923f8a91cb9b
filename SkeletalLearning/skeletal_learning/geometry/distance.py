"""Exact closest points on a mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkGenericCell, vtkStaticCellLocator

from .arrays import Array, Points, Scalars, norm
from .mesh import Mesh
from .neighbours import tree
from .polydata import to_polydata

MOST_SEARCHED = 20_000
SUSPECTS = 100


class ClosestPoints:
    """Answers many closest-point queries on one mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self._vertices = mesh.vertices
        self._solid = np.flatnonzero(mesh.areas > 0)
        self._locator = vtkStaticCellLocator()
        self._locator.SetDataSet(to_polydata(mesh.vertices, mesh.faces[self._solid]))
        self._locator.SetNumberOfCellsPerNode(1)
        self._locator.BuildLocator()

    def __call__(self, points: Points) -> tuple[Array, Array]:
        """The closest point of the mesh to each point, and its face."""
        feet = []
        faces = []
        foot = [0.0, 0.0, 0.0]
        cell = vtkGenericCell()
        face = reference(0)
        sub = reference(0)
        squared = reference(0.0)
        find: Any = self._locator.FindClosestPoint
        # Tuples, because a list for each point would set off the garbage collector.
        for point in zip(*points.T.tolist()):
            find(point, foot, cell, face, sub, squared)
            feet.extend(foot)
            faces.append(face.get())
        return np.array(feet).reshape(-1, 3), self._solid[faces]

    def distances(self, points: Points) -> Scalars:
        """The distance from each point to the mesh."""
        return norm(self(points)[0] - points)

    def farthest(self, vertices: Points) -> Points:
        """Another mesh's vertices that may be farthest away. A spike can fall between samples."""
        vertices = vertices[:: 1 + len(vertices) // MOST_SEARCHED]
        return vertices[np.argsort(tree(self._vertices).query(vertices, eps=0.2)[0])[-SUSPECTS:]]
