"""Maps on the mean shape, from several sides, at print quality."""

from __future__ import annotations

from collections.abc import Sequence
from textwrap import wrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.ndimage import distance_transform_edt

from ...geometry.arrays import Scalars
from ...study.finished.model import Study
from ..maps import MapImages, SurfaceMap
from ..views import View, views

# In inches.
PAGE_WIDTH = 7.1  # two columns of a journal
VIEWS_WIDTH = 6.2
MOST_HEIGHT = 2.3  # of a view
LINE = 0.14  # of a title
TITLES = 0.24  # and the further room above a view,
COMPASS = 0.56  # and that below the last

PIXELS = 330  # in an inch
TITLE_LETTERS = 95


class SurfacePainter:
    """Draws all of a study's maps from the same views."""

    def __init__(self, study: Study, chosen: Sequence[str]) -> None:
        shown = views(study, study.data.mean_points, chosen)
        self._data = study.data
        self._width = VIEWS_WIDTH / len(shown)
        self._images = MapImages(study, shown, int(PIXELS * self._width), int(PIXELS * MOST_HEIGHT))
        camera = self._images.cameras[0]
        self._height = camera.size[1] / PIXELS
        self._inches_in_a_mm = float(np.linalg.norm(camera.to_pixels[0, :3])) / PIXELS

    def figure(self, maps: Sequence[SurfaceMap]) -> Figure:
        """A row of views for each map, and under the last the anatomical axes and a scale."""
        titles = [wrap(shown.title, TITLE_LETTERS) for shown in maps]
        tops = COMPASS + np.cumsum(
            [self._height + TITLES + LINE * len(own) for own in titles[::-1]]
        )
        figure = Figure((PAGE_WIDTH, tops[-1]))
        for shown, lines, top, bottom in zip(maps[::-1], titles[::-1], tops, [COMPASS, *tops]):
            self._paint(figure, bottom, shown)
            inches = figure.dpi_scale_trans
            figure.text(
                0.04, top - 0.06, "\n".join(lines), transform=inches, weight="bold", va="top"
            )
        footer = _placed(figure, 0, 0, PAGE_WIDTH, COMPASS)
        footer.set(xlim=(0, PAGE_WIDTH), ylim=(0, COMPASS))
        footer.set_axis_off()
        for column, view in enumerate(self._images.views):
            _compass(footer, np.array([(column + 0.5) * self._width, COMPASS / 2]), view)
        self._scale_bar(footer)
        return figure

    def _paint(self, figure: Figure, bottom: float, shown: SurfaceMap) -> None:
        panels: list[Axes] = []
        for view, image, margins in zip(
            self._images.views, self._images.of(shown), self._images.margins(shown)
        ):
            axes = _placed(figure, len(panels) * self._width, bottom, self._width, self._height)
            axes.imshow(image.astype(np.uint8), origin="lower")
            if margins is not None and np.any(margins < 0) and np.any(margins > 0):
                axes.contour(margins, [0], colors="black", linewidths=0.6)
            axes.set_title(view.title, fontsize="small", pad=2)
            axes.set_axis_off()
            panels.append(axes)
        self._number(panels, shown)
        ramp = LinearSegmentedColormap.from_list("", np.array(shown.ramp) / 255)
        bar = _placed(
            figure, VIEWS_WIDTH + 0.08, bottom + 0.03, 0.08, min(self._height + 0.15, 1.3)
        )
        values = shown.values[self._data.surface_of(shown.name).vertices]
        passes = values.min() < shown.limits[0] or values.max() > shown.limits[1]
        scale = ScalarMappable(Normalize(*shown.limits), ramp)
        figure.colorbar(scale, bar, label=shown.unit, extend="both" if passes else "neither")

    def _number(self, panels: Sequence[Axes], shown: SurfaceMap) -> None:
        """Each region's number goes deepest inside it, in the view that shows most of it."""
        for number, vertices in shown.regions.items():
            members = 1.0 * np.isin(np.arange(len(shown.values)), vertices)
            seen = [image > 0.5 for image in self._images.seen(shown.name, members)]
            best = int(np.argmax([inside.sum() for inside in seen]))
            depths = distance_transform_edt(seen[best])
            if depths.any():
                row, column = np.unravel_index(depths.argmax(), depths.shape)
                is_small = depths.max() < 0.06 * PIXELS
                panels[best].annotate(
                    str(number),
                    (float(column), float(row)),
                    (5 * is_small, 5 * is_small),
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    weight="bold",
                    fontsize="small",
                    path_effects=[withStroke(linewidth=2, foreground="white")],
                )

    def _scale_bar(self, footer: Axes) -> None:
        length = 10 ** np.floor(np.log10(0.75 / self._inches_in_a_mm))
        left = VIEWS_WIDTH + 0.08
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
