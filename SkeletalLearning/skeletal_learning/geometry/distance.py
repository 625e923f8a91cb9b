"""Exact closest points on a mesh."""

from __future__ import annotations

from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from vtkmodules.vtkCommonCore import reference
from vtkmodules.vtkCommonDataModel import vtkCellLocator, vtkGenericCell

from .arrays import Array, Mask, Points, Scalars, norm
from .mesh import Mesh, face_blocks
from .neighbours import tree
from .polydata import to_polydata

MOST_SEARCHED = 20_000
SUSPECTS = 100
MOST_INDEXED = 100_000  # of a mesh with more faces, only those near the points are indexed
FACES_A_POINT = 20  # about so many are near to one point
LONG_SIDE = 3  # times the median


class ClosestPoints:
    """Answers many closest-point queries on one mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh

    def __call__(self, points: Points) -> tuple[Array, Array]:
        """The closest point of the mesh to each point, and its face."""
        if len(self._mesh.faces) > max(MOST_INDEXED, FACES_A_POINT * len(points)):
            return _Locator(self._mesh, self._faces_near(points))(points)
        return self._whole_locator(points)

    @cached_property
    def _whole_locator(self) -> _Locator:
        return _Locator(self._mesh, np.ones(len(self._mesh.faces), dtype=bool))

    @cached_property
    def _vertex_tree(self) -> cKDTree:
        return tree(self._mesh.vertices)

    @cached_property
    def _long_faces(self) -> tuple[float, Mask]:
        """A squared length, and the few faces with a side over it, which are always indexed."""
        squares = np.empty(len(self._mesh.faces), dtype=np.float32)
        for block, corners in face_blocks(self._mesh.faces):
            places = self._mesh.coordinates.take(corners, axis=1)
            squares[block] = np.square(places - places[:, [1, 2, 0]]).sum(0).max(0)
        median, high = np.quantile(squares[:: 1 + len(squares) // MOST_SEARCHED], [0.5, 0.999])
        limit = float(min(high, LONG_SIDE**2 * median))
        return limit, squares > limit

    def _faces_near(self, points: Points) -> Mask:
        """Every face that may be the closest to one of the points.

        A face at distance d, whose longest side is l, has a corner within sqrt(d^2 + l^2 / 3).
        """
        side_squared, is_long = self._long_faces
        reaches = np.sqrt(self._vertex_tree.query(points)[0] ** 2 + side_squared / 3)
        is_near = np.zeros(len(self._mesh.vertices), dtype=bool)
        is_near[list(chain(*self._vertex_tree.query_ball_point(points, reaches)))] = True
        wanted = is_long.copy()
        for block, corners in face_blocks(self._mesh.faces):
            wanted[block] |= is_near.take(corners).any(0)
        return wanted

    def distances(self, points: Points) -> Scalars:
        """The distance from each point to the mesh."""
        return norm(self(points)[0] - points)

    def farthest(self, vertices: Points) -> Points:
        """Another mesh's vertices that may be farthest away. A spike can fall between samples."""
        vertices = vertices[:: 1 + len(vertices) // MOST_SEARCHED]
        return vertices[np.argsort(self._vertex_tree.query(vertices, eps=0.2)[0])[-SUSPECTS:]]


class _Locator:
    """VTK's index of some of a mesh's faces."""

    def __init__(self, mesh: Mesh, wanted: Mask) -> None:
        solid = wanted & (mesh.areas > 0)
        part = mesh.subset(solid)
        self._faces = np.flatnonzero(solid)
        self._locator = vtkCellLocator()
        self._locator.SetDataSet(to_polydata(part.vertices, part.faces))
        self._locator.SetNumberOfCellsPerNode(4)
        self._locator.BuildLocator()

    def __call__(self, points: Points) -> tuple[Array, Array]:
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
        return np.array(feet).reshape(-1, 3), self._faces[faces]
