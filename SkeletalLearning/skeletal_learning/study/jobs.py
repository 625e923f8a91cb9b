"""What a worker does for one case."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..findings import VERDICTS, Finding
from ..srep.assessment import assessed
from ..srep.fitting import SRepFitter
from ..srep.grid import ControlPoints
from ..srep.model import SRep
from ..srep.options import SRepOptions
from ..surface.loading import load_surface
from ..surface.model import PosedSurface
from ..surface.selection import Selection
from .cache import Fit
from .correspondence.registration import TemplateRegistration
from .correspondence.template import MIRROR, alignment, size
from .export.pictures import case_picture
from .options import StudyOptions

MOST_SIZE_RATIO = 5
OTHER_UNITS = Finding(
    "case.size",
    "check",
    "its size is far from the others', so it is left out of the statistics; "
    "is it in other units than mm?",
    True,
)
UNDECLARED_MIRROR = Finding(
    "case.mirrored",
    "check",
    "it looks like a mirror image of the others, so it was mirrored; "
    "if sides are pooled, add a side column",
)
WRONG_SIDE = Finding(
    "case.wrong_side",
    "check",
    "it looks like a mirror image of the others on its side, so it is left out of the statistics; "
    "is its side right?",
    True,
)
OWN_FIT = Finding(
    "case.own_fit", "check", "the refit from the mean fitted worse, so its own fit was kept"
)


def first_fit(path: Path, selection: Selection, options: SRepOptions) -> Fit:
    """The case on its own. Only a failed fit gets its picture here."""
    surface = load_surface(path, selection)
    fit = Fit(SRepFitter(options).fit(surface))
    if fit.quality.verdict != "failed":
        return fit
    to_view = alignment(fit.srep.control_points, fit.srep.grid.on_unit_ball(), scale=False)
    return replace(fit, picture=case_picture(surface.mesh, fit.srep, to_view, fit.srep.thickness))


def second_fit(
    path: Path,
    selection: Selection,
    settings: StudyOptions,
    first: SRep,
    template: ControlPoints,
    other_side: bool | None,
) -> Fit:
    """The case in correspondence with the template, in its native space.

    `other_side` is what the table says, if anything. Without it, the shape itself decides.
    """
    grid = first.grid
    surface = load_surface(path, selection)
    mirror = bool(other_side)
    findings = []

    def register(mirror: bool) -> TemplateRegistration:
        flip = MIRROR if mirror else np.eye(4)
        posed = PosedSurface.of(replace(surface, mesh=surface.mesh.transformed(flip)))
        own_points = posed.pose.to_local(first.transformed(flip).control_points)
        return TemplateRegistration(grid, template, own_points, posed)

    def srep_of(points: ControlPoints) -> SRep:
        return assessed(SRep.of(grid, registration.posed.pose.to_world(points)), registration.posed)

    registration = register(mirror)
    if registration.is_mirror_image():
        findings.append(UNDECLARED_MIRROR if other_side is None else WRONG_SIDE)
        if other_side is None:
            mirror = True
            registration = register(mirror)
    size_ratio = size(first.control_points) / size(template)
    if not settings.scale and max(size_ratio, 1 / size_ratio) > MOST_SIZE_RATIO:
        findings.append(OTHER_UNITS)
    points, doubts = registration.refit(settings.refit and settings.refine)
    findings += doubts
    srep = srep_of(points)
    if _is_much_worse(Fit(srep), Fit(first)):
        srep = srep_of(registration.first)
        findings.append(OWN_FIT)
    to_view = alignment(srep.control_points, template, scale=False)
    picture = case_picture(
        registration.posed.surface.mesh, srep, to_view, SRep.of(grid, template).thickness
    )
    srep = srep.with_findings(findings)
    return Fit(srep.transformed(MIRROR) if mirror else srep, picture, mirror)


def _is_much_worse(second: Fit, first: Fit) -> bool:
    worse_verdict = VERDICTS.index(second.quality.verdict) > VERDICTS.index(first.quality.verdict)
    further_off = second.quality.mean_distance_mm > 2 * first.quality.mean_distance_mm
    return second.quality.verdict == "failed" or (worse_verdict and further_off)
