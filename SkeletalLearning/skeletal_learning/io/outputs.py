"""A folder of results. One declared list of outputs serves to guard, to write and to remove."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..errors import InputError
from ..progress import Progress, silent
from ..version import __version__
from .overwriting import Protection
from .storage import SCRATCH_PATTERN, digest, read_json, remove, write_json

Results = TypeVar("Results")
ANY_NAME = "*"  # in a pattern: any text that stays inside its folder
STAMPS = ".stamps.json"


@dataclass(frozen=True)
class Output(Generic[Results]):
    """Files that are written together.

    Attributes:
        names: Their paths from the folder, with forward slashes.
        write: Writes them from the results.
        applies: Whether these results have them.
        case: The one case that they belong to, if they do not speak for all the results.
        source: For a case's files, all that decides their content. They are left alone while that
            is the same and nobody has touched them.
    """

    names: Sequence[str]
    write: Callable[[Results, list[Path]], None]
    applies: Callable[[Results], Any] = lambda _: True
    case: str = ""
    source: Callable[[Results], object] = lambda _: None


def names_of(outputs: Iterable[Output[Any]]) -> Iterator[str]:
    """Those of all their files."""
    return (name for output in outputs for name in output.names)


class OutputFolder:
    """A folder, and a ledger of the files in it that runs have written or were about to.

    Args:
        folder: Where it is.
        ledger: That file's name.
        patterns: Every name that a run could write. A ledger may be someone else's and name any
            file, so only these are believed, and only where they really lie inside the folder.
        earlier: Files that are known in another way to be the last run's.
    """

    def __init__(
        self, folder: Path, ledger: str, patterns: Iterable[str], earlier: Iterable[str] = ()
    ) -> None:
        self.folder = folder
        self._ledger = folder / ledger
        wildcards = (
            r"[^/\\:]+".join(map(re.escape, pattern.split(ANY_NAME))) for pattern in patterns
        )
        could_be_ours = re.compile("|".join(wildcards)).fullmatch
        home = Path(os.path.realpath(folder))
        is_inside = cache(lambda name: Path(os.path.realpath(home / name)).is_relative_to(home))
        try:
            listed = read_json(self._ledger) if self._ledger.exists() else []
            believed = filter(could_be_ours, [*listed, *earlier])
            self.own = {name for name in believed if is_inside(os.path.dirname(name))}
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._ledger} is damaged; choose another output folder") from error

    def require_free(self, outputs: Iterable[Output[Any]], protection: Protection) -> None:
        """Refuse to write over an input, or over any file that no run wrote."""
        protection.require_no_input(self.paths(self.own))
        protection.require_free(
            self.paths(name for name in names_of(outputs) if name not in self.own)
        )

    def paths(self, names: Iterable[str]) -> Iterator[Path]:
        """Those of files with these names."""
        return (self.folder / name for name in names)

    def clear(self) -> None:
        """Remove all that runs have written, and nothing else."""
        for path in [*self.paths([*self.own, STAMPS]), self._ledger]:
            remove(path)
        self.own = set()

    def write(
        self,
        declared: Callable[[], Iterable[Output[Results]]],
        results: Results,
        progress: Progress = silent,
    ) -> None:
        """Bring every file up to date, and remove those that only an earlier run had.

        What speaks for all the results goes first, so that it never outlasts a case's files.
        """

        def outputs() -> Iterator[Output[Results]]:
            return (output for output in declared() if output.applies(results))

        wanted = set(names_of(outputs()))
        write_json(self._ledger, sorted(self.own | wanted))
        of_cases = set(names_of(output for output in outputs() if output.case))
        for path in [*self.paths(self.own - of_cases), *self._left_by_a_kill()]:
            remove(path)
        if of_cases or (self.folder / STAMPS).exists():
            self._write_cases(
                lambda: (output for output in outputs() if output.case), results, progress
            )
        for output in outputs():
            if not output.case:
                output.write(results, list(self.paths(output.names)))
        self.own = wanted
        write_json(self._ledger, sorted(wanted))

    def _write_cases(
        self, outputs: Callable[[], Iterable[Output[Results]]], results: Results, progress: Progress
    ) -> None:
        """A stamp is a digest of what some files were made from, and of their sizes and times."""
        try:
            earlier = set(read_json(self.folder / STAMPS))
        except (FileNotFoundError, ValueError, TypeError):
            earlier = set()
        stamps = [self._stamp(output, results) if earlier else "" for output in outputs()]
        stamps = [stamp if stamp in earlier else "" for stamp in stamps]
        # A run that stops must leave no stamp for a file that it may have replaced.
        write_json(self.folder / STAMPS, list(filter(None, stamps)))
        last_outputs = {output.case: index for index, output in enumerate(outputs())}
        done = 0
        for index, output in enumerate(outputs()):
            if not stamps[index]:
                output.write(results, list(self.paths(output.names)))
                stamps[index] = self._stamp(output, results)
            if last_outputs[output.case] == index:
                done += 1
                progress("writing", done, len(last_outputs), "")
        write_json(self.folder / STAMPS, sorted(stamps))

    def _stamp(self, output: Output[Results], results: Results) -> str:
        try:
            states = [os.stat(os.path.join(self.folder, name)) for name in output.names]
        except OSError:
            return ""
        seen = [(state.st_size, state.st_mtime_ns) for state in states]
        return digest([__version__, output.names[0], output.source(results), seen])

    def _left_by_a_kill(self) -> Iterator[Path]:
        for name in {os.path.dirname(name) for name in self.own} | {""}:
            folder = self.folder / name
            names = os.listdir(folder) if folder.is_dir() else []
            yield from (folder / name for name in fnmatch.filter(names, SCRATCH_PATTERN))
