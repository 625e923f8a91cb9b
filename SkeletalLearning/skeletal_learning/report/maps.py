"""Maps on a study's mean, and their images. Print, the viewer and Slicer share the colours."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..geometry.arrays import Array, Indices, Scalars
from ..geometry.drawing import GREY, SIGNED_RAMP, THICKNESS_RAMP, Raster, coloured
from ..study.finished.model import Study
from .views import View, cameras

FADED = 0.25  # of its colour is left to a point that is not significant
PALE = np.array([236, 236, 236])


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """Values to show on the mean.

    Attributes:
        name: "thickness" or "displacement", which says where the values are measured.
        title: For people.
        unit: Of the values.
        values: At the vertices of the mean's boundary.
        limits: Of the colours, which are signed if the lower is negative.
        p: Each vertex's, if it has one. Those above `alpha` are faded.
        alpha: The level of significance.
        regions: The vertices of each region that is to be numbered, by its number.
    """

    name: str
    title: str
    unit: str
    values: Scalars
    limits: tuple[float, float]
    p: Scalars | None = None
    alpha: float = 1.0
    regions: dict[int, Indices] = field(default_factory=dict)

    @property
    def ramp(self) -> Sequence[tuple[int, int, int]]:
        return SIGNED_RAMP if self.limits[0] < 0 else THICKNESS_RAMP


def about_zero(values: Array, reach: float | None = None) -> tuple[float, float]:
    """Signed limits that reach so far, or else to the largest value."""
    reach = reach or max(float(np.abs(values).max()), 1e-9)
    return -reach, reach


class MapImages:
    """Casts the rays once for all of a study's maps. Every view has the same scale."""

    def __init__(self, study: Study, views: Sequence[View], width: int, most_height: int) -> None:
        self.views = views
        self._data = data = study.data
        self.cameras = cameras(data.mean.boundary.vertices, views, width, most_height)
        is_closed = study.representation.is_closed
        self._outer = [Raster(camera, data.mean.boundary, is_closed) for camera in self.cameras]
        self._rasters = dict.fromkeys(data.maps, self._outer)
        for name in data.maps:
            surface = data.surface_of(name)
            if surface.is_inner:
                self._rasters[name] = [Raster(own, surface.mesh, False) for own in self.cameras]

    def of(self, shown: SurfaceMap, fades: bool = True) -> list[Array]:
        """The map from each view. A sheet is drawn inside the boundary."""
        surface = self._data.surface_of(shown.name)
        colours = coloured(shown.values[surface.vertices], *shown.limits, shown.ramp)
        images = []
        for raster, outer, margins in zip(
            self._rasters[shown.name], self._outer, self.margins(shown)
        ):
            behind = outer.painted(GREY + 20, shading=0.35) if surface.is_inner else None
            flat = raster.painted(colours, shading=0)
            if margins is not None and fades:
                flat[margins < 0] = PALE + FADED * (flat[margins < 0] - PALE)
            images.append(raster.shaded(flat, 0.15 if surface.is_inner else 0.4, behind))
        return images

    def margins(self, shown: SurfaceMap) -> list[Array | None]:
        """For each view, an image that is positive where the map is significant, and NaN off it."""
        if shown.p is None:
            return [None] * len(self.views)
        return list(self.seen(shown.name, np.log(shown.alpha / shown.p) + 1e-9))

    def seen(self, name: str, values: Scalars) -> list[Array]:
        """For each view, an image of values at the boundary's vertices, where this map is drawn."""
        vertices = self._data.surface_of(name).vertices
        return [raster.values(values[vertices]) for raster in self._rasters[name]]
