"""One run's stages: fit each case, find the template, refit from it, and align."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..io.names import suffix
from ..io.storage import array_digest, digest, file_digest
from ..network.weights_file import weights_path
from ..parallel.executors import Task, Workers
from ..progress import Progress
from ..srep.grid import ControlPoints, Grid
from ..srep.options import SRepOptions
from ..version import __version__
from . import jobs
from .cache import Fit, FitCache
from .cases import Case, Side
from .continuity import Inheritance
from .correspondence import template as templates
from .correspondence.alignment import aligned
from .inputs import Inputs
from .model import CaseResult, Study
from .options import StudyOptions
from .provenance import provenance


class Pipeline:
    """Takes cases through the stages."""

    def __init__(
        self,
        folder: Path,
        settings: StudyOptions,
        inputs: Inputs,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.folder = folder
        self.settings = settings
        self.inputs = inputs
        self.workers = workers
        self.progress = progress
        self.grid = Grid(settings.lines, settings.steps)
        self.cache = FitCache(folder)
        self.keys_used: set[str] = set()

    def study(self, cases: Sequence[Case], inheritance: Inheritance) -> Study:
        """The results of these cases, of which those that are inherited stand as they are."""
        results = self._first_fits([case for case in cases if case.id not in inheritance.kept])
        usable = [result for result in results.values() if result.finished]
        template, side = self._template(inheritance, usable)
        if template is not None:
            results |= self._second_fits(usable, template, side)
        for case in cases:
            if case.id in inheritance.kept:
                kept = results[case.id] = replace(inheritance.kept[case.id], case=case)
                if kept.fit:
                    self.cache.put(kept.key, kept.fit)
                    self.keys_used.add(kept.key)
        ordered = [results[case.id] for case in cases]
        ordered, mean = aligned(ordered, inheritance.mean, template, self.settings.scale)
        return Study(
            self.folder, self.settings, ordered, mean, template, side, provenance(self.settings)
        )

    def _first_fits(self, cases: Sequence[Case]) -> dict[str, CaseResult]:
        options = SRepOptions.of(self.settings.record())
        settings = options.record() | {"model": file_digest(weights_path("srep", options.model))}
        results = {}
        work = {}
        for case in cases:
            if case.path in self.inputs.errors:
                results[case.id] = CaseResult(case, error=self.inputs.errors[case.path])
                continue
            content = self.inputs.contents[case.path]
            key = digest(
                [__version__, content, suffix(case.path), case.selection.record(), settings]
            )
            work[CaseResult(case, key=key, content=content)] = case.path, case.selection, options
        return results | self._stage("fitting", jobs.first_fit, work)

    def _second_fits(
        self, first: Sequence[CaseResult], template: ControlPoints, side: Side
    ) -> dict[str, CaseResult]:
        work = {}
        for result in first:
            case = result.case
            other_side = case.side != side if case.side else None
            key = digest(
                [
                    result.key,
                    array_digest(template),
                    self.settings.refit,
                    self.settings.scale,
                    other_side,
                ]
            )
            work[replace(result, key=key)] = (
                case.path,
                case.selection,
                self.settings,
                result.native,
                template,
                other_side,
            )
        return self._stage("refitting", jobs.second_fit, work)

    def _stage(
        self, stage: str, job: Callable[..., Fit], work: Mapping[CaseResult, tuple[Any, ...]]
    ) -> dict[str, CaseResult]:
        """Each case with the fit that its key names, from the cache or from a worker."""
        self.keys_used.update(result.key for result in work)
        results = {
            result.case.id: replace(result, fit=self.cache.get(result.key)) for result in work
        }
        tasks = [Task(result, work[result]) for result in work if not results[result.case.id].fit]
        done = len(work) - len(tasks)
        self.progress(stage, done, len(work), "")
        for result, outcome in self.workers.run(job, tasks):
            if isinstance(outcome, InputError):
                results[result.case.id] = CaseResult(result.case, error=outcome)
            else:
                results[result.case.id] = replace(result, fit=self.cache.put(result.key, outcome))
            done += 1
            self.progress(stage, done, len(work), result.case.id)
        return results

    def _template(
        self, inheritance: Inheritance, usable: Sequence[CaseResult]
    ) -> tuple[ControlPoints | None, Side]:
        """The control points to refit from, and the side of the body that they are."""
        sides = sorted({result.case.side for result in usable if result.case.side})

        def as_side(side: Side) -> list[ControlPoints]:
            shapes = [
                (result.fit.srep.control_points, result.case.side)
                for result in usable
                if result.fit
            ]
            return [
                points if own in ("", side) else templates.mirrored(self.grid, points)
                for points, own in shapes
            ]

        template = inheritance.template
        if template is None:
            side: Side = sides[0] if sides else ""
            return templates.template(self.grid, as_side(side)) if usable else None, side
        if inheritance.side or not sides:
            return template, inheritance.side

        def misfit(side: Side) -> float:
            return sum(
                templates.best_turn(self.grid, points, template)[1] for points in as_side(side)
            )

        return template, "left" if misfit("left") <= misfit("right") else "right"
