"""Running a study: gather the cases, refuse any loss, fit, and write everything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io.overwriting import Protection, locked
from ...parallel.executors import Workers, cluster_workers, core_count, local_workers
from ...parallel.threads import one_thread
from ...progress import Progress
from ...roster.cases import Structure, named
from ...roster.contents import Contents
from ...roster.gathering import Roster, gather
from ...roster.options import CaseOptions
from ...roster.structures import folder_of
from ...surface.selection import Selection
from ..finished.model import Studies, Study
from ..folder.manifest import DamagedManifest, last_study, read_folder, read_overview
from ..folder.roster_file import RosterFile
from ..folder.writing import Reports, RunFolder
from ..options import RunOptions, StudyOptions
from ..representations import name_of_template
from .choosing import Choice
from .pipeline import Pipeline
from .planning import Plan, RunContext, require_no_loss


class _Run:
    """What one run was asked for, and the roster that follows. Making one changes nothing."""

    def __init__(self, paths: Sequence[Path], root: Path, options: Mapping[str, Any]) -> None:
        settings = StudyOptions.of(options).decided()
        self.root = root
        self.running = running = RunOptions.of(options)
        self._choosing = choosing = CaseOptions.of(options)
        finished = cache(lambda: _finished_paths(root, running.reference))  # if a file is missing
        self._listed = gather(
            paths, Selection.of(options), choosing, root, lambda path: path in finished()
        )
        inputs = [*paths, running.reference, settings.model, choosing.table, options.get("lut")]
        files = (case.path for case in self._listed.cases)
        protection = Protection([*inputs, *files], running.overwrite)
        self.context = RunContext(settings, Contents(), protection, bool(running.scheduler))
        self.context.fitter  # noqa: B018  (weights or a device that fail do so before any work)
        tables = [*paths, *map(Path, filter(None, [choosing.table]))]
        self.roster_file = RosterFile(root, tables, protection)

    def planned(self, last: dict[Structure, Study]) -> tuple[dict[Structure, Plan], Roster]:
        """Each structure's plan with its cases, and the whole roster."""
        plans = _plans(self.root, self._listed, last, self.running.reference, self.context)
        return plans, _completed(self._listed, plans, self._choosing, self.context)


def draft_roster(
    paths: Sequence[Path], root: Path, options: Mapping[str, Any]
) -> tuple[Roster, Path | None]:
    """The roster that a run would have, and its file. A folder that has a study is left alone."""
    run = _Run(paths, root, options)
    with locked(root):
        last = _last_studies(root, run.context.protection)
        _, roster = run.planned(last)
        if last:
            return roster, None
        run.roster_file.require_free()
        return roster, run.roster_file.path if run.roster_file.write(roster) else None


def run_study(
    paths: Sequence[Path],
    root: Path,
    options: Mapping[str, Any],
    reports: Reports,
    progress: Progress,
) -> Study | Studies:
    """Run the study of these inputs in a folder, with the options of `fit_cohort`."""
    run = _Run(paths, root, options)
    context = run.context
    protection = context.protection
    folder = RunFolder(root, context.settings, reports)

    with locked(root), one_thread(), ExitStack() as locks:
        last = _last_studies(root, protection)
        plans, roster = run.planned(last)
        for plan in plans.values():
            plan.settle()
        for structure in last.keys() - plans.keys():
            dropped = [result.case.id for result in last[structure].results if result.finished]
            require_no_loss(last[structure], dropped, "drop", protection)
        cases = {name: plan.cases for name, plan in plans.items()}
        chosen = {name: plan.context.settings.representation for name, plan in plans.items()}
        folder.require_free(last, cases, chosen, protection)
        run.roster_file.require_free()
        for structure in filter(None, plans):
            locks.enter_context(locked(plans[structure].folder))
        progress("roster", 0, 0, roster.summary())

        with _workers(run.running, len(roster.cases), progress) as workers:
            pipeline = Pipeline(list(plans.values()), workers, progress)
            studies = pipeline.studies()
        for plan in plans.values():
            plan.require_still_finished()
        for plan in plans.values():
            plan.decisions().save()
        whole = _whole(root, studies, roster)
        run.roster_file.write(roster)
        folder.write(whole, progress)
        pipeline.forget_other_fits()
    return whole


def _plans(
    root: Path,
    roster: Roster,
    last: dict[Structure, Study],
    reference: str | None,
    context: RunContext,
) -> dict[Structure, Plan]:
    """One for each structure, those that only the reference has included."""
    references = _references(Path(reference), roster) if reference else {}
    plans = {}
    for structure in sorted({*roster.structures, *references}, key=str):
        folder = folder_of(root, structure)
        if structure and structure not in last:
            alone = _last_studies(folder, context.protection).get(None)
            last |= {structure: alone} if alone else {}  # it is guarded like the others
        plans[structure] = _plan(folder, context, last.get(structure), references.get(structure))
    if len({str(plan.folder).casefold() for plan in plans.values()}) < len(plans):
        raise InputError("two structures would share a folder; give them other names")
    return plans


def _plan(
    folder: Path, context: RunContext, last: Study | None, reference: Study | Path | None
) -> Plan:
    """Unless the user asks for another, it keeps its reference's representation, or its own."""
    plan = Plan(folder, context, last)
    if isinstance(reference, Path):
        plan.choose(Choice(name_of_template(reference)))
        plan.follow(plan.context.fitter.read_template(reference))
    elif reference:
        plan.choose(Choice(reference.settings.representation, reference.why_chosen))
        plan.follow(reference)
    elif last and last.mean is not None:
        plan.choose(Choice(last.settings.representation, last.why_chosen))
    return plan


def _completed(
    roster: Roster, plans: Mapping[Structure, Plan], options: CaseOptions, context: RunContext
) -> Roster:
    """Give each plan its cases: listed or handed on, with the table's columns and the decisions."""
    handed_on = [
        replace(case, structure=structure)
        for structure, plan in plans.items()
        for case in plan.handed_on(roster.of(structure), roster)
    ]
    roster = roster.completed(handed_on, options, context.contents)
    for structure, plan in plans.items():
        plan.cases, lapsed = plan.decisions().applied(named(roster.of(structure)), context.contents)
        plan.findings += lapsed
    return roster


def _whole(root: Path, studies: Sequence[Study], roster: Roster) -> Study | Studies:
    if roster.structures == [None]:
        return replace(studies[0], findings=(*roster.findings, *studies[0].findings))
    return Studies(root, {str(study.structure): study for study in studies}, roster.findings)


def _references(path: Path, roster: Roster) -> Mapping[Structure, Study | Path]:
    reference = read_folder(path) if path.is_dir() else path
    if isinstance(reference, Studies) == (roster.structures == [None]):
        raise InputError("the cases and their reference must both have structures, or neither")
    if isinstance(reference, Studies):
        return {study.structure: study for study in reference.values()}
    return {None: reference}


def _last_studies(root: Path, protection: Protection) -> dict[Structure, Study]:
    """What earlier runs left under a folder, by structure."""
    studies = {}
    try:
        structures = (read_overview(root) or {}).get("structures", [])
    except DamagedManifest as error:
        protection.require_consent(error.message)
        structures = []
    for structure in [None, *structures]:
        try:
            studies[structure] = last_study(folder_of(root, structure))
        except DamagedManifest as error:
            protection.require_consent(error.message)
    return {structure: study for structure, study in studies.items() if study}


def _finished_paths(root: Path, reference: str | None) -> set[Path]:
    """The files that have results already, and so need not be there any more."""
    folders = [root, *filter(Path.is_dir, map(Path, filter(None, [reference])))]
    lenient = Protection(overwrite=True)
    studies = [study for folder in folders for study in _last_studies(folder, lenient).values()]
    return {result.case.path for study in studies for result in study.results if result.finished}


def _workers(
    running: RunOptions, cases: int, progress: Progress
) -> AbstractContextManager[Workers]:
    if running.scheduler:
        return cluster_workers(running.scheduler, running.time_limit, progress)
    return local_workers(min(running.jobs or core_count(), cases), running.time_limit)
