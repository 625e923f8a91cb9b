"""One run's stages: fit each case, find the template, and refit from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import describe
from ..geometry.arrays import Array
from ..network.weights_file import weights_path
from ..parallel.executors import Workers
from ..progress import Progress
from ..srep.grid import Grid
from ..srep.model import SRep
from ..srep.quality import FAILED
from ..version import __version__
from . import jobs
from .cache import Fit, Store, digest, file_digest
from .cases import Case
from .correspondence import template as correspondence
from .correspondence.alignment import aligned
from .export.report import provenance
from .model import CaseResult, Study
from .options import Settings


class Run:
    """Takes cases through the stages. Those that drop out are in `errors`, and the store's keys in `keys`."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        cases: Sequence[Case],
        pool: Workers,
        progress: Progress,
    ) -> None:
        self.folder, self.settings, self.pool, self.progress = folder, settings, pool, progress
        self.grid, self.store = Grid(settings.lines, settings.steps), Store(folder)
        self.cases = {case.id: case for case in cases}
        self.keys: dict[tuple[str, str], str] = {}
        self.errors: dict[str, str] = {}

    def study(self, earlier: Study | None, kept: Sequence[CaseResult]) -> Study:
        """The results, joined to those `kept` from an `earlier` study."""
        first = self._first_fits()
        shapes = {
            each: fit.srep.control_points
            for each, fit in first.items()
            if fit.quality.verdict != FAILED
        }
        template, side = self._template(earlier, shapes)
        second = (
            {}
            if template is None
            else self._second_fits({each: first[each].srep for each in shapes}, template, side)
        )
        results = list(kept)
        for result in kept:
            if result.fit:
                self.store.put(result.key, result.fit)
        for each, case in self.cases.items():
            stage, fits = ("refitting", second) if each in second else ("fitting", first)
            if each in self.errors:
                results.append(CaseResult(case, error=self.errors[each]))
            else:
                results.append(CaseResult(case, fits[each], self.keys[stage, each]))
        results.sort(key=lambda result: result.case.id)
        results, mean = aligned(
            results, earlier.mean if earlier else None, template, self.settings.scale
        )
        return Study(
            self.folder, self.settings, results, mean, template, side, provenance(self.settings)
        )

    def _first_fits(self) -> dict[str, Fit]:
        settings = replace(
            self.settings,
            refit=True,
            scale=False,
            model=file_digest(weights_path("srep", self.settings.model)),
        )
        work, contents = {}, {}
        for each, case in self.cases.items():
            try:
                if case.path not in contents:
                    contents[case.path] = file_digest(case.path)
            except OSError as error:
                self.errors[each] = describe(error)
                continue
            key = digest(
                __version__, contents[case.path], case.path.suffixes[-2:], case.selection, settings
            )
            work[each] = key, (case.path, case.selection, self.settings)
        return self._stage("fitting", jobs.first_fit, work)

    def _second_fits(self, first: Mapping[str, SRep], template: Array, side: str) -> dict[str, Fit]:
        work, against = {}, digest(template.tobytes(), self.settings.refit, self.settings.scale)
        for each, srep in first.items():
            case = self.cases[each]
            other_side = case.side != side if case.side else None
            key = digest(self.keys["fitting", each], against, other_side)
            work[each] = key, (case.path, case.selection, self.settings, srep, template, other_side)
        return self._stage("refitting", jobs.second_fit, work)

    def _stage(
        self, stage: str, job: Callable[..., Fit], work: Mapping[str, tuple[str, tuple[Any, ...]]]
    ) -> dict[str, Fit]:
        """Each case's fit, from the store or a worker. All pass through the store, so a resumed run sees the same."""
        self.keys.update({(stage, each): key for each, (key, _) in work.items()})
        fits = {each: self.store.get(key) for each, (key, _) in work.items()}
        missing = {each: args for each, (_, args) in work.items() if fits[each] is None}
        done = len(work) - len(missing)
        self.progress(stage, done, len(work), "")
        for each, fit, error in self.pool.run(job, missing):
            if error:
                self.errors[each] = error
            else:
                self.store.put(work[each][0], fit)
                fits[each] = self.store.get(work[each][0])
            done += 1
            self.progress(stage, done, len(work), each)
        return {each: fit for each, fit in fits.items() if fit}

    def _template(
        self, earlier: Study | None, shapes: Mapping[str, Array]
    ) -> tuple[Array | None, str]:
        """The nodes to refit from, and the side of the body that they are."""
        sides = sorted({self.cases[each].side for each in shapes} - {""})

        def as_side(side: str) -> list[Array]:
            pairs = (
                (control_points, self.cases[each].side in ("", side))
                for each, control_points in shapes.items()
            )
            return [
                control_points if same else correspondence.mirrored(self.grid, control_points)
                for control_points, same in pairs
            ]

        if earlier is None:
            side = sides[0] if sides else ""
            return correspondence.template(self.grid, as_side(side)) if shapes else None, side
        template = earlier.template
        assert template is not None
        if earlier.side or not sides:
            return template, earlier.side
        misfits = {
            side: sum(
                correspondence.best_turn(self.grid, control_points, template)[1]
                for control_points in as_side(side)
            )
            for side in ("left", "right")
        }
        return template, min(misfits, key=misfits.__getitem__)
