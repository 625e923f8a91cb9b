"""Running a study: gather the cases, refuse any loss, fit, and write everything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io.overwriting import Protection, locked
from ...parallel.executors import Workers, cluster_workers, core_count, local_workers
from ...parallel.threads import one_thread
from ...progress import Progress
from ...roster.cases import named
from ...roster.gathering import Request, gather
from ...roster.options import CaseOptions
from ...roster.structures import folder_of
from ...surface.selection import Selection
from ..finished.model import Studies, Study
from ..folder.cache import FitCache
from ..folder.manifest import DamagedManifest, last_study, read_overview
from ..folder.writing import Reports, RunFolder
from ..options import RunOptions, StudyOptions
from ..representations import representation_of
from ..seam.protocols import Fitter
from .continuity import (
    Inheritance,
    continue_study,
    from_reference,
    require_no_loss,
    require_still_finished,
)
from .inputs import Contents, Inputs
from .pipeline import Pipeline, Plan


def run_study(
    paths: Sequence[Path],
    root: Path,
    options: Mapping[str, Any],
    reports: Reports,
    progress: Progress,
) -> Study | Studies:
    """Run the study of these inputs in a folder, with the options of `fit_cohort`."""
    settings = StudyOptions.of(options)
    running = RunOptions.of(options)
    choosing = CaseOptions.of(options)
    request = gather(paths, Selection.of(options), choosing, root, _FinishedPaths(root))
    fitter = representation_of(settings).fitter(is_remote=bool(running.scheduler))
    files = [case.path for cases in request.cases.values() for case in cases]
    also_read = [running.reference, settings.model, choosing.table, options.get("lut")]
    protection = Protection([*paths, *files, *also_read], running.overwrite)

    with locked(root), one_thread(), ExitStack() as locks:
        run = _Run(root, request, settings, fitter, Contents(files), protection, reports)
        plans = run.planned(running.reference)
        for name in filter(None, plans):
            locks.enter_context(locked(plans[name].folder))
        with _workers(running, len(files), progress) as workers:
            studies = Pipeline(settings, fitter, run.contents, workers, progress).studies(
                list(plans.values())
            )
        result = run.written(dict(zip(plans, studies)), progress)
        for plan in plans.values():
            plan.cache.keep_only(plan.keys_used)
    return result


class _Run:
    """What one run may do to the studies that are already under its folder."""

    def __init__(
        self,
        root: Path,
        request: Request,
        settings: StudyOptions,
        fitter: Fitter,
        contents: Contents,
        protection: Protection,
        reports: Reports,
    ) -> None:
        self.root = root
        self.request = request
        self.settings = settings
        self.contents = contents
        self.protection = protection
        self.last = _last_studies(root, protection)
        self.inputs: dict[str, Inputs] = {}
        self.fitter = fitter
        self.folder = RunFolder(root, representation_of(settings), reports)

    def planned(self, reference: str | None) -> dict[str, Plan]:
        """A plan for each structure. Nothing has been touched if this raises."""
        references = _references(reference, list(self.request.cases))
        plans = {
            name: self._plan(name, references.get(name))
            for name in sorted({*self.request.cases, *references})
        }
        if len({str(plan.folder).casefold() for plan in plans.values()}) < len(plans):
            raise InputError("two structures would share a folder; give them other names")
        for name in self.last.keys() - plans.keys():
            finished = [result.case.id for result in self.last[name].results if result.finished]
            require_no_loss(self.last[name], finished, "drop", self.protection)
        cases = {name: plan.cases for name, plan in plans.items()}
        self.folder.require_free(self.last, cases, self.protection)
        return plans

    def _plan(self, name: str, reference: Path | None) -> Plan:
        if name not in self.last and name:
            self._adopt(name)
        inputs = self.inputs[name] = Inputs(self.request.cases.get(name, []), self.contents)
        inheritance = Inheritance()
        if reference:
            inheritance = from_reference(
                reference, self.settings, self.fitter, inputs, self.protection
            )
        if name in self.last:
            continue_study(
                self.last[name], self.request, self.settings, inputs, inheritance, self.protection
            )
        kept = {case_id: result.case for case_id, result in inheritance.kept.items()}
        cases = named(list((inputs.by_id | kept).values()))
        folder = folder_of(self.root, name)
        earlier = self.last[name].results if name in self.last else []
        cache = FitCache(
            folder,
            representation_of(self.settings),
            {result.key: result.fit for result in earlier if result.fit},
        )
        return Plan(folder, cases, inheritance, cache)

    def _adopt(self, name: str) -> None:
        """A study that was made on its own in a structure's folder is guarded like the others."""
        study = _last_studies(folder_of(self.root, name), self.protection).get("")
        if study:
            self.last[name] = study

    def written(self, studies: dict[str, Study], progress: Progress) -> Study | Studies:
        """Put the new studies in place of the last ones."""
        for name in studies.keys() & self.last.keys():
            require_still_finished(
                self.last[name], studies[name].results, self.inputs[name], self.protection
            )
        if "" in studies:
            studies[""] = replace(
                studies[""], findings=(*self.request.findings, *studies[""].findings)
            )
        whole = studies.get("") or Studies(self.root, studies, self.request.findings)
        self.folder.write(whole, progress)
        return whole


def _references(reference: str | None, structures: Sequence[str]) -> dict[str, Path]:
    """Each structure's reference, those of the reference's other structures included."""
    if reference is None:
        return {}
    path = Path(reference)
    overview = read_overview(path)
    if (overview is None) != (structures == [""]):
        raise InputError("the cases and their reference must both have structures, or neither")
    return {name: folder_of(path, name) for name in (overview["structures"] if overview else [""])}


def _last_studies(root: Path, protection: Protection) -> dict[str, Study]:
    """What earlier runs left under a folder, by structure."""
    studies = {}
    try:
        names = (read_overview(root) or {}).get("structures", [])
    except DamagedManifest as error:
        protection.require_consent(error.message)
        names = []
    for name in ["", *names]:
        try:
            studies[name] = last_study(folder_of(root, name))
        except DamagedManifest as error:
            protection.require_consent(error.message)
    return {name: study for name, study in studies.items() if study}


class _FinishedPaths:
    """The files that have results under a folder. It is read only if one is asked about."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _paths(self) -> set[Path]:
        studies = _last_studies(self._root, Protection(overwrite=True)).values()
        return {
            result.case.path for study in studies for result in study.results if result.finished
        }

    def __contains__(self, path: object) -> bool:
        return path in self._paths


def _workers(
    running: RunOptions, cases: int, progress: Progress
) -> AbstractContextManager[Workers]:
    if running.scheduler:
        return cluster_workers(running.scheduler, running.time_limit, progress)
    return local_workers(min(running.jobs or core_count(), cases), running.time_limit)
