"""A person's maps of z on the mean shape."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Scalars
from ...geometry.drawing import SIGNED_RAMP, Camera, Raster, coloured
from ...norms.options import Z_REACH
from ...stats.linear import LEVEL
from ...study.finished.model import Study
from ..panels import Panel
from ..views import views

WIDTH = 420  # pixels, of a view


class MapPainter:
    """Casts the rays once, for everyone's maps."""

    ramp = SIGNED_RAMP
    reach = Z_REACH

    def __init__(self, frame: Study) -> None:
        boundary = frame.data.mean.boundary
        self._views = views(frame, frame.data.mean_points)
        extents = np.ptp(boundary.vertices @ self._views[0].rotation.T, axis=0)
        size = WIDTH, int(WIDTH * extents[1:].max() / extents[0]) + 2
        cameras = [Camera.framing(boundary.vertices, view.rotation, size) for view in self._views]
        self._rasters = [
            Raster(camera, boundary, frame.representation.is_closed) for camera in cameras
        ]

    def panels(self, z: Scalars, p: Scalars) -> list[Panel]:
        """One map from each view, with the points of corrected p at most 0.05 outlined."""
        colours = coloured(z, -Z_REACH, Z_REACH, SIGNED_RAMP)
        panels = []
        for view, raster in zip(self._views, self._rasters):
            image = raster.painted(colours, shading=0.45)
            if p.min() <= LEVEL:
                image[_rim(raster.values(1.0 * (p <= LEVEL)) > 0.5)] = 0
            panels.append(Panel.of(view.title, image, view))
        return panels


def _rim(inside: Array) -> Array:
    """The pixels on both sides of a region's edge."""
    rim = np.zeros_like(inside)
    for axis in (0, 1):
        for shift in (-1, 1):
            rim |= inside != np.roll(inside, shift, axis)
    return rim
