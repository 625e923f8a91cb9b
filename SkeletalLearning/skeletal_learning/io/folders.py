"""The inputs in a folder or of a pattern, with an account of all that is passed over."""

from __future__ import annotations

import glob
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Union

from ..errors import InputError, listed
from ..findings import Finding
from .detached import without_data_files
from .foreign import foreign_format
from .names import OUTPUT_SUFFIXES, SHAPE_SUFFIXES, suffix
from .storage import PathLike

OTHER_FORMATS = "files of other formats"
Inputs = Union[PathLike, Sequence[PathLike]]


def as_paths(inputs: Inputs) -> list[Path]:
    """One path or several, as a list."""
    return list(map(Path, [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs))


def matches(path: Path) -> list[Path]:
    """What a pattern with `*`, `**` or `?` names, since Windows' shells leave that to us.

    Any other path stands for itself, as does a pattern that matches nothing.
    """
    if not _is_pattern(path):
        return [path]
    literal_brackets = str(path).replace("[", "[[]")
    return sorted(map(Path, glob.glob(literal_brackets, recursive=True))) or [path]


def _is_pattern(path: Path) -> bool:
    return any(mark in str(path) for mark in "*?") and not os.path.lexists(path)


def expanded(paths: Iterable[Path]) -> list[Path]:
    """The files and folders that these paths and patterns name. A header stands for its data."""
    return without_data_files([match for path in paths for match in matches(path)])


def shape_files(
    folder: Path, is_expected: Callable[[Path], bool] = lambda path: False
) -> tuple[list[Path], list[Finding]]:
    """The meshes and images of a folder or a pattern, and findings that name its other entries.

    A link to nothing counts as an input, so that reading it is an error. Hidden entries go
    unnamed, as do those that the caller expects to be there.
    """
    paths = []
    passed_over = defaultdict(list)
    for path in without_data_files(_entries(folder)):
        if path.name.startswith(".") or is_expected(path):
            continue
        reason = _reason_to_pass_over(path)
        if reason:
            passed_over[reason].append(path)
        else:
            paths.append(path)
    findings = [_passing_over(folder, reason, entries) for reason, entries in passed_over.items()]
    if not paths:
        absence = f"{folder} holds no mesh or image ({', '.join(SHAPE_SUFFIXES)})"
        raise InputError("; ".join([absence, *(finding.message for finding in findings)]))
    return paths, findings


def _passing_over(folder: Path, reason: str, entries: list[Path]) -> Finding:
    names = listed([path.name for path in entries], 50)
    formats = map(foreign_format, entries if reason == OTHER_FORMATS else [])
    advice = [known.refusal().message for known in dict.fromkeys(formats) if known]
    message = "; ".join([f"{folder}: passed over {reason}: {names}", *advice])
    return Finding("run.passed_over", "check", message)


def _entries(folder: Path) -> list[Path]:
    named = matches(folder)
    if len(named) == 1 and named[0].is_dir():
        return sorted(named[0].iterdir())
    if named == [folder]:
        absence = "nothing matches" if _is_pattern(folder) else "there is no folder"
        raise InputError(f"{absence} {folder}")
    return named


def _reason_to_pass_over(path: Path) -> str:
    if not path.exists():
        return ""
    if path.is_dir():
        return "subfolders"
    if suffix(path) not in SHAPE_SUFFIXES:
        return OTHER_FORMATS
    return "our own results" if path.name.lower().endswith(OUTPUT_SUFFIXES) else ""


def require_shape_file(path: Path) -> None:
    """Refuse what cannot be an input, and say why."""
    if path.is_dir():
        raise InputError("this is a folder, not a file")
    if _is_pattern(path):
        raise InputError("nothing matches this pattern")
    if not path.is_file():
        raise InputError(
            "it is a link to nothing" if path.is_symlink() else "there is no such file"
        )
    if suffix(path) not in SHAPE_SUFFIXES:
        foreign = foreign_format(path)
        if foreign:
            raise foreign.refusal()
        raise InputError(f"this file type is not supported; use {', '.join(SHAPE_SUFFIXES)}")
    if not path.stat().st_size:
        raise InputError("the file is empty")
