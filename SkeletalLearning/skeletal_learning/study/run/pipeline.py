"""A run's stages: draft each case, find each structure's template, refit from it, and align."""

from __future__ import annotations

import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain

from ...errors import InputError
from ...grouping import grouped, sampling_step
from ...io.storage import array_digest, digest
from ...parallel.executors import Task, Workers
from ...progress import Progress
from ...roster.cases import Case
from ...version import __version__
from ..finished.alignment import Aligned, Aligner
from ..finished.model import CaseResult, Study, release_findings
from ..folder.cache import FitCache
from ..representations import representation_of
from ..seam.fit import Fit
from ..seam.template import Orientation, OrientedCase
from .choosing import GLANCED_AT, Choice, choice_by_fits, choice_by_form
from .drafting import Draft, Drafter, finish_group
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

    def __init__(self, plans: Sequence[Plan], workers: Workers, progress: Progress) -> None:
        self._workers = workers
        self._progress = progress
        self._glanced: dict[Plan, dict[str, Draft]] = {}
        self._drafters: dict[str, Drafter] = {}
        self._caches = {plan: self._cache(plan) for plan in plans}

    def studies(self) -> list[Study]:
        """Each plan's results. An undecided one tries s-reps, unless its shapes rule them out."""
        plans = list(self._caches)
        undecided = [plan for plan in plans if plan.is_undecided]
        self._glance(undecided)
        trying = {plan: list(plan.findings) for plan in undecided if plan.is_undecided}
        self._fit(plans)
        for plan, findings in trying.items():
            choice = choice_by_fits(list(plan.results.values()))
            if choice.name != self._caches[plan].representation.name:
                plan.results, plan.template, plan.findings = {}, None, findings
            self._choose(plan, choice)
        self._fit([plan for plan in trying if not plan.results])
        return list(map(self._study, plans))

    def _choose(self, plan: Plan, choice: Choice | None) -> None:
        if choice:
            plan.choose(choice)
            if choice.name != self._caches[plan].representation.name:
                self._caches[plan] = self._cache(plan)

    def _glance(self, plans: Sequence[Plan]) -> None:
        """Draft a few of each plan's cases, whose form may make the choice at once."""
        drafts = {
            plan: self._started(plan, plan.cases[:: sampling_step(len(plan.cases), GLANCED_AT)])
            for plan in plans
        }
        unread = [draft for draft in chain(*drafts.values()) if draft.is_unread]
        _read(unread, None)
        for plan, of_plan in drafts.items():
            self._choose(plan, choice_by_form(of_plan))
            if plan.is_undecided:
                self._glanced[plan] = {draft.case.id: draft for draft in of_plan if draft in unread}

    def _started(self, plan: Plan, cases: Iterable[Case]) -> list[Draft]:
        glanced = self._glanced.get(plan, {})
        start = self._drafter(plan).start
        return [glanced.get(case.id) or start(case, self._caches[plan]) for case in cases]

    def _drafted(self, plans: Sequence[Plan]) -> dict[Plan, list[Draft]]:
        """Those of the cases that have no result yet."""
        drafts = {
            plan: self._started(plan, (case for case in plan.cases if case.id not in plan.results))
            for plan in plans
        }
        early = [draft for plan in plans for draft in self._glanced.pop(plan, {}).values()]
        unread = [draft for draft in chain(*drafts.values()) if draft.is_unread]
        _read(unread, "fitting", early)
        return drafts

    def _drafter(self, plan: Plan) -> Drafter:
        name = self._caches[plan].representation.name
        if name not in self._drafters:
            context = plan.context
            self._drafters[name] = Drafter(
                context.fitter, context.contents, self._workers, self._progress
            )
        return self._drafters[name]

    def _fit(self, plans: Sequence[Plan]) -> None:
        """Give each case a result. Those that a plan keeps stand as they are."""
        if not plans:
            return
        drafts = self._drafted(plans)
        groups = (group for plan in drafts for group in self._groups(plan, drafts[plan]))
        total = sum(map(len, drafts.values()))
        self._finish([group for group in groups if not self._is_cached(group)], total)
        for plan in drafts:
            for draft in drafts[plan]:
                if draft.error:
                    plan.results[draft.case.id] = CaseResult(draft.case, error=draft.error)

    def forget_other_fits(self) -> None:
        """Remove the stored fits and drafts that this run had no use for."""
        for plan, cache in self._caches.items():
            cache.keep_only(result.key for result in plan.results.values())

    def _cache(self, plan: Plan) -> FitCache:
        earlier = plan.last.results if plan.last else []
        fits = {result.key: result.fit for result in earlier if result.fit}
        return FitCache(plan.folder, representation_of(plan.context.settings, plan.template), fits)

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
        self._caches[plan].representation = representation_of(plan.context.settings, plan.template)
        against = array_digest(plan.template.points), plan.context.fitter.fit_key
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
        fitter = plan.context.fitter
        if plan.is_each_alone:
            return [
                fitter.oriented([one], plan.template, self._caches[plan])[1][0] for one in drafts
            ]
        template, orientations, findings = fitter.oriented(
            drafts, plan.template, self._caches[plan]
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
            content = group.plan.context.contents.digest(draft.case.path) or ""
            group.plan.results[draft.case.id] = CaseResult(draft.case, fit, key, content)

    def _finish(self, groups: Sequence[_Group], total: int) -> None:
        waiting = [draft for group in groups for draft in group.drafts]
        _read((draft for draft in waiting if not draft.cache.has_surface(draft.key)), "reading")
        done = total - len(waiting)
        self._progress("refitting", done, total, "")
        for group, outcome in self._workers.run(finish_group, _tasks(groups)):
            if isinstance(outcome, InputError):
                for draft in group.drafts:
                    draft.error = outcome
            else:
                self._record(group, list(map(self._caches[group.plan].put, group.keys, outcome)))
            done += len(group.drafts)
            self._progress("refitting", done, total, group.drafts[0].case.id)

    def _study(self, plan: Plan) -> Study:
        settings = plan.context.settings
        results = [plan.results[case.id] for case in plan.cases]
        for result in results:
            if result.fit and not self._caches[plan].get(result.key):
                self._caches[plan].put(result.key, result.fit)  # it is a reference's
        aligned = Aligned(results, plan.mean, plan.target)
        if plan.template:
            aligner = Aligner(
                results, self._caches[plan].representation.rigid_points, settings.scale
            )
            aligned = aligner.aligned(plan.template.points, plan.mean, plan.target)
        study = Study(
            plan.folder,
            settings,
            aligned.results,
            aligned.mean,
            plan.template,
            _provenance(plan.context),
            target=aligned.target,
            why_chosen=plan.why_chosen,
        )
        return replace(study, findings=(*plan.findings, *release_findings(study.included)))


def _provenance(context: RunContext) -> dict[str, str]:
    """The versions and the weights that a methods section names."""
    from vtkmodules.vtkCommonCore import vtkVersion

    weights = context.settings.model or "shipped"
    return {
        "SkeletalLearning": __version__,
        "Python": platform.python_version(),
        "VTK": vtkVersion.GetVTKVersion(),
        **{name: str(import_module(name).__version__) for name in ("numpy", "scipy")},
        "weights": f"{weights}, SHA-256 {context.fitter.weights[:16]}",
    }


def _read(drafts: Iterable[Draft], stage: str | None, early: Iterable[Draft] = ()) -> None:
    waiting, counted = (grouped(some, lambda draft: draft.drafter) for some in (drafts, early))
    for drafter in {**waiting, **counted}:
        drafter.read(waiting[drafter], stage, counted[drafter])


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
            yield Task(group, (group.plan.context.fitter, cases, group.plan.template), len(cases))


def _record(orientation: Orientation) -> list[object]:
    findings = [finding.record() for finding in orientation.findings]
    return [orientation.matrix.round(6).tolist(), findings]
