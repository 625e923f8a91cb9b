"""A run's stages: draft each case, find each structure's template, refit from it, and align."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Array
from ..io.storage import array_digest, digest
from ..parallel.executors import Task, Workers
from ..progress import Progress
from ..srep.grid import Grid
from ..version import __version__
from .cache import Fit, FitCache
from .cases import Case
from .continuity import Inheritance
from .correspondence.labelling import Placing, best_matches, place_cases
from .correspondence.mean import Aligned, Aligner
from .correspondence.placement import Placer
from .correspondence.survey import adopted, cohort_findings, find_template
from .correspondence.template import Cohort, Template
from .drafting import Draft, Drafter
from .inputs import Contents
from .jobs import PlacedCase, finish_cases
from .model import CaseResult, Study
from .options import StudyOptions
from .provenance import provenance


@dataclass(eq=False)
class Plan:
    """One structure's study, as it is filled in."""

    folder: Path
    cases: list[Case]
    inheritance: Inheritance
    cache: FitCache
    template: Template | None = None
    results: dict[str, CaseResult] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    keys_used: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class _Group:
    """Cases that are finished together: one, or a subject's visits. Each has a key for its fit."""

    plan: Plan
    drafts: list[Draft]
    placings: list[Placing]
    keys: list[str]


class Pipeline:
    """Takes the cases of one or more structures through the stages."""

    def __init__(
        self, settings: StudyOptions, contents: Contents, workers: Workers, progress: Progress
    ) -> None:
        self.settings = settings
        self.contents = contents
        self.workers = workers
        self.progress = progress
        self.grid = Grid(settings.lines, settings.steps)
        self.drafter = Drafter(settings, contents, workers, progress)

    def studies(self, plans: Sequence[Plan]) -> list[Study]:
        """Each plan's results. Cases that are inherited stand as they are."""
        self._fit(plans)
        return list(map(self._study, plans))

    def _fit(self, plans: Sequence[Plan]) -> None:
        drafts = {
            plan: [
                self.drafter.start(case, plan.cache)
                for case in plan.cases
                if case.id not in plan.inheritance.kept
            ]
            for plan in plans
        }
        every_draft = [draft for own in drafts.values() for draft in own]
        self.drafter.read(
            [draft for draft in every_draft if draft.key and not draft.arrays], "fitting"
        )
        groups = (group for plan in plans for group in self._groups(plan, drafts[plan]))
        self._finish([group for group in groups if not self._is_cached(group)], len(every_draft))
        for plan in plans:
            for draft in drafts[plan]:
                plan.keys_used.add(draft.key)
                if draft.error:
                    plan.results[draft.case.id] = CaseResult(draft.case, error=draft.error)

    def _groups(self, plan: Plan, drafts: Sequence[Draft]) -> Iterator[_Group]:
        """Find the plan's template, and how each case lies on it."""
        drafts = [draft for draft in drafts if draft.arrays]
        plan.template = plan.inheritance.template
        if not drafts:
            return
        sides = [draft.case.side for draft in drafts]
        cohort = Cohort.of(self.grid, (draft.points for draft in drafts), sides)
        template = _template(plan.template, cohort, [draft.case for draft in drafts])
        cohort = cohort.for_template(template)
        plan.findings += cohort_findings(cohort, template, [draft.case.id for draft in drafts])
        matches = _matches(plan, template, cohort, [draft.key for draft in drafts])
        labellings = [draft.case.labelling for draft in drafts]
        placings, plan.template = place_cases(
            cohort, template, matches, labellings, self.settings.scale
        )

        together = defaultdict(list)
        for draft, placing in zip(drafts, placings):
            together[_visit_key(draft.case, placing) or draft.case.id].append((draft, placing))
        against = array_digest(plan.template.points), self.settings.refit
        for members in together.values():
            members.sort(key=lambda member: member[0].key)
            work = digest([against, [(draft.key, _record(placing)) for draft, placing in members]])
            keys = [digest([work, index]) for index in range(len(members))]
            yield _Group(
                plan, [draft for draft, _ in members], [placing for _, placing in members], keys
            )

    def _is_cached(self, group: _Group) -> bool:
        fits = list(map(group.plan.cache.get, group.keys))
        if all(fits):
            self._record(group, fits)
        return all(fits)

    def _record(self, group: _Group, fits: Sequence[Fit | None]) -> None:
        for draft, key, fit in zip(group.drafts, group.keys, fits):
            content = self.contents.digests[draft.case.path]
            group.plan.results[draft.case.id] = CaseResult(draft.case, fit, key, content)

    def _finish(self, groups: Sequence[_Group], total: int) -> None:
        waiting = [draft for group in groups for draft in group.drafts]
        self.drafter.read(
            [draft for draft in waiting if not draft.cache.has_surface(draft.key)], "reading"
        )
        done = total - len(waiting)
        self.progress("refitting", done, total, "")
        for group, outcome in self.workers.run(finish_cases, self._tasks(groups)):
            if isinstance(outcome, InputError):
                for draft in group.drafts:
                    draft.error = outcome
            else:
                self._record(group, list(map(group.plan.cache.put, group.keys, outcome)))
            done += len(group.drafts)
            self.progress("refitting", done, total, group.drafts[0].case.id)

    def _tasks(self, groups: Sequence[_Group]) -> Iterator[Task[_Group]]:
        for group in groups:
            error = next((draft.error for draft in group.drafts if draft.error), None)
            cases = []
            for draft, placing in zip(group.drafts, group.placings):
                draft.error = error
                if not error:
                    cases.append(
                        PlacedCase(draft.cache.get_surface(draft.key), draft.points, placing)
                    )
            if cases and group.plan.template:
                yield Task(group, (cases, group.plan.template.points, self.settings), len(cases))

    def _study(self, plan: Plan) -> Study:
        for case in plan.cases:
            kept = plan.inheritance.kept.get(case.id)
            if kept:
                plan.results[case.id] = replace(kept, case=case)
                if kept.fit and not plan.cache.get(kept.key):
                    plan.cache.put(kept.key, kept.fit)
        results = [plan.results[case.id] for case in plan.cases]
        plan.keys_used.update(result.key for result in results)
        inheritance = plan.inheritance
        aligned = Aligned(results, inheritance.mean, inheritance.target)
        if plan.template:
            aligner = Aligner(self.grid, results, self.settings.scale)
            aligned = aligner.aligned(plan.template.points, inheritance.mean, inheritance.target)
        return Study(
            plan.folder,
            self.settings,
            aligned.results,
            aligned.mean,
            plan.template,
            provenance(self.settings),
            (*inheritance.findings, *plan.findings),
            target=aligned.target,
        )


def _template(inherited: Template | None, cohort: Cohort, cases: Sequence[Case]) -> Template:
    """An excluded visit has no say in it, since that would move the subject's other visits."""
    counting = np.array([not case.is_an_excluded_visit for case in cases])
    counting |= not counting.any()
    if inherited:
        return adopted(inherited, cohort.only(counting))
    as_scanned = np.array([case.labelling == "scanner" for case in cases])
    return find_template(cohort.only(counting), as_scanned[counting])


def _matches(plan: Plan, template: Template, cohort: Cohort, drafts: Sequence[str]) -> list[Array]:
    """The `best_matches` of the drafts with these keys. Only those that are new are found."""
    pose = [] if template.from_scanner is None else [template.from_scanner]
    key = digest([__version__, array_digest(template.points, *pose)])
    plan.keys_used.add(key)
    matches = plan.cache.get_matches(key)
    if matches.keys() != set(drafts):
        placer = Placer(cohort.grid, template)
        for draft, shape in zip(drafts, cohort.shapes):
            if draft not in matches:
                matches[draft] = best_matches(placer.placements(shape), template)
        plan.cache.put_matches(key, {draft: matches[draft] for draft in drafts})
    return [matches[draft] for draft in drafts]


def _visit_key(case: Case, placing: Placing) -> tuple[object, ...] | None:
    """What a subject's visits have in common; None for a case that is fitted alone."""
    if case.time is None or case.exclude or any(finding.excludes for finding in placing.findings):
        return None
    return *case.series, placing.mirrors


def _record(placing: Placing) -> list[object]:
    return [placing.matrix.round(6).tolist(), [finding.record() for finding in placing.findings]]
