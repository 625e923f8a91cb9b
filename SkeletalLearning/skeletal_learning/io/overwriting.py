"""The one rule for replacing files, which every command and the panel's Export follow.

A run replaces only the earlier results of its own inputs. Anything else needs `overwrite`, and an
input is never replaced.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, WouldOverwrite
from .storage import PathLike, read_json, write_json


class Protection:
    """One run's inputs, and whether the user lets it replace what is not its own."""

    def __init__(self, inputs: Iterable[PathLike | None] = (), overwrite: bool = False) -> None:
        self._inputs = set(map(_resolved, {os.fspath(path) for path in inputs if path}))
        self.overwrite = overwrite

    def require_free(self, outputs: Iterable[Path], own: Collection[Path] = ()) -> None:
        """Refuse to write or remove these files, unless those that exist are the run's `own`."""
        existing = [path for path in outputs if path.exists()]
        self.require_no_input(existing)
        for path in existing:
            if path not in own:
                self.require_consent(f"{path} is in the way, and is not a result of this input")

    def require_no_input(self, outputs: Iterable[Path]) -> None:
        """Refuse to write or remove these files, if any is one of the inputs."""
        resolved_folder = cache(_resolved)  # a study has many files in few folders
        for path in outputs:
            folder, name = os.path.split(path)
            place = os.path.join(resolved_folder(folder), os.path.normcase(name))
            if (_resolved(path) if path.is_symlink() else place) in self._inputs and path.exists():
                raise InputError(
                    f"the results would overwrite the input {path}; choose another folder"
                )

    def require_consent(self, loss: str) -> None:
        """Refuse a loss, such as a finished case's, unless the user allows it."""
        if not self.overwrite:
            raise WouldOverwrite(loss)


def _resolved(path: PathLike) -> str:
    return os.path.normcase(os.path.realpath(path))


@dataclass(frozen=True)
class ResultFiles:
    """Files that belong together, and the JSON report that says where they came from.

    Attributes:
        paths: All but the report.
        report: Its path.
        source: The report's entries that tell this input from any other.
    """

    paths: Sequence[Path]
    report: Path
    source: Mapping[str, Any]

    def require_free(self, protection: Protection) -> None:
        """Refuse to go on, unless any of the files that exist came from the same source."""
        outputs = [*self.paths, self.report]
        protection.require_free(outputs, own=outputs if self._are_own() else ())

    def _are_own(self) -> bool:
        try:
            return bool(self.source.items() <= read_json(self.report).items())
        except (FileNotFoundError, IsADirectoryError, ValueError, AttributeError):
            return False

    @contextmanager
    def writing(self, report: Mapping[str, Any]) -> Iterator[None]:
        """A block that writes the files, and is followed by the report.

        Until then the report holds only the source. So a stopped run is plainly unfinished, and
        the next one knows the files for its own.
        """
        write_json(self.report, {**self.source, "unfinished": True})
        yield
        write_json(self.report, {**report, **self.source})


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """A block in which no other long run can use this folder."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"another run is writing to {folder}") from error
    with held:
        yield
