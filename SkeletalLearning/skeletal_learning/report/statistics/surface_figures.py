"""Maps on the mean shape, from four sides, at print quality."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from ...geometry.arrays import Scalars
from ...geometry.drawing import FILL, Camera, Raster
from ...study.finished.model import Study
from ..views import View, views

PAGE_WIDTH = 7.1  # inches: two columns of a journal
PIXELS = 520  # across a view
VIEW_WIDTH = 1.55  # inches,
TITLES = 0.38  # and the room above a view,
COMPASS = 0.56  # and below the last


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """One row of a figure.

    Attributes:
        title: Over the row.
        label: Of its colour bar.
        values: At the vertices of the mean's boundary.
        outline: Positive inside the region to outline, if there is one.
        limits: Of the colours, which are signed if the lower is negative. Without limits, they
            are centred on zero and reach the largest value.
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
        self._views = views(study, study.data.mean_points)
        extents = np.ptp(boundary.vertices @ self._views[0].rotation.T, axis=0)
        size = PIXELS, int(PIXELS * extents[1:].max() / extents[0]) + 2
        self._inches_in_a_mm = FILL * VIEW_WIDTH / extents[0]
        is_closed = study.representation.is_closed
        self._rasters = [
            Raster(Camera.framing(boundary.vertices, view.rotation, size), boundary, is_closed)
            for view in self._views
        ]
        self._height = VIEW_WIDTH * size[1] / size[0]

    def figure(self, maps: Sequence[SurfaceMap]) -> Figure:
        """A row of views for each map, and under the last the anatomical axes and a scale."""
        row_height = self._height + TITLES
        figure = Figure((PAGE_WIDTH, COMPASS + len(maps) * row_height))
        for row, shown in enumerate(reversed(maps)):
            self._paint(figure, COMPASS + row * row_height, shown)
        footer = _placed(figure, 0, 0, PAGE_WIDTH, COMPASS)
        footer.set(xlim=(0, PAGE_WIDTH), ylim=(0, COMPASS))
        footer.set_axis_off()
        for column, view in enumerate(self._views):
            _compass(footer, np.array([(column + 0.55) * VIEW_WIDTH, COMPASS / 2]), view)
        self._scale_bar(footer)
        return figure

    def _paint(self, figure: Figure, bottom: float, shown: SurfaceMap) -> None:
        reach = max(float(np.abs(shown.values).max()), 1e-9)
        low, high = shown.limits or (-reach, reach)
        unsigned = "viridis" if shown.outline is None else "YlGn"  # a black outline must show
        ramp = matplotlib.colormaps["RdBu_r" if low < 0 else unsigned]
        scale = ScalarMappable(Normalize(low, high), ramp)
        colours = 255 * scale.to_rgba(shown.values)[:, :3]
        for column, (view, raster) in enumerate(zip(self._views, self._rasters)):
            axes = _placed(figure, column * VIEW_WIDTH, bottom, VIEW_WIDTH, self._height)
            axes.imshow(raster.painted(colours, shading=0.45).astype(np.uint8), origin="lower")
            inside = None if shown.outline is None else raster.values(shown.outline)
            if inside is not None and np.nanmin(inside) < 0 < np.nanmax(inside):
                axes.contour(inside, [0], colors="black", linewidths=0.8)
            axes.set_title(view.title, fontsize="small", pad=2)
            axes.set_axis_off()
        top = bottom + self._height
        figure.text(0.04, top + 0.2, shown.title, transform=figure.dpi_scale_trans, weight="bold")
        bar = _placed(
            figure, len(self._views) * VIEW_WIDTH + 0.08, bottom + 0.03, 0.08, self._height + 0.15
        )
        figure.colorbar(scale, bar, label=shown.label)

    def _scale_bar(self, footer: Axes) -> None:
        length = 10 ** np.floor(np.log10(0.5 * VIEW_WIDTH / self._inches_in_a_mm))
        left = len(self._views) * VIEW_WIDTH + 0.08
        footer.plot([left, left + length * self._inches_in_a_mm], [COMPASS / 2] * 2, color="black")
        footer.text(left, COMPASS / 2 - 0.04, f"{length:g} mm", va="top", fontsize="small")


def _placed(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Axes at a place that is given in inches."""
    across, up = figure.get_size_inches()
    return figure.add_axes((left / across, bottom / up, width / across, height / up))


def _compass(axes: Axes, centre: Scalars, view: View) -> None:
    for name, direction in view.arrows.items():
        tip = centre + 0.15 * direction
        arrow = {
            "arrowstyle": "-|>",
            "color": "0.25",
            "linewidth": 0.7,
            "shrinkA": 0,
            "shrinkB": 0,
            "mutation_scale": 6,
        }
        axes.annotate("", tuple(tip), tuple(centre), arrowprops=arrow)
        sideways, upward = np.rint(1.2 * direction).astype(int) + 1
        across = ("right", "center", "left")[sideways]
        level = ("top", "center", "bottom")[upward]
        x, y = tip + 0.015 * direction
        axes.text(x, y, name, ha=across, va=level, fontsize="x-small", color="0.25")
