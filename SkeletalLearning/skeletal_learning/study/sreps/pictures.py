"""Pictures of an s-rep inside a surface."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Matrix3
from ...geometry.drawing import (
    CASE_SIZE,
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
from ..seam.misses import Misses

ERROR_RANGE = 0.25  # of the mean thickness


def sheet_in(surface: Mesh, srep: SRep, camera: Camera, scale: Array) -> Array:
    """The sheet inside a surface, coloured by thickness over the range of `scale`."""
    sheet, thickness = smooth_sheet(srep.grid, srep.sheet, srep.thickness)
    image = Raster(camera, surface).painted(GREY, shading=0.6)
    colours = coloured(thickness, scale.min(), scale.max(), THICKNESS_RAMP)
    return Raster(camera, sheet, closed=False).painted(colours, shading=0.15, image=image)


def misses_of(surface: Mesh, srep: SRep) -> Misses:
    """Where an s-rep and its input lie apart."""
    return Misses.of(surface, srep.boundary, srep.distances, ERROR_RANGE * srep.mean_thickness)


def case_picture(misses: Misses, srep: SRep, from_up: Matrix3, scale: Array) -> bytes:
    """The sheet in its input from two sides, and the input coloured where it is missed."""
    surface = misses.surface
    above = Camera.framing(surface.vertices, from_up, CASE_SIZE)
    edge_on = Camera.framing(surface.vertices, FROM_EDGE @ from_up, CASE_SIZE)
    images = [sheet_in(surface, srep, camera, scale) for camera in (above, edge_on)]
    return jpeg(np.hstack([*images, misses.picture(from_up, closed=True)]), quality=78)
