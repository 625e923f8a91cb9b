"""The report's pictures of the mean and of its modes, with what is written over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ..geometry.arrays import Array, dot, unit
from ..geometry.drawing import (
    GREY,
    SIGNED_RAMP,
    THICKNESS_RAMP,
    Camera,
    Raster,
    Size,
    coloured,
    jpeg,
)
from ..study.finished.model import Study
from ..study.finished.modes import ENDS
from .views import View, cameras, views

MEAN_SIZE = (480, 260)
KEY_SIZE = (720, 400)
MODE_SIZE = (220, 220)  # at most
LABEL_GAP = 16  # pixels
MOST_LABELS = 24


@dataclass(frozen=True, eq=False)
class Panel:
    """A picture, its caption, and the anatomical directions across it."""

    title: str
    jpeg: bytes
    size: Size
    arrows: dict[str, Array]

    @classmethod
    def of(cls, title: str, image: Array, view: View) -> Panel:
        """An image from this view."""
        return cls(title, jpeg(image), (image.shape[1], image.shape[0]), view.arrows)


class MeanPanels:
    """The mean's thickness, and the key to its grid."""

    ramp = THICKNESS_RAMP

    def __init__(self, study: Study) -> None:
        self._representation = representation = study.representation
        self._points = points = study.data.mean_points
        self._mean = mean = study.data.mean
        self._from_up, _, self._edge_on, _ = views(study, points)
        self._key_camera = Camera.framing(
            mean.boundary.vertices, self._from_up.rotation, KEY_SIZE, 0.88
        )
        self.range = (
            None if mean.thickness is None else (mean.thickness.min(), mean.thickness.max())
        )
        self.directions = (
            representation.in_words(points, study.anatomy)
            if study.anatomy.directions
            else "The cases do not share a pose in the scanner, "
            "so no anatomical direction is known."
        )

    @cached_property
    def panels(self) -> list[Panel]:
        """The mean, from one side and edge on."""
        boundary = self._mean.boundary
        panels = []
        for view in (self._from_up, self._edge_on):
            camera = Camera.framing(boundary.vertices, view.rotation, MEAN_SIZE)
            image = self._representation.picture(self._mean, camera)
            panels.append(Panel.of(view.title, image, view))
        return panels

    @property
    def key(self) -> Panel:
        """The boundary that `lines` are drawn over."""
        image = Raster(self._key_camera, self._mean.boundary).painted(GREY + 20, shading=0.35)
        return Panel.of(self._from_up.title, image, self._from_up)

    @property
    def lines(self) -> list[dict[str, Any]]:
        """Each line's points, and where its number goes."""
        points = self._key_camera.place(self._representation.key_lines(self._points))
        ends = points[:, -1]
        labels = ends + LABEL_GAP * unit(ends - points[:, 0])
        every = -(-len(points) // MOST_LABELS)
        return [
            {
                "points": path.round(1).tolist(),
                "label": label.round(1),
                "labelled": line % every == 0,
            }
            for line, (path, label) in enumerate(zip(points, labels))
        ]


class ModePanels:
    """Each mode's two ends, from the up side and edge on, at one scale."""

    ramp = SIGNED_RAMP

    def __init__(self, study: Study) -> None:
        numbers = study.shown_modes
        modes = study.modes
        middle = modes.shape(1, 0)
        shapes = {
            (mode, end): modes.shape(mode, end).boundary
            for mode, end in product(numbers, ENDS.values())
        }
        offsets = {
            key: dot(shape.vertices - middle.boundary.vertices, middle.boundary.vertex_normals)
            for key, shape in shapes.items()
        }
        self.reach = max(float(np.abs(list(offsets.values())).max()), 1e-3)
        from_up, _, edge_on, _ = views(study, modes.points(1, 0))
        every_vertex = np.concatenate([shape.vertices for shape in shapes.values()])
        both = cameras(every_vertex, [edge_on, from_up], *MODE_SIZE)

        is_closed = study.representation.is_closed

        def column(key: tuple[int, int]) -> Array:
            colours = coloured(offsets[key], -self.reach, self.reach, self.ramp)
            return np.vstack(
                [Raster(camera, shapes[key], is_closed).painted(colours, 0.5) for camera in both]
            )

        self.panels = [
            Panel.of(
                f"Mode {mode}: {modes.explained[mode - 1]:.0%} of the variance",
                np.hstack([column((mode, end)) for end in ENDS.values()]),
                from_up,
            )
            for mode in numbers
        ]
