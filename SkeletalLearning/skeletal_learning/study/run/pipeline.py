"""A run's stages: draft each case, find each structure's template, refit from it, and align."""

from __future__ import annotations

import platform
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from ...errors import InputError
from ...findings import Finding
from ...io.storage import array_digest, digest
from ...parallel.executors import Task, Workers
from ...progress import Progress
from ...roster.cases import Case
from ...version import __version__
from ..finished.alignment import Aligned, Aligner
from ..finished.model import CaseResult, Study
from ..folder.cache import FitCache
from ..options import StudyOptions
from ..representations import representation_of
from ..seam.fit import Fit
from ..seam.protocols import Fitter
from ..seam.template import Orientation, OrientedCase, Template
from .continuity import Inheritance
from .drafting import Draft, Drafter
from .inputs import Contents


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
    orientations: list[Orientation]
    keys: list[str]


class Pipeline:
    """Takes the cases of one or more structures through the stages."""

    def __init__(
        self,
        settings: StudyOptions,
        fitter: Fitter,
        contents: Contents,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.settings = settings
        self.contents = contents
        self.workers = workers
        self.progress = progress
        self.fitter = fitter
        self.drafter = Drafter(fitter, contents, workers, progress)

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
        plan.template, orientations, plan.findings = self.fitter.oriented(
            [draft.case for draft in drafts],
            (draft.points for draft in drafts),
            [draft.key for draft in drafts],
            plan.template,
            plan.cache,
        )

        together = defaultdict(list)
        for draft, orientation in zip(drafts, orientations):
            together[_visit_key(draft.case, orientation) or draft.case.id].append(
                (draft, orientation)
            )
        against = array_digest(plan.template.points), self.fitter.fit_key
        for members in together.values():
            members.sort(key=lambda member: member[0].key)
            work = digest(
                [against, [(draft.key, _record(orientation)) for draft, orientation in members]]
            )
            keys = [digest([work, index]) for index in range(len(members))]
            yield _Group(
                plan,
                [draft for draft, _ in members],
                [orientation for _, orientation in members],
                keys,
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
        for group, outcome in self.workers.run(self.fitter.finished, self._tasks(groups)):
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
            for draft, orientation in zip(group.drafts, group.orientations):
                draft.error = error
                if not error:
                    cases.append(
                        OrientedCase(draft.cache.get_surface(draft.key), draft.points, orientation)
                    )
            if cases and group.plan.template:
                yield Task(group, (cases, group.plan.template.points), len(cases))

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
            aligner = Aligner(
                results, representation_of(self.settings).rigid_points, self.settings.scale
            )
            aligned = aligner.aligned(plan.template.points, inheritance.mean, inheritance.target)
        return Study(
            plan.folder,
            self.settings,
            aligned.results,
            aligned.mean,
            plan.template,
            self._provenance(),
            (*inheritance.findings, *plan.findings),
            target=aligned.target,
        )

    def _provenance(self) -> dict[str, str]:
        """The versions and the weights that a methods section names."""
        from vtkmodules.vtkCommonCore import vtkVersion

        return {
            "SkeletalLearning": __version__,
            "Python": platform.python_version(),
            "VTK": vtkVersion.GetVTKVersion(),
            **{name: str(import_module(name).__version__) for name in ("numpy", "scipy")},
            "weights": f"{self.settings.model or 'shipped'}, SHA-256 {self.fitter.weights[:16]}",
        }


def _visit_key(case: Case, orientation: Orientation) -> tuple[object, ...] | None:
    """What a subject's visits have in common; None for a case that is fitted alone."""
    if (
        case.time is None
        or case.exclude
        or any(finding.excludes for finding in orientation.findings)
    ):
        return None
    return *case.series, orientation.mirrors


def _record(orientation: Orientation) -> list[object]:
    return [
        orientation.matrix.round(6).tolist(),
        [finding.record() for finding in orientation.findings],
    ]
