"""Pictures of a fitted surface."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Matrix3, Points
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
from ..seam.misses import Misses
from .model import FittedSurface

SQUARE = 0.4  # of the pattern, in root mean square radii


def mean_picture(mean: FittedSurface, camera: Camera) -> Array:
    """Coloured by its thickness, if it has one."""
    thickness = mean.thickness
    if thickness is None:
        return Raster(camera, mean.boundary, closed=False).painted(GREY, shading=0.7)
    colours = coloured(thickness, thickness.min(), thickness.max(), THICKNESS_RAMP)
    return Raster(camera, mean.boundary).painted(colours, shading=0.5)


def pattern(points: Points) -> Array:
    """A colour for each point of a template of unit size: a chequer, tinted by place."""
    tint = 175 + 70 * np.tanh(points / points.std(0) / 1.5)
    is_dark = np.rint(points[:, :2] / SQUARE).sum(1) % 2
    return tint * (1 - 0.25 * is_dark[:, None])


def case_picture(
    misses: Misses, fit: Mesh, colours: Array, from_up: Matrix3, closed: bool
) -> bytes:
    """The fit in the mean's pattern from two sides, and the input coloured where it is missed."""
    above = Camera.framing(misses.surface.vertices, from_up, CASE_SIZE)
    edge_on = Camera.framing(misses.surface.vertices, FROM_EDGE @ from_up, CASE_SIZE)
    images = [Raster(camera, fit, closed).painted(colours, 0.6) for camera in (above, edge_on)]
    return jpeg(np.hstack([*images, misses.picture(from_up, closed)]), quality=78)
