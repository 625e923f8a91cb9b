"""Writing a study's folder. At any moment it is the old study, the new one, or unfinished."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ...errors import InputError
from ...io.overwriting import Protection
from ...io.storage import SCRATCH_PATTERN, read_json, remove, write_json, write_pieces
from ...io.tables import write_table
from ...progress import Progress
from ...results import KINDS
from ..cache import FitCache
from ..cases import Case
from ..manifest import MANIFEST, SET_ASIDE, set_aside, write_manifest
from ..model import Study
from .case_files import STAMPS, CaseWriter
from .mode_files import ModeFiles, shown_modes
from .paths import case_files
from .report import report_html
from .slicersalt import LIST_NAMES, module_lists
from .tables import TABLE_NAMES, study_tables, table_names

LEDGER = ".written.json"  # every file that a run has written, or was about to
REPORT = "report.html"
FOLDERS = ("native", "aligned", "slicersalt/legacy")
MEAN_FILES = [path.as_posix() for path in KINDS["srep"].paths(Path(), "mean")]
# What speaks for the whole study, and so must not outlast any of its cases' files.
SUMMARIES = (
    REPORT,
    *TABLE_NAMES,
    *(f"slicersalt/{name}" for name in LIST_NAMES),
    *MEAN_FILES,
    *(path.as_posix() for path in ModeFiles(Path()).all),
)


class StudyFolder:
    """A folder, and the files in it that earlier runs of a study wrote, by their names in it."""

    def __init__(self, folder: Path, last: Study | None) -> None:
        self.folder = folder
        self._own = self._ledger()
        if last:
            self._own.update(_names_of(last))

    @property
    def own_summaries(self) -> set[Path]:
        """Those of its files that speak for the whole study."""
        return set(self._paths(self._own.intersection(SUMMARIES)))

    def require_free(
        self, cases: Sequence[Case], protection: Protection, also_own: set[Path]
    ) -> None:
        """Refuse to write over an input, or over any file that is not this run's."""
        protection.require_no_input(self._paths([MANIFEST, *self._own]))
        new = (name for name in chain(SUMMARIES, _case_names(cases)) if name not in self._own)
        protection.require_free(self._paths(new), also_own)

    def clear(self) -> None:
        """Remove the study, and nothing else in its folder."""
        set_aside(self.folder)
        for path in self._paths([*self._own, STAMPS, SET_ASIDE, LEDGER]):
            remove(path)
        FitCache(self.folder).keep_only([])

    def write(self, study: Study, progress: Progress) -> None:
        """Bring every file up to date, and remove those that only an earlier run had."""
        stale = self._own.copy()
        stale.difference_update(_names_of(study))
        self._own.update(_names_of(study))
        self._record()
        set_aside(self.folder)
        for path in [*self.own_summaries, *self._paths(stale), *self._left_by_a_kill()]:
            remove(path)
        CaseWriter(self.folder).write(study.results, progress)
        if study.mean_srep:
            study.mean_srep.write(list(self._paths(MEAN_FILES)))
        for name, rows in study_tables(study).items():
            write_table(self.folder / name, rows)
        ModeFiles(self.folder, shown_modes(study)).write(study)
        lists, remarks = module_lists(study)
        for name, rows in lists.items():
            write_table(self.folder / "slicersalt" / name, rows, for_people=False)
        write_pieces(self.folder / REPORT, report_html(study, list(lists), remarks))
        write_manifest(study)
        if stale:
            self._own -= stale
            self._record()

    def _paths(self, names: Iterable[str]) -> Iterator[Path]:
        return (self.folder / name for name in names)

    def _left_by_a_kill(self) -> Iterator[Path]:
        for folder, _, names in os.walk(self.folder):
            yield from (Path(folder, name) for name in fnmatch.filter(names, SCRATCH_PATTERN))

    def _ledger(self) -> set[str]:
        ledger = self.folder / LEDGER
        try:
            return set(filter(_is_a_studys, read_json(ledger))) if ledger.exists() else set()
        except (ValueError, TypeError) as error:
            raise InputError(f"{ledger} is damaged; choose another output folder") from error

    def _record(self) -> None:
        write_json(self.folder / LEDGER, sorted(self._own))


def _is_a_studys(name: str) -> bool:
    """A ledger could name any file, so only those where a study writes are believed."""
    folder, last = os.path.split(name)
    return name in SUMMARIES or (folder in FOLDERS and last not in ("", ".", ".."))


def _case_names(cases: Iterable[Case]) -> Iterator[str]:
    return chain.from_iterable(case_files(case.name) for case in cases)


def _names_of(study: Study) -> Iterator[str]:
    """All that a study's folder holds, but for its records and its cache."""
    yield from (REPORT, *table_names(study))
    yield from (f"slicersalt/{name}" for name in module_lists(study)[0])
    yield from MEAN_FILES if study.mean is not None else ()
    yield from (path.as_posix() for path in ModeFiles(Path(), shown_modes(study)).all)
    yield from _case_names(result.case for result in study.results if result.matrix is not None)
