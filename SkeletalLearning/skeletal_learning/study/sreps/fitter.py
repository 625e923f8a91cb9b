"""The fitter of a study's s-reps. `Fitter` says what each member is for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Array
from ...io.storage import array_digest, digest, file_digest
from ...network.weights_file import weights_path
from ...roster.cases import Case
from ...srep.fitting import SRepFitter
from ...srep.grid import ControlPoints, Grid
from ...srep.interpolation import resample_control_points
from ...srep.model import SRep
from ...srep.options import SRepOptions
from ...surface.model import PosedSurface, Surface
from ...version import __version__
from ..options import StudyOptions
from ..seam.fit import Fit
from ..seam.protocols import MatchStore
from ..seam.template import Orientation, OrientedCase, Template
from .fitting import finish_cases
from .orientation import best_matches, orient_cases
from .pose_search import PoseSearch
from .survey import adopted, cohort_findings, find_template
from .template import Cohort


class CohortFitter:
    """Drafts each case by the network alone, and then refines it from the cohort's template."""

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
        self,
        cases: Sequence[Case],
        drafts: Iterable[ControlPoints],
        keys: Sequence[str],
        template: Template | None,
        store: MatchStore,
    ) -> tuple[Template, list[Orientation], list[Finding]]:
        """An excluded visit has no say in the template, which would move the other visits."""
        cohort = Cohort.of(self.grid, drafts, [case.side for case in cases])
        counting = np.array([not case.is_an_excluded_visit for case in cases])
        counting |= not counting.any()
        if template:
            template = adopted(template, cohort.only(counting))
        else:
            as_scanned = np.array([case.labelling == "scanner" for case in cases])
            template = find_template(cohort.only(counting), as_scanned[counting])
        cohort = cohort.for_template(template)
        matches = _matches(cohort, keys, template, store)
        labellings = [case.labelling for case in cases]
        orientations, template = orient_cases(
            cohort, template, matches, labellings, self.settings.scale
        )
        return (
            template,
            orientations,
            cohort_findings(cohort, template, [case.id for case in cases]),
        )

    def finished(self, cases: Sequence[OrientedCase], template: ControlPoints) -> list[Fit]:
        return finish_cases(cases, template, self.settings)


def _matches(
    cohort: Cohort, keys: Sequence[str], template: Template, store: MatchStore
) -> list[Array]:
    """The `best_matches` of the drafts with these keys. Only those that are new are found."""
    pose = [] if template.from_scanner is None else [template.from_scanner]
    of_template = digest([__version__, array_digest(template.points, *pose)])
    matches = store.get_matches(of_template)
    if matches.keys() != set(keys):
        search = PoseSearch(cohort.grid, template)
        for key, shape in zip(keys, cohort.shapes):
            if key not in matches:
                matches[key] = best_matches(search.candidates(shape), template)
        store.put_matches(of_template, {key: matches[key] for key in keys})
    return [matches[key] for key in keys]
