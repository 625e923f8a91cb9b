"""What a worker does for one case."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..geometry.arrays import Array
from ..srep.assessment import assessed
from ..srep.fitting import SRepFitter
from ..srep.model import SRep
from ..srep.quality import FAILED, VERDICTS
from ..surface.loading import load_surface
from ..surface.posed import PosedSurface
from ..surface.selection import Selection
from .cache import Fit
from .correspondence.registration import TemplateRegistration
from .correspondence.template import MIRROR, alignment, size
from .export.pictures import case_picture
from .options import Settings

MOST_SIZE_RATIO = 5
OTHER_UNITS = "its size is far from the others', so it is left out of the statistics; is it in other units than mm?"
UNDECLARED_MIRROR = "it looks like a mirror image of the others, so it was mirrored; if sides are pooled, add a side column"
WRONG_SIDE = "it looks like a mirror image of the others on its side, so it is left out of the statistics; is its side right?"


def first_fit(path: Path, selection: Selection, settings: Settings) -> Fit:
    """The case on its own. Only a failed fit gets its picture here; the others get theirs once they are settled."""
    surface = load_surface(path, selection)
    srep = SRepFitter(
        settings.lines, settings.steps, settings.refine, None, settings.model, settings.device
    ).fit(surface)
    assert srep.quality is not None
    if srep.quality.verdict != FAILED:
        return Fit(srep)
    to_view = alignment(srep.control_points, srep.grid.on_unit_ball(0.8), scale=False)
    return Fit(srep, case_picture(surface.mesh, srep, to_view, srep.thickness))


def second_fit(
    path: Path,
    selection: Selection,
    settings: Settings,
    first: SRep,
    template: Array,
    other_side: bool | None,
) -> Fit:
    """The case in correspondence with the template, in its native space.

    `other_side` is what the table says, if anything. It is never overruled; without it, the shape itself decides.
    """
    grid, surface, mirror, doubts = first.grid, load_surface(path, selection), bool(other_side), []

    def placed(mirror: bool) -> TemplateRegistration:
        flip = MIRROR if mirror else np.eye(4)
        posed = PosedSurface.of(replace(surface, mesh=surface.mesh.transformed(flip)))
        return TemplateRegistration(
            grid, template, posed.pose.to_local(first.transformed(flip).control_points), posed
        )

    def srep_of(control_points: Array) -> SRep:
        return assessed(
            SRep(*grid.spoke_tables(placings.posed.pose.to_world(control_points)), "LPS"),
            placings.posed,
        )

    placings = placed(mirror)
    if placings.is_mirror_image():
        doubts.append(UNDECLARED_MIRROR if other_side is None else WRONG_SIDE)
        if other_side is None:
            mirror, placings = True, placed(True)
    if not settings.scale and abs(np.log10(size(first.control_points) / size(template))) > np.log10(
        MOST_SIZE_RATIO
    ):
        doubts.append(OTHER_UNITS)
    control_points, more = placings.settled(settings.refit and settings.refine)
    srep = srep_of(control_points)
    if _is_much_worse(srep, first):
        srep, more = (
            srep_of(placings.first),
            [*more, "the refit from the mean fitted worse, so its own fit was kept"],
        )
    to_view, scale = (
        alignment(srep.control_points, template, scale=False),
        SRep(*grid.spoke_tables(template)).thickness,
    )
    picture = case_picture(placings.posed.surface.mesh, srep, to_view, scale)
    srep = srep.doubted(*doubts, *more)
    return Fit(
        srep.transformed(MIRROR) if mirror else srep,
        picture,
        mirror,
        WRONG_SIDE in doubts or OTHER_UNITS in doubts,
    )


def _is_much_worse(second: SRep, first: SRep) -> bool:
    assert second.quality is not None
    assert first.quality is not None
    worse_verdict = VERDICTS.index(second.quality.verdict) > VERDICTS.index(first.quality.verdict)
    return second.quality.verdict == FAILED or (
        worse_verdict and second.quality.mean_distance_mm > 2 * first.quality.mean_distance_mm
    )
