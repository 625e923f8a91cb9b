"""Maps on the mean shape, from four sides, at print quality."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, SubFigure

from ....geometry.arrays import Scalars
from ...export.drawing import Camera, Raster
from ...export.views import View, views
from ...model import Study

PAGE_WIDTH = 7.1  # inches: two columns of a journal
PIXELS = 520  # across a view
COMPASS = 0.36  # of a view's width, below it


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """One row of a figure.

    Attributes:
        title: Over the row.
        label: Of its colour bar.
        values: At the vertices of the mean's boundary.
        outline: Positive inside the region to outline, if there is one.
        limits: Of the colours. Without them, the colours are signed and centred on zero.
    """

    title: str
    label: str
    values: Scalars
    outline: Scalars | None = None
    limits: tuple[float, float] | None = None


class SurfacePainter:
    """Casts the rays once for all of a study's maps. Every view has the same scale."""

    def __init__(self, study: Study) -> None:
        boundary = study.data.mean.boundary
        self._views = views(study.data.mean, study.anatomy)
        extents = np.ptp(boundary.vertices @ self._views[0].rotation.T, axis=0)
        size = PIXELS, int(PIXELS * extents[1:].max() / extents[0]) + 2
        self._pixels_in_a_mm = 0.94 * PIXELS / extents[0]
        self._rasters = [
            Raster(Camera.framing(boundary.vertices, view.rotation, size), boundary)
            for view in self._views
        ]
        self._aspect = size[1] / size[0]

    def figure(self, maps: Sequence[SurfaceMap]) -> Figure:
        """A row of views for each map, and under the last the anatomical axes and a scale."""
        view_width = 0.85 * PAGE_WIDTH / len(self._views)
        heights = [view_width * self._aspect + 0.45] * len(maps)
        heights[-1] += view_width * COMPASS
        figure = Figure((PAGE_WIDTH, sum(heights)), layout="constrained")
        rows = figure.subfigures(len(maps), squeeze=False, height_ratios=heights)[:, 0]
        for row, shown in zip(rows, maps):
            panels = self._paint(row, shown)
        for axes, view in zip(panels, self._views):
            axes.set_ylim(bottom=-COMPASS * PIXELS)
            _compass(axes, view)
        self._scale_bar(panels[0])
        return figure

    def _paint(self, row: SubFigure, shown: SurfaceMap) -> list[Axes]:
        reach = max(float(np.abs(shown.values).max()), 1e-9)
        ramp = matplotlib.colormaps["viridis" if shown.limits else "RdBu_r"]
        scale = ScalarMappable(Normalize(*shown.limits or (-reach, reach)), ramp)
        colours = 255 * scale.to_rgba(shown.values)[:, :3]
        panels = list(row.subplots(1, len(self._views)))
        for axes, view, raster in zip(panels, self._views, self._rasters):
            axes.imshow(raster.painted(colours, shading=0.45).astype(np.uint8), origin="lower")
            inside = None if shown.outline is None else raster.values(shown.outline)
            if inside is not None and np.nanmin(inside) < 0 < np.nanmax(inside):
                axes.contour(inside, [0], colors="black", linewidths=0.8)
            axes.set_title(view.title, fontsize="small", pad=2)
            axes.set_axis_off()
        row.suptitle(shown.title, x=0.005, ha="left", fontweight="bold", fontsize="medium")
        row.colorbar(scale, ax=panels, label=shown.label, fraction=0.04, pad=0.02, aspect=12)
        return panels

    def _scale_bar(self, axes: Axes) -> None:
        length = 10 ** np.floor(np.log10(0.3 * PIXELS / self._pixels_in_a_mm))
        axes.plot(
            [0, length * self._pixels_in_a_mm],
            [-0.02 * PIXELS] * 2,
            color="black",
            linewidth=1.2,
            scalex=False,
            scaley=False,
        )
        axes.text(0, -0.04 * PIXELS, f"{length:g} mm", va="top", fontsize="x-small")


def _compass(axes: Axes, view: View) -> None:
    centre = PIXELS * np.array([0.55, -COMPASS / 2])
    for name, direction in view.arrows.items():
        tip = centre + 0.1 * PIXELS * direction
        arrow = {
            "arrowstyle": "-|>",
            "color": "0.25",
            "linewidth": 0.7,
            "shrinkA": 0,
            "shrinkB": 0,
            "mutation_scale": 6,
        }
        axes.annotate("", tip, centre, arrowprops=arrow)
        sideways, upward = np.rint(1.2 * direction).astype(int) + 1
        across = ("right", "center", "left")[sideways]
        level = ("top", "center", "bottom")[upward]
        x, y = tip + 4 * direction
        axes.text(x, y, name, ha=across, va=level, fontsize="x-small", color="0.25")
