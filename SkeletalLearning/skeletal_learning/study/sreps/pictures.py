"""Pictures of an s-rep inside a surface."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Matrix3
from ...geometry.drawing import (
    CASE_SIZE,
    ERROR_RAMP,
    FROM_EDGE,
    GREY,
    THICKNESS_RAMP,
    Camera,
    Raster,
    coloured,
    jpeg,
)
from ...geometry.mesh import Mesh
from ...srep.meshes import smooth_sheet
from ...srep.model import SRep

ERROR_RANGE = 0.25  # of the mean thickness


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
