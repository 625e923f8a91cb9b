"""The first stage: each case's surface and its draft. A file is read once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...errors import InputError, as_input_error
from ...geometry.arrays import Array, Points
from ...io.names import suffix
from ...io.spool import Spool
from ...io.storage import digest
from ...parallel.executors import Task, Workers
from ...progress import Progress, silent
from ...roster.cases import Case
from ...roster.contents import Contents
from ...surface.loading import load_surfaces
from ...surface.model import Surface
from ...surface.selection import Selection
from ...version import __version__
from ..folder.cache import FitCache
from ..seam.fit import Fit
from ..seam.protocols import Fitter
from ..seam.template import OrientedCase, Template


@dataclass(eq=False)
class Draft:
    """A case on its way. It has `arrays` once it is drafted, or else an `error`."""

    case: Case
    cache: FitCache
    drafter: Drafter
    key: str = ""
    arrays: Mapping[str, Array] | None = None
    error: InputError | None = None

    @property
    def points(self) -> Points:
        assert self.arrays is not None
        return self.arrays["points"]

    @property
    def is_unread(self) -> bool:
        """Whether its file must be read to draft it."""
        return not (self.arrays or self.error)

    def surface(self) -> Surface:
        """Its input, which is read again if an earlier run drafted it."""
        if not self.cache.has_surface(self.key):
            self.drafter.read([self], None)
        if self.error:
            raise self.error.about(self.case.id)
        return self.cache.get_surface(self.key)


class Drafter:
    """Drafts the cases of all of a run's studies that have one representation."""

    def __init__(
        self, fitter: Fitter, contents: Contents, workers: Workers, progress: Progress
    ) -> None:
        self.fitter = fitter
        self.contents = contents
        self.workers = workers
        self.progress = progress
        self._spool = Spool()

    def start(self, case: Case, cache: FitCache) -> Draft:
        """A case, with its draft if the cache has it."""
        content = self.contents.digest(case.path)
        if content is None:
            return Draft(case, cache, self, error=self.contents.error(case.path))
        source = content, suffix(case.path), case.selection.record()
        key = digest([__version__, *source, self.fitter.draft_key])
        points = cache.get_draft(key)
        return Draft(case, cache, self, key, None if points is None else self._kept(points))

    def _kept(self, points: Points) -> Mapping[str, Array]:
        return self._spool.keep({"points": points})

    def read(self, drafts: Iterable[Draft], stage: str | None, early: Sequence[Draft] = ()) -> None:
        """Put these cases' surfaces and drafts in their caches.

        With no stage it is silent. Cases that were read so are counted later, as the `early` ones.
        """
        by_file = defaultdict(list)
        for draft in drafts:
            by_file[draft.case.path].append(draft)
        tasks = [
            Task(
                of_file,
                (path, [draft.case.selection for draft in of_file], self.fitter),
                len(of_file),
            )
            for path, of_file in by_file.items()
        ]
        report = partial(self.progress if stage else silent, stage or "")
        total = len(early) + sum(task.fits for task in tasks)
        done = 0
        if total:
            report(done, total, "")
        for done, draft in enumerate(early, 1):
            report(done, total, draft.case.id)
        for of_file, outcome in self.workers.run(draft_file, tasks):
            outcomes = [outcome] * len(of_file) if isinstance(outcome, InputError) else outcome
            for draft, drafted in zip(of_file, outcomes):
                if isinstance(drafted, InputError):
                    draft.error = drafted
                else:
                    surface, points = drafted
                    draft.cache.put_draft(draft.key, points, surface)
                    draft.arrays = self._kept(points)
                done += 1
                report(done, total, draft.case.id)


def draft_file(
    path: Path, selections: Sequence[Selection], fitter: Fitter
) -> list[tuple[Surface, Points] | InputError]:
    """A worker's job: each object's surface and draft. What goes wrong with one costs it alone."""
    draft = fitter.drafting()

    def drafted(surface: Surface) -> tuple[Surface, Points] | InputError:
        try:
            return surface, draft(surface)
        except Exception as error:  # noqa: BLE001  (it is the case's to report)
            return as_input_error(error)

    surfaces = load_surfaces(path, selections, fitter.accepted)
    return [
        surface if isinstance(surface, InputError) else drafted(surface) for surface in surfaces
    ]


def finish_group(fitter: Fitter, cases: Sequence[OrientedCase], template: Template) -> list[Fit]:
    """A worker's job: the fits of one case, or of a subject's visits."""
    return fitter.finished(cases, template)
