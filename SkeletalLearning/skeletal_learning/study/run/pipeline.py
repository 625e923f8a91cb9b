"""A run's stages: draft each case, find each structure's template, refit from it, and align."""

from __future__ import annotations

import platform
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from ...errors import InputError
from ...io.storage import array_digest, digest
from ...parallel.executors import Task, Workers
from ...progress import Progress
from ...version import __version__
from ..finished.alignment import Aligned, Aligner
from ..finished.model import CaseResult, Study, release_findings
from ..folder.cache import FitCache
from ..representations import representation_of
from ..seam.fit import Fit
from ..seam.template import Orientation, OrientedCase
from .drafting import Draft, Drafter
from .planning import Plan, RunContext

STILL_THERE = 0.9  # of the cases that a large study's template was made from, if it is to stand


@dataclass(frozen=True, eq=False)
class _Group:
    """Cases that are fitted together: one, or a subject's visits. Each has a key for its fit."""

    plan: Plan
    drafts: Sequence[Draft]
    orientations: Sequence[Orientation]
    keys: list[str]


class Pipeline:
    """Takes the cases of one or more structures through the stages."""

    def __init__(
        self, context: RunContext, plans: Sequence[Plan], workers: Workers, progress: Progress
    ) -> None:
        self._context = context
        self._representation = representation_of(context.settings)
        self._workers = workers
        self._progress = progress
        self._drafter = Drafter(context.fitter, context.contents, workers, progress)
        self._caches = {plan: self._cache(plan) for plan in plans}

    def studies(self) -> list[Study]:
        """Each plan's results. Those that it keeps stand as they are."""
        drafts = {
            plan: [
                self._drafter.start(case, cache)
                for case in plan.cases
                if case.id not in plan.results
            ]
            for plan, cache in self._caches.items()
        }
        every_draft = [draft for of_plan in drafts.values() for draft in of_plan]
        self._drafter.read(
            [draft for draft in every_draft if draft.key and not draft.arrays], "fitting"
        )
        groups = (group for plan in drafts for group in self._groups(plan, drafts[plan]))
        self._finish([group for group in groups if not self._is_cached(group)], len(every_draft))
        for plan in drafts:
            for draft in drafts[plan]:
                if draft.error:
                    plan.results[draft.case.id] = CaseResult(draft.case, error=draft.error)
        return list(map(self._study, drafts))

    def forget_other_fits(self) -> None:
        """Remove the stored fits and drafts that this run had no use for."""
        for plan, cache in self._caches.items():
            cache.keep_only(result.key for result in plan.results.values())

    def _cache(self, plan: Plan) -> FitCache:
        earlier = plan.last.results if plan.last else []
        fits = {result.key: result.fit for result in earlier if result.fit}
        return FitCache(plan.folder, self._representation, fits)

    def _groups(self, plan: Plan, drafts: Sequence[Draft]) -> Iterator[_Group]:
        drafts = [draft for draft in drafts if draft.arrays]
        if not drafts:
            return
        together = defaultdict(list)
        for draft, orientation in zip(drafts, self._oriented(plan, drafts)):
            is_doubted = any(finding.excludes for finding in orientation.findings)
            visits = draft.case.fitted_with, orientation.mirrors
            together[draft.case.id if is_doubted else visits].append((draft, orientation))
        assert plan.template is not None
        against = array_digest(plan.template.points), self._context.fitter.fit_key
        for members in together.values():
            members.sort(key=lambda member: member[0].key)
            work = digest([against, [(draft.key, _record(pose)) for draft, pose in members]])
            keys = [digest([work, index]) for index in range(len(members))]
            yield _Group(plan, [draft for draft, _ in members], [pose for _, pose in members], keys)

    def _oriented(self, plan: Plan, drafts: Sequence[Draft]) -> list[Orientation]:
        """Give the plan its template, and find how each case lies on it."""
        sources = [
            digest([draft.key, draft.case.side, draft.case.labelling])[:12] for draft in drafts
        ]
        standing = plan.standing.template if plan.standing else None
        if plan.standing and standing and plan.mean is None:
            still_there = len(set(sources) & set(standing.sources))
            if plan.template or still_there >= STILL_THERE * max(len(set(standing.sources)), 1):
                plan.template, plan.target = standing, plan.standing.target
        template, orientations, findings = self._context.fitter.oriented(
            [draft.case for draft in drafts],
            (draft.points for draft in drafts),
            [draft.key for draft in drafts],
            plan.template,
            self._caches[plan],
        )
        plan.template = template if plan.template else replace(template, sources=sources)
        plan.findings += findings
        return orientations

    def _is_cached(self, group: _Group) -> bool:
        fits = list(map(self._caches[group.plan].get, group.keys))
        if all(fits):
            self._record(group, fits)
        return all(fits)

    def _record(self, group: _Group, fits: Sequence[Fit | None]) -> None:
        for draft, key, fit in zip(group.drafts, group.keys, fits):
            content = self._context.contents.digest(draft.case.path) or ""
            group.plan.results[draft.case.id] = CaseResult(draft.case, fit, key, content)

    def _finish(self, groups: Sequence[_Group], total: int) -> None:
        waiting = [draft for group in groups for draft in group.drafts]
        self._drafter.read(
            [draft for draft in waiting if not draft.cache.has_surface(draft.key)], "reading"
        )
        done = total - len(waiting)
        self._progress("refitting", done, total, "")
        for group, outcome in self._workers.run(self._context.fitter.finished, _tasks(groups)):
            if isinstance(outcome, InputError):
                for draft in group.drafts:
                    draft.error = outcome
            else:
                self._record(group, list(map(self._caches[group.plan].put, group.keys, outcome)))
            done += len(group.drafts)
            self._progress("refitting", done, total, group.drafts[0].case.id)

    def _study(self, plan: Plan) -> Study:
        settings = self._context.settings
        results = [plan.results[case.id] for case in plan.cases]
        for result in results:
            if result.fit and not self._caches[plan].get(result.key):
                self._caches[plan].put(result.key, result.fit)  # it is a reference's
        aligned = Aligned(results, plan.mean, plan.target)
        if plan.template:
            aligner = Aligner(results, self._representation.rigid_points, settings.scale)
            aligned = aligner.aligned(plan.template.points, plan.mean, plan.target)
        study = Study(
            plan.folder,
            settings,
            aligned.results,
            aligned.mean,
            plan.template,
            self._provenance(),
            target=aligned.target,
        )
        return replace(study, findings=(*plan.findings, *release_findings(study.included)))

    def _provenance(self) -> dict[str, str]:
        """The versions and the weights that a methods section names."""
        from vtkmodules.vtkCommonCore import vtkVersion

        weights = self._context.settings.model or "shipped"
        return {
            "SkeletalLearning": __version__,
            "Python": platform.python_version(),
            "VTK": vtkVersion.GetVTKVersion(),
            **{name: str(import_module(name).__version__) for name in ("numpy", "scipy")},
            "weights": f"{weights}, SHA-256 {self._context.fitter.weights[:16]}",
        }


def _tasks(groups: Sequence[_Group]) -> Iterator[Task[_Group]]:
    """A group whose surfaces could not all be read again fails as a whole."""
    for group in groups:
        error = next((draft.error for draft in group.drafts if draft.error), None)
        for draft in group.drafts:
            draft.error = error
        if group.plan.template and not error:
            cases = [
                OrientedCase(draft.cache.get_surface(draft.key), draft.points, orientation)
                for draft, orientation in zip(group.drafts, group.orientations)
            ]
            yield Task(group, (cases, group.plan.template.points), len(cases))


def _record(orientation: Orientation) -> list[object]:
    findings = [finding.record() for finding in orientation.findings]
    return [orientation.matrix.round(6).tolist(), findings]
