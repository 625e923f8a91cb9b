"""What a page's viewer is given. templates/viewer.js draws it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..geometry.drawing import ERROR_RAMP, SIGNED_RAMP, THICKNESS_RAMP
from ..geometry.mesh import Mesh
from ..io.packing import packed
from ..study.finished.model import Study
from ..study.finished.modes import ENDS
from .maps import FADED, PALE, SurfaceMap
from .views import views


def scene(study: Study, maps: Sequence[SurfaceMap], with_modes: bool = False) -> dict[str, Any]:
    """The mean with these maps, its directions and views, and perhaps its modes."""
    data = study.data
    boundary = data.mean.boundary
    inner = [data.surface_of(name).mesh for name in data.maps if data.surface_of(name).is_inner]
    directions = study.anatomy.directions
    arms = {
        name: directions[name]
        for name in ("anterior", "superior", "lateral", "left")
        if name in directions
    }
    return {
        "boundary": _mesh(boundary) | {"normals": packed(boundary.vertex_normals)},
        "sheet": _mesh(inner[0]) if inner else None,
        "arms": [[name, way.tolist()] for name, way in arms.items()]
        or [["", way.tolist()] for way in study.representation.axes(data.mean_points).T],
        "armLength": 10 ** np.floor(np.log10(0.45 * np.ptp(boundary.vertices, axis=0).max())),
        "views": [[view.title, view.rotation.tolist()] for view in views(study, data.mean_points)],
        "maps": [*(_map(study, shown) for shown in maps), *(_modes(study) if with_modes else ())],
        "ramps": {"signed": SIGNED_RAMP, "plain": THICKNESS_RAMP, "missed": ERROR_RAMP[-1]},
        "fading": [FADED, PALE.tolist()],
    }


def _mesh(mesh: Mesh) -> dict[str, Any]:
    return {"vertices": packed(mesh.vertices), "faces": packed(mesh.faces)}


def _map(study: Study, shown: SurfaceMap) -> dict[str, Any]:
    surface = study.data.surface_of(shown.name)
    record = {
        "title": shown.title,
        "unit": shown.unit,
        "isOnSheet": surface.is_inner,
        "values": packed(shown.values[surface.vertices]),
        "limits": shown.limits,
    }
    if shown.p is None:
        return record
    p = shown.p[surface.vertices]
    return record | {
        "logP": packed(np.log(p)),
        "isFound": packed(1 * (p <= shown.alpha)),
        "alpha": shown.alpha,
    }


def _modes(study: Study) -> list[dict[str, Any]]:
    """Each with its shapes at both ends, and between them."""
    return [
        {
            "title": f"Mode {mode}: {study.modes.explained[mode - 1]:.0%} of the variance",
            "ends": list(ENDS.values()),
            "shapes": [
                packed(study.modes.shape(mode, deviations).boundary.vertices)
                for deviations in sorted([0, *ENDS.values()])
            ],
        }
        for mode in study.shown_modes
    ]
