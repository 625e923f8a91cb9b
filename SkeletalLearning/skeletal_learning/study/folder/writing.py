"""Writing a run's folders. At any moment each is the old study, the new one, or unfinished."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...io.outputs import Output, OutputFolder, names_of
from ...io.overwriting import Protection
from ...io.storage import remove, write_pieces
from ...progress import Progress
from ...roster.cases import Case, Structure
from ...roster.structures import folder_of
from ..finished.model import Studies, Study, each_study
from ..options import StudyOptions
from ..representations import NAMES, representation_of
from ..seam.protocols import Representation
from .cache import FitCache
from .manifest import MANIFEST, OVERVIEW, SET_ASIDE, set_aside, write_manifest, write_overview
from .outputs import REPORT, possible_outputs, study_folder
from .overview import WIDE_TABLE


class Reports(NamedTuple):
    """The functions that give a study's page, and that above several studies, in pieces."""

    of_study: Callable[[Study], Iterable[str]]
    of_studies: Callable[[Studies], Iterable[str]]


class RunFolder:
    """A run's output folder. It holds one study, or an overview and each structure's study."""

    def __init__(self, root: Path, settings: StudyOptions, reports: Reports) -> None:
        self._root = root
        self._known = [representation_of(replace(settings, representation=name)) for name in NAMES]
        self._study_report = _report(reports.of_study)
        self._overview = [WIDE_TABLE, _report(reports.of_studies)]
        self._folders: dict[Structure, OutputFolder] = {}

    def require_free(
        self,
        last: Mapping[Structure, Study],
        cases: Mapping[Structure, Sequence[Case]],
        chosen: Mapping[Structure, str],
        protection: Protection,
    ) -> None:
        """Refuse to write these structures' cases over an input, or over a file of the user's.

        `chosen` has the name of each one's representation.
        """
        for structure in {None, *last, *cases}:
            is_an_overview = not structure and (self._root / OVERVIEW).exists()
            earlier = names_of(self._overview) if is_an_overview else ()
            path = folder_of(self._root, structure)
            folder = study_folder(path, self._known, last.get(structure), earlier)
            protection.require_no_input(folder.paths([MANIFEST, OVERVIEW]))
            if structure in cases:
                possible = [
                    each for each in self._known if chosen[structure] in (each.name, "auto")
                ]
                folder.require_free(self._outputs(possible, cases[structure]), protection)
            else:
                folder.require_free([] if structure else self._overview, protection)
            self._folders[structure] = folder

    def write(self, whole: Study | Studies, progress: Progress) -> None:
        """Put the new studies in place of the last ones."""
        studies = {study.structure: study for study in each_study(whole)}
        structures = list(filter(None, self._folders))
        if structures:
            write_overview(self._root, structures, [], finished=False)
        for structure in self._folders.keys() - studies.keys():
            self._clear(self._folders[structure])
        if isinstance(whole, Study):
            remove(self._root / OVERVIEW)
        for structure, study in studies.items():
            self._write_study(self._folders[structure], study, progress)
        if isinstance(whole, Studies):
            self._folders[None].write(lambda: self._overview, whole)
            write_overview(self._root, whole, whole.findings, finished=True)

    def _outputs(
        self, representations: Sequence[Representation], cases: Sequence[Case]
    ) -> Iterator[Output[Study]]:
        yield from possible_outputs(representations, [case.name for case in cases])
        yield self._study_report

    def _write_study(self, folder: OutputFolder, study: Study, progress: Progress) -> None:
        set_aside(study.folder)
        cases = [result.case for result in study.results]
        folder.write(lambda: self._outputs([study.representation], cases), study, progress)
        write_manifest(study)

    def _clear(self, folder: OutputFolder) -> None:
        set_aside(folder.folder)
        folder.clear()
        remove(folder.folder / SET_ASIDE)
        FitCache(folder.folder, self._known[0]).keep_only([])


def _report(pieces: Callable[[Any], Iterable[str]]) -> Output[Any]:
    return Output([REPORT], lambda results, paths: write_pieces(paths[0], pieces(results)))
