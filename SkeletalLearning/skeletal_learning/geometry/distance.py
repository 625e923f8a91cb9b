"""Exact closest points on a mesh."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkGenericCell, vtkStaticCellLocator

from .arrays import Array, Points, Scalars, norm
from .mesh import Mesh
from .polydata import to_polydata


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
        for point in zip(
            *points.T.tolist()
        ):  # no list a point, which would set off the garbage collector
            find(point, foot, cell, face, sub, squared)
            feet.extend(foot)
            faces.append(face.get())
        return np.array(feet).reshape(-1, 3), self._solid[faces]

    def distances(self, points: Points) -> Scalars:
        """The distance from each point to the mesh."""
        return norm(self(points)[0] - points)

    def from_surface(self, samples: Array, vertices: Points) -> tuple[Array, float]:
        """The distances from another surface's samples, and the largest distance from that surface.

        A spike can fall between samples, so those of its `vertices` that are farthest from this
        mesh's are measured too.
        """
        vertices = vertices[:: 1 + len(vertices) // 20_000]
        suspects = vertices[
            np.argsort(cKDTree(self._vertices, balanced_tree=False).query(vertices)[0])[-100:]
        ]
        gaps = self.distances(np.concatenate([samples, suspects]))
        return gaps[: len(samples)], float(gaps.max())
