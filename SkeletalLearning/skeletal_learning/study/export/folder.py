"""Writing a study's folder. At any moment it is the old study, the new one, or unfinished."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import InputError
from ...io.mesh_files import write_polydata
from ...io.overwriting import Protection
from ...io.storage import SCRATCH_PATTERN, read_json, remove, write_json, write_text
from ...io.tables import write_table
from ...progress import Progress
from ...results import KINDS
from ...srep.salt_legacy import write_legacy
from ..cache import FitCache
from ..cases import Case
from ..manifest import MANIFEST, SET_ASIDE, set_aside, write_manifest
from ..model import CaseResult, Study
from .mode_files import ModeFiles, shown_modes
from .paths import CaseFiles
from .report import report_html
from .slicersalt import LIST_NAMES, module_lists
from .tables import TABLE_NAMES, study_tables, table_names

LEDGER = ".written.json"  # every file that a run has written, or was about to
REPORT = "report.html"
FOLDERS = ("native", "aligned", "slicersalt/legacy")


class StudyFolder:
    """A folder, and the files in it that earlier runs of a study wrote."""

    def __init__(self, folder: Path, last: Study | None) -> None:
        self.folder = folder
        self._mean_paths = KINDS["srep"].paths(folder, "mean")
        # What speaks for the whole study, and so must not outlast any of its cases' files.
        self._summaries = [
            *(folder / name for name in (REPORT, *TABLE_NAMES)),
            *(folder / "slicersalt" / name for name in LIST_NAMES),
            *self._mean_paths,
            *ModeFiles(folder).all,
        ]
        self.own = self._ledger()
        if last:
            self.own.update(self._paths_of(last))

    def require_free(
        self, cases: Sequence[Case], protection: Protection, also_own: set[Path]
    ) -> None:
        """Refuse to write over an input, or over any file that is not this run's."""
        outputs = [self.folder / MANIFEST, *self._summaries, *self.own, *self._case_paths(cases)]
        protection.require_free(outputs, self.own | also_own | {self.folder / MANIFEST})

    def clear(self) -> None:
        """Remove the study, and nothing else in its folder."""
        set_aside(self.folder)
        for path in [*self.own, self.folder / SET_ASIDE, self.folder / LEDGER]:
            remove(path)
        FitCache(self.folder).keep_only([])

    def write(self, study: Study, progress: Progress) -> None:
        """Write every file, and remove those of an earlier run that this one does not have."""
        wanted = self._paths_of(study)
        self._record(self.own | wanted)
        set_aside(self.folder)
        left_by_a_kill = self.folder.rglob(SCRATCH_PATTERN)
        for path in [
            *self.own.intersection(self._summaries),
            *(self.own - wanted),
            *left_by_a_kill,
        ]:
            remove(path)
        for done, result in enumerate(study.results, 1):
            self._write_case(result)
            progress("writing", done, len(study.results), "")
        if study.mean_srep:
            study.mean_srep.write(self._mean_paths)
        for name, rows in study_tables(study).items():
            write_table(self.folder / name, rows)
        ModeFiles(self.folder, shown_modes(study)).write(study)
        lists, remarks = module_lists(study)
        for name, rows in lists.items():
            write_table(self.folder / "slicersalt" / name, rows, for_people=False)
        write_text(self.folder / REPORT, report_html(study, list(lists), remarks))
        write_manifest(study)
        self._record(wanted)

    def _write_case(self, result: CaseResult) -> None:
        native = result.native
        aligned = result.aligned
        if native and aligned:
            files = CaseFiles(self.folder, result.case.name)
            native.save(files.native)
            aligned.save(files.aligned)
            write_polydata(files.boundary, aligned.boundary_polydata())
            write_legacy(aligned, files.legacy)

    def _case_paths(self, cases: Iterable[Case]) -> list[Path]:
        return [path for case in cases for path in CaseFiles(self.folder, case.name).all]

    def _paths_of(self, study: Study) -> set[Path]:
        """All that a study's folder holds, but for its manifest and its cache."""
        paths = {self.folder / name for name in (REPORT, *table_names(study))}
        paths.update(self.folder / "slicersalt" / name for name in module_lists(study)[0])
        paths.update(self._mean_paths if study.mean is not None else ())
        paths.update(ModeFiles(self.folder, shown_modes(study)).all)
        placed = [result.case for result in study.results if result.matrix is not None]
        return paths.union(self._case_paths(placed))

    def _ledger(self) -> set[Path]:
        ledger = self.folder / LEDGER
        try:
            names = list(map(Path, read_json(ledger))) if ledger.exists() else []
        except (ValueError, TypeError) as error:
            raise InputError(f"{ledger} is damaged; choose another output folder") from error
        # It could name any file, so only those where a study writes are believed.
        listed = {self.folder / name for name in names if ".." not in name.parts}
        homes = {self.folder / name for name in FOLDERS}
        return {path for path in listed if path.parent in homes or path in self._summaries}

    def _record(self, paths: Iterable[Path]) -> None:
        names = sorted(path.relative_to(self.folder).as_posix() for path in paths)
        write_json(self.folder / LEDGER, names)
