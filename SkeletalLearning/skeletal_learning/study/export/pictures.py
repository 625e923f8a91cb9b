"""The pictures of a study's report."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Matrix3
from ...geometry.mesh import Mesh
from ...srep.meshes import smooth_sheet
from ...srep.model import SRep
from .drawing import Camera, Raster, coloured, jpeg
from .views import FROM_EDGE

THICKNESS_RAMP = [(68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)]
ERROR_RAMP = [(225, 228, 232), (250, 190, 90), (200, 30, 30)]
SIGNED_RAMP = [(33, 102, 172), (146, 197, 222), (240, 240, 240), (244, 165, 130), (178, 24, 43)]
GREY = np.array([215, 218, 224])
ERROR_RANGE = 0.25  # of the mean thickness
CASE_SIZE = (170, 96)


def sheet_in(surface: Mesh, srep: SRep, camera: Camera, scale: Array) -> Array:
    """The sheet inside a surface, coloured by thickness over the range of `scale`."""
    sheet, thickness = smooth_sheet(srep.grid, srep.sheet, srep.thickness)
    image = Raster(camera, surface).painted(GREY, shading=0.6)
    colours = coloured(thickness, scale.min(), scale.max(), THICKNESS_RAMP)
    return Raster(camera, sheet, closed=False).painted(colours, shading=0.15, image=image)


def case_picture(surface: Mesh, srep: SRep, from_up: Matrix3, scale: Array) -> bytes:
    """The sheet in its input from two sides, and the boundary coloured by its error."""
    assert srep.distances is not None
    above = Camera.framing(surface.vertices, from_up, CASE_SIZE)
    edge_on = Camera.framing(surface.vertices, FROM_EDGE @ from_up, CASE_SIZE)
    errors = coloured(srep.distances, 0, ERROR_RANGE * srep.mean_thickness, ERROR_RAMP)
    images = [sheet_in(surface, srep, camera, scale) for camera in (above, edge_on)]
    images.append(Raster(above, srep.boundary).painted(errors, shading=0.6))
    return jpeg(np.hstack(images), quality=78)
