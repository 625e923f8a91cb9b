"""The first stage: each case's surface and the network's grid on it. A file is read once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..errors import InputError
from ..geometry.arrays import Array
from ..io.names import suffix
from ..io.spool import Spool
from ..io.storage import digest, file_digest
from ..network.weights_file import weights_path
from ..parallel.executors import Task, Workers
from ..progress import Progress
from ..srep.grid import ControlPoints
from ..srep.options import SRepOptions
from ..version import __version__
from .cache import FitCache
from .cases import Case
from .inputs import Contents
from .jobs import draft_file
from .options import StudyOptions


@dataclass(eq=False)
class Draft:
    """A case on its way. It has `arrays` once it is drafted, or else an `error`."""

    case: Case
    cache: FitCache
    key: str = ""
    arrays: Mapping[str, Array] | None = None
    error: InputError | None = None

    @property
    def points(self) -> ControlPoints:
        """The network's grid."""
        assert self.arrays is not None
        return self.arrays["points"]


class Drafter:
    """Drafts the cases of all of a run's studies together."""

    def __init__(
        self, settings: StudyOptions, contents: Contents, workers: Workers, progress: Progress
    ) -> None:
        self.settings = settings
        self.contents = contents
        self.workers = workers
        self.progress = progress
        self._spool = Spool()
        weights = file_digest(weights_path("srep", settings.model))
        self._options = SRepOptions.of(settings.record()).record() | {"model": weights}

    def start(self, case: Case, cache: FitCache) -> Draft:
        """A case, with its draft if the cache has it."""
        if case.path in self.contents.errors:
            return Draft(case, cache, error=self.contents.errors[case.path])
        source = self.contents.digests[case.path], suffix(case.path), case.selection.record()
        key = digest([__version__, *source, self._options])
        points = cache.get_draft(key)
        return Draft(case, cache, key, None if points is None else self._kept(points))

    def _kept(self, points: ControlPoints) -> Mapping[str, Array]:
        return self._spool.keep({"points": points})

    def read(self, drafts: Iterable[Draft], stage: str) -> None:
        """Put these cases' surfaces and drafts in their caches."""
        by_file = defaultdict(list)
        for draft in drafts:
            by_file[draft.case.path].append(draft)
        tasks = [
            Task(own, (path, [draft.case.selection for draft in own], self.settings), len(own))
            for path, own in by_file.items()
        ]
        total = sum(task.fits for task in tasks)
        done = 0
        self.progress(stage, done, total, "")
        for own, outcome in self.workers.run(draft_file, tasks):
            outcomes = [outcome] * len(own) if isinstance(outcome, InputError) else outcome
            for draft, drafted in zip(own, outcomes):
                if isinstance(drafted, InputError):
                    draft.error = drafted
                else:
                    surface, points = drafted
                    draft.cache.put_draft(draft.key, points, surface)
                    draft.arrays = self._kept(points)
                done += 1
                self.progress(stage, done, total, draft.case.id)
