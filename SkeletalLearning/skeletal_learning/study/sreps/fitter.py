"""The fitter of a study's s-reps. `Fitter` says what each member is for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Array
from ...io.storage import file_digest
from ...network.weights_file import weights_path
from ...srep.fitting import SRepFitter
from ...srep.grid import ControlPoints, Grid
from ...srep.interpolation import resample_control_points
from ...srep.model import SRep
from ...srep.options import SRepOptions
from ...surface.loading import Accepted
from ...surface.model import PosedSurface, Surface
from ..options import StudyOptions
from ..seam.fit import Fit
from ..seam.orientation import CohortEvidence, best_matches, orient_cases
from ..seam.protocols import DraftedCase, MatchStore, kept_matches
from ..seam.survey import cohort_findings, cohort_frames
from ..seam.template import Orientation, OrientedCase, Template
from .fitting import finish_cases
from .pose_search import PoseSearch
from .survey import adopted, find_template
from .template import Cohort, grid_axes

TYPICAL = 0.2  # a case with this weight in the template helps to say what is usual


class CohortFitter:
    """Drafts each case by the network alone, and then refines it from the cohort's template."""

    accepted = Accepted()

    def __init__(self, settings: StudyOptions) -> None:
        self.settings = settings
        self.weights = file_digest(weights_path("srep", settings.model))
        self.draft_key: object = SRepOptions.of(settings.record()).record() | {
            "model": self.weights
        }
        self.fit_key: object = settings.refit

    @property
    def grid(self) -> Grid:
        return Grid(self.settings.lines, self.settings.steps)

    def drafting(self) -> Callable[[Surface], ControlPoints]:
        network = SRepFitter(replace(self.settings, refine=False))

        def draft(surface: Surface) -> ControlPoints:
            posed = PosedSurface.of(surface)
            return posed.pose.to_world(network.control_points(posed))

        return draft

    def read_template(self, path: Path) -> Template:
        srep = SRep.load(path)
        return Template(resample_control_points(srep.control_points, srep.grid, self.grid))

    def oriented(
        self, drafts: Sequence[DraftedCase], template: Template | None, store: MatchStore
    ) -> tuple[Template, list[Orientation], list[Finding]]:
        """An excluded visit has no say in the template, which would move the other visits."""
        cases = [draft.case for draft in drafts]
        shapes = (draft.points for draft in drafts)
        cohort = Cohort.of(self.grid, shapes, [case.side for case in cases])
        counting = np.array([not case.is_an_excluded_visit for case in cases])
        counting |= not counting.any()
        if template:
            template = adopted(template, cohort.only(counting))
        else:
            as_scanned = np.array([case.labelling == "scanner" for case in cases])
            template = find_template(cohort.only(counting), as_scanned[counting])
        cohort = cohort.for_template(template)
        keys = [draft.key for draft in drafts]
        matches = kept_matches(store, template, keys, partial(_matches, cohort, template))
        evidence = CohortEvidence(
            cohort.hands,
            cohort.sizes,
            typical=cohort.typicality(cohort.matches(template.points)[1].min(1)) > TYPICAL,
            frames=cohort.frames(template),
            axes=grid_axes(self.grid, template.points),
        )
        labellings = [case.labelling for case in cases]
        orientations, template = orient_cases(
            evidence, template, matches, labellings, self.settings.scale
        )
        frames = evidence.frames or cohort_frames(cohort.silhouettes)
        ids = [case.id for case in cases]
        return template, orientations, cohort_findings(frames, cohort.hands, template, ids)

    def finished(self, cases: Sequence[OrientedCase], template: Template) -> list[Fit]:
        return finish_cases(cases, template.points, self.settings)


def _matches(cohort: Cohort, template: Template, rows: Sequence[int]) -> Iterator[Array]:
    search = PoseSearch(cohort.grid, template)
    for shape in compress(cohort.shapes, np.isin(np.arange(len(cohort.shapes)), rows)):
        yield best_matches(search.candidates(shape), template)
