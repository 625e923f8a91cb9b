"""Fitting one case from the template, or all the visits of one subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ...findings import VERDICTS, Finding
from ...srep.assessment import assessed
from ...srep.grid import ControlPoints, Grid
from ...srep.model import SRep
from ...srep.quality import Quality
from ...srep.refinement import refine
from ...surface.model import PosedSurface
from ..options import StudyOptions
from ..seam.fit import Fit
from ..seam.orientation import STRANGER
from ..seam.procrustes import MIRROR, alignment, degrees_between
from ..seam.template import OrientedCase
from .pictures import case_picture, misses_of
from .registration import TemplateRegistration
from .stored import as_fit
from .template import grid_axes, mirrored
from .visits import share_sheet

APPROACH = 2
SAME_SHEET = 35  # degrees, between a case's own grid and the template's
OWN_FIT = Finding(
    "case.own_fit", "check", "the refit from the mean fitted worse, so its own fit was kept"
)
OTHER_SHEET = Finding(
    "case.ambiguous",
    "check",
    "its own sheet lies across the cohort's, so it is left out of the statistics",
    excludes=True,
)
SHARED_SHEET = Finding("case.shared_sheet", "note", "it shares a sheet with its other visits")
UNMATCHED_VISIT = Finding(
    "case.visit",
    "check",
    "it could not be matched to the subject's other visits, so it has a sheet of its own",
)


def finish_cases(
    cases: Sequence[OrientedCase], template: ControlPoints, settings: StudyOptions
) -> list[Fit]:
    """The fits of one case, or of a subject's visits, in correspondence with the template."""
    fitters = [_CaseFitter(case, template, settings) for case in cases]
    alone = [fitter.alone() for fitter in fitters]
    usable = [index for index, srep in enumerate(alone) if _can_share_a_sheet(_quality(srep))]
    if len(usable) > 1:
        surfaces = [fitters[index].posed for index in usable]
        fits = [alone[index].control_points for index in usable]
        for index, points in zip(usable, share_sheet(alone[0].grid, surfaces, fits)):
            shared = None if points is None else fitters[index].assessed(points)
            if shared is None or _quality(shared).verdict == "failed":
                alone[index] = alone[index].with_findings([UNMATCHED_VISIT])
            else:
                alone[index] = shared.with_findings([SHARED_SHEET])
    return [fitter.finished(srep) for fitter, srep in zip(fitters, alone)]


class _CaseFitter:
    """Works on the template's side: a case of the other is mirrored, and then mirrored back."""

    def __init__(self, case: OrientedCase, template: ControlPoints, settings: StudyOptions) -> None:
        self.template = template
        self.settings = settings
        self.orientation = case.orientation
        self.grid = Grid(settings.lines, settings.steps)
        flip = MIRROR if case.orientation.mirrors else np.eye(4)
        self.posed = PosedSurface.of(
            replace(case.surface, mesh=case.surface.mesh.transformed(flip))
        )
        self.draft = mirrored(self.grid, case.draft) if case.orientation.mirrors else case.draft
        self._belongs = STRANGER not in case.orientation.findings  # the template is a guide to it
        self.to_aligned = case.orientation.matrix @ flip[:3, :3]

    def alone(self) -> SRep:
        """Its refit from the template, unless its own fit is much the better."""
        if not (self.settings.refit and self.settings.refine and self._belongs):
            return self._own_fit()
        register = _registration(self.grid, self.template.tobytes())
        start = register((self.to_aligned @ self.posed.pose.axes).T, self.posed.samples)
        refit = self._refined(start, APPROACH)
        if not any(
            finding.topic == "sheet" and finding.severity != "note" for finding in refit.findings
        ):
            return refit
        unguided = self._own_fit()
        is_much_worse = _is_much_worse(_quality(refit), _quality(unguided))
        return unguided.with_findings([OWN_FIT]) if is_much_worse else refit

    def _own_fit(self) -> SRep:
        """The network's grid, in the labelling that lies most as the template's does."""
        labellings = self.draft[self.grid.symmetries]
        placed = labellings @ self.to_aligned.T
        points = labellings[(placed - self.template).var(1).sum(1).argmin()]
        turn = degrees_between(alignment(points, self.template, False)[:3, :3], self.to_aligned)
        srep = (
            self._refined(self.posed.pose.to_local(points), 0)
            if self.settings.refine
            else self.assessed(points)
        )
        lies_across = turn > SAME_SHEET and self._belongs
        return srep.with_findings([OTHER_SHEET] if lies_across else [])

    def _refined(self, start: ControlPoints, approach: int) -> SRep:
        points = refine(self.grid, start, self.posed.mesh, self.posed.smooth_samples, approach)
        return self.assessed(self.posed.pose.to_world(points))

    def assessed(self, points: ControlPoints) -> SRep:
        """The s-rep of these control points, with its quality."""
        return assessed(SRep.of(self.grid, points), self.posed)

    def finished(self, srep: SRep) -> Fit:
        """With its picture and its orientation's findings, in its native space."""
        to_template = alignment(srep.control_points, self.template, scale=False)[:3, :3]
        from_up = grid_axes(self.grid, self.template).T @ to_template
        scale = SRep.of(self.grid, self.template).thickness
        misses = misses_of(self.posed.surface.mesh, srep)
        picture = case_picture(misses, srep, from_up, scale)
        srep = srep.with_findings(self.orientation.findings)
        mirrors = self.orientation.mirrors
        native = srep.transformed(MIRROR) if mirrors else srep
        return as_fit(
            native, picture, np.column_stack([misses.points, misses.distances]), mirrors, {}
        )


@lru_cache(maxsize=16)
def _registration(grid: Grid, template: bytes) -> TemplateRegistration:
    return TemplateRegistration(grid, np.frombuffer(template).reshape(-1, 3))


def _quality(srep: SRep) -> Quality:
    assert srep.quality is not None
    return srep.quality


def _can_share_a_sheet(quality: Quality) -> bool:
    """Whether it is a usable fit that lies as the template does."""
    return quality.verdict != "failed" and not any(finding.excludes for finding in quality.findings)


def _is_much_worse(refit: Quality, own: Quality) -> bool:
    if VERDICTS.index(refit.verdict) <= VERDICTS.index(own.verdict):
        return False
    further_off = refit.mean_distance_mm > 2 * own.mean_distance_mm
    return refit.verdict == "failed" or further_off
