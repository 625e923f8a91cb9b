"""A person's maps of z on the mean shape."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array
from ...norms.options import Z_REACH
from ...norms.results import Assessed
from ...stats.linear import LEVEL
from ...study.finished.model import Study
from ..maps import MapImages, SurfaceMap
from ..panels import Panel
from ..views import views

WIDTH = 420  # pixels, of a view,
MOST_HEIGHT = 300  # which lets the page print on one sheet


class MapPainter:
    """Casts the rays once, for everyone's maps."""

    def __init__(self, frame: Study) -> None:
        self._images = MapImages(frame, views(frame, frame.data.mean_points), WIDTH, MOST_HEIGHT)

    def panels(self, case: Assessed) -> dict[SurfaceMap, list[Panel]]:
        """Each map from each view, with the points of corrected p at most 0.05 outlined."""
        limits = -Z_REACH, Z_REACH
        maps = [
            SurfaceMap(name, f"{name.capitalize()}, as z", "", z, limits, case.p[name], LEVEL)
            for name, z in case.z.items()
        ]
        return {shown: self._panels(shown) for shown in maps}

    def _panels(self, shown: SurfaceMap) -> list[Panel]:
        images = self._images.of(shown, fades=False)
        for image, margins in zip(images, self._images.margins(shown)):
            assert margins is not None
            image[_rim(margins > 0)] = 0
        return [
            Panel.of(view.title, image, view) for view, image in zip(self._images.views, images)
        ]


def _rim(inside: Array) -> Array:
    """The pixels on both sides of a region's edge."""
    rim = np.zeros_like(inside)
    for axis in (0, 1):
        for shift in (-1, 1):
            rim |= inside != np.roll(inside, shift, axis)
    return rim
