"""Between arrays and vtkPolyData."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkGlyph3D, vtkTriangleFilter

from ..errors import InputError
from .arrays import Array, Points, Vectors
from .mesh import Mesh

MOST_UNPLACED = 0.01  # of a surface's points


def cell_array(sizes: Array, corners: Array) -> vtkCellArray:
    """Cells of these sizes, whose point indices follow one another in `corners`."""
    cells = vtkCellArray()
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    cells.SetData(
        *(numpy_to_vtkIdTypeArray(ids.astype(np.int64), deep=True) for ids in (offsets, corners))
    )
    return cells


def to_polydata(
    points: Points, cells: Array, arrays: Mapping[str, Array] | None = None
) -> vtkPolyData:
    """Points joined as vertices (n, 1), lines (n, 2) or polygons, with named point arrays.

    The first array becomes the active scalars, and one named Normals the normals.
    """
    polydata = vtkPolyData()
    positions = vtkPoints()
    connections = cell_array(np.full(len(cells), cells.shape[1]), cells.ravel())
    positions.SetData(numpy_to_vtk(np.asarray(points, dtype=float), deep=True))
    polydata.SetPoints(positions)
    (polydata.SetVerts, polydata.SetLines, polydata.SetPolys)[min(cells.shape[1], 3) - 1](
        connections
    )
    data = polydata.GetPointData()
    for index, (name, values) in enumerate((arrays or {}).items()):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        (data.SetNormals if name == "Normals" else data.AddArray if index else data.SetScalars)(
            array
        )
    return polydata


def surface_polydata(mesh: Mesh, arrays: Mapping[str, Array] | None = None) -> vtkPolyData:
    """A mesh with normals for smooth shading."""
    return to_polydata(
        mesh.vertices,
        mesh.faces,
        {**(arrays or {}), "Normals": mesh.vertex_normals.astype(np.float32)},
    )


def from_polydata(polydata: vtkPolyData) -> Mesh:
    """A copy of the points, with polygons and strips as triangles.

    Lines and vertex cells are left out, and so are the triangles at a few unplaced points.
    """
    if not polydata.GetNumberOfPoints():
        raise InputError("the mesh is empty")
    vertices = vtk_to_numpy(polydata.GetPoints().GetData()).astype(float)
    unplaced = unplaced_points(polydata)
    has_faces = polydata.GetNumberOfPolys() or polydata.GetNumberOfStrips()
    if unplaced.mean() > (MOST_UNPLACED if has_faces else 0):
        raise InputError("the mesh has coordinates that are not finite (NaN or infinite)")
    for cells in (polydata.GetPolys(), polydata.GetStrips()):
        index = vtk_to_numpy(cells.GetConnectivityArray())
        if not cells.IsValid() or (
            index.size and not 0 <= index.min() <= index.max() < len(vertices)
        ):
            raise InputError("the mesh is damaged: its faces refer to points that it does not have")
    if polydata.GetNumberOfStrips() or polydata.GetPolys().IsHomogeneous() not in (0, 3):
        triangles = vtkTriangleFilter()
        triangles.SetInputData(polydata)
        triangles.Update()
        polydata = triangles.GetOutput()
    faces = vtk_to_numpy(polydata.GetPolys().GetConnectivityArray()).reshape(-1, 3).astype(np.intp)
    if unplaced.any():
        vertices[unplaced] = vertices[unplaced.argmin()]  # the other points keep their indices
        faces = faces[~unplaced[faces].any(1)]
    return Mesh(vertices, faces)


def unplaced_points(polydata: vtkPolyData) -> Array:
    """Whether each point has a coordinate that is NaN or infinite."""
    is_finite = np.isfinite(vtk_to_numpy(polydata.GetPoints().GetData()))
    return np.zeros(len(is_finite), dtype=bool) if is_finite.all() else ~is_finite.all(1)


def point_array(polydata: vtkPolyData, name: str) -> Array | None:
    """A copy of a named point array, if there is one."""
    array = polydata.GetPointData().GetArray(name)
    return None if array is None else vtk_to_numpy(array).astype(float)


def point_normals(polydata: vtkPolyData) -> Vectors | None:
    """A point cloud's normals, if it has them. A mesh's faces are trusted more than its normals."""
    if polydata.GetNumberOfPolys() or polydata.GetNumberOfStrips():
        return None
    normals = polydata.GetPointData().GetNormals()
    if normals is None:
        return point_array(polydata, "Normals")
    return vtk_to_numpy(normals).astype(float)


def balls_at(points: vtkPolyData, radius: float) -> vtkPolyData:
    """A small sphere at each point, to show it by."""
    from vtkmodules.vtkFiltersSources import vtkSphereSource

    ball = vtkSphereSource()
    ball.SetRadius(radius)
    balls = vtkGlyph3D()
    balls.SetSourceConnection(ball.GetOutputPort())
    balls.SetInputData(points)
    balls.ScalingOff()
    balls.Update()
    return balls.GetOutput()
