"""Writing the cases' own files, but for those that are already as they should be."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...io.mesh_files import write_polydata
from ...io.storage import array_digest, digest, read_json, write_json
from ...progress import Progress
from ...srep.model import SRep
from ...srep.salt_legacy import write_legacy
from ...version import __version__
from ..model import CaseResult
from .paths import ALIGNED, BOUNDARY, LEGACY, NATIVE, case_files

STAMPS = ".stamps.json"


@dataclass(frozen=True)
class _Files:
    """Files that are written together, and all that decides what they hold."""

    names: list[str]
    source: object
    write: Callable[[list[Path]], None]


class CaseWriter:
    """A stamp is a digest of what some files were made from, and of their sizes and times.

    So files are written again if their fit or their matrix has changed, and also if they were
    edited or removed. Without its stamps, a folder is written whole.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, results: Sequence[CaseResult], progress: Progress) -> None:
        """Bring the files of these cases up to date."""
        stamps = self._still_true(results)
        # A run that stops must leave no stamp for a file that it may have replaced.
        write_json(self._folder / STAMPS, list(stamps.values()))
        for done, result in enumerate(results, 1):
            for files in _files(result):
                if files.names[0] not in stamps:
                    files.write([self._folder / name for name in files.names])
                    stamps[files.names[0]] = self._stamp(files)
            progress("writing", done, len(results), "")
        write_json(self._folder / STAMPS, sorted(stamps.values()))

    def _still_true(self, results: Sequence[CaseResult]) -> dict[str, str]:
        """The stamps of the files that need no writing, by the first of their names."""
        try:
            earlier = set(read_json(self._folder / STAMPS))
        except (FileNotFoundError, ValueError, TypeError):
            return {}
        now = ((files.names[0], self._stamp(files)) for own in results for files in _files(own))
        return {name: stamp for name, stamp in now if stamp and stamp in earlier}

    def _stamp(self, files: _Files) -> str:
        try:
            states = [os.stat(os.path.join(self._folder, name)) for name in files.names]
        except OSError:
            return ""
        seen = [(state.st_size, state.st_mtime_ns) for state in states]
        return digest([__version__, files.names[0], files.source, seen])


def _files(result: CaseResult) -> Iterator[_Files]:
    """The native s-rep depends on the fit alone, and the others on its matrix too."""
    fit = result.fit
    matrix = result.matrix
    if fit and matrix is not None:
        name = result.case.name
        fitted = result.key, array_digest(fit.control_points)
        yield _Files(case_files(name, [NATIVE]), fitted, lambda paths: fit.srep.save(paths[0]))
        yield _Files(
            case_files(name, [ALIGNED, BOUNDARY, *LEGACY]),
            (fitted, array_digest(matrix)),
            lambda paths: _write_aligned(fit.srep.transformed(matrix), paths),
        )


def _write_aligned(srep: SRep, paths: list[Path]) -> None:
    own_file, boundary, *legacy = paths
    srep.save(own_file)
    write_polydata(boundary, srep.boundary_polydata())
    write_legacy(srep, legacy)
