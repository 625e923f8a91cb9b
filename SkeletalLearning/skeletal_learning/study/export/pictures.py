"""Small pictures for the report, ray cast in numpy so that they need no graphics driver."""

from __future__ import annotations

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOImage import vtkJPEGWriter

from ...geometry.arrays import Array, dot, unit
from ...geometry.mesh import Mesh
from ...geometry.polydata import from_polydata, point_array
from ...geometry.rays import top_view
from ...geometry.spaces import affine
from ...srep.model import SRep

THICKNESS_COLOURS = np.array(
    [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]]
)  # after viridis
ERROR_COLOURS = np.array([[225, 228, 232], [250, 190, 90], [200, 30, 30]])
ERROR_RANGE = 0.25  # of the mean thickness
GREY = np.array([215, 218, 224])
LIGHT = unit(np.array([-0.3, 0.4, 1.0]))
FROM_THE_SIDE = affine(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]), np.zeros(3))


def _coloured(values: Array, low: float, high: float, colours: Array) -> Array:
    return np.column_stack(
        [np.interp(values, np.linspace(low, high, len(colours)), each) for each in colours.T]
    )


def _draw(size: tuple[int, int], layers: list[tuple[Mesh, Array, float]]) -> Array:
    """Meshes seen from +z, each over the last, with their vertices' colours and how strongly they are shaded."""
    low = layers[0][0].vertices.min(0)
    high = layers[0][0].vertices.max(0)
    zoom = 0.94 * np.min(size / (high - low)[:2])
    to_pixels = affine(zoom * np.eye(3), np.array([*size, 0]) / 2 - zoom * (low + high) / 2)
    image = np.full((*size[::-1], 3), 255.0)
    for mesh, colours, shading in layers:
        pixels, faces, shares = top_view(mesh.transformed(to_pixels))
        shown = ((pixels >= 0) & (pixels < size)).all(1)
        corners = mesh.faces[faces[shown]]
        shares = shares[shown, :, None]
        light = np.abs(dot(unit((shares * mesh.vertex_normals[corners]).sum(1)), LIGHT))[:, None]
        image[pixels[shown, 1], pixels[shown, 0]] = (shares * colours[corners]).sum(1) * (
            1 - shading * (1 - light)
        )
    return image


def _jpeg(image: Array, quality: int) -> bytes:
    data = vtkImageData()
    writer = vtkJPEGWriter()
    data.SetDimensions(*image.shape[1::-1], 1)
    data.GetPointData().SetScalars(numpy_to_vtk(image.reshape(-1, 3).astype(np.uint8), deep=True))
    writer.SetInputData(data)
    writer.SetQuality(quality)
    writer.WriteToMemoryOn()
    writer.Write()
    return bytes(vtk_to_numpy(writer.GetResult()).tobytes())


def _sheet_in(surface: Mesh, srep: SRep, scale: Array, size: tuple[int, int]) -> list[Array]:
    """The sheet, coloured by thickness within the range of `scale`, inside the surface: from above and from the side."""
    polydata = srep.sheet_polydata()
    sheet = from_polydata(polydata)
    thickness = point_array(polydata, "Thickness")
    assert thickness is not None
    colours = (
        np.broadcast_to(GREY, surface.vertices.shape),
        _coloured(thickness, scale.min(), scale.max(), THICKNESS_COLOURS),
    )
    return [
        _draw(
            size,
            [
                (surface.transformed(view), colours[0], 0.6),
                (sheet.transformed(view), colours[1], 0.15),
            ],
        )
        for view in (np.eye(4), FROM_THE_SIDE)
    ]


def case_picture(surface: Mesh, srep: SRep, to_view: Array, scale: Array) -> bytes:
    """The sheet in its input surface from two sides, and the boundary coloured by its distance from that surface."""
    assert srep.distances is not None
    size = (170, 96)
    errors = _coloured(srep.distances, 0, ERROR_RANGE * srep.mean_thickness, ERROR_COLOURS)
    views = _sheet_in(surface.transformed(to_view), srep.transformed(to_view), scale, size)
    return _jpeg(
        np.hstack([*views, _draw(size, [(srep.boundary.transformed(to_view), errors, 0.6)])]), 78
    )


def mean_picture(mean: SRep) -> bytes:
    """The mean's thickness map from two sides."""
    return _jpeg(np.hstack(_sheet_in(mean.boundary, mean, mean.thickness, (520, 290))), 92)
