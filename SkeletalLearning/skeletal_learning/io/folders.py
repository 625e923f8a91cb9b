"""The inputs in a folder, with an account of all that is passed over."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError, listed
from ..findings import Finding
from .names import OUTPUT_SUFFIXES, SHAPE_SUFFIXES, suffix


def shape_files(
    folder: Path, is_expected: Callable[[Path], bool] = lambda path: False
) -> tuple[list[Path], list[Finding]]:
    """A folder's meshes and images, and findings that name its other entries.

    A link to nothing counts as an input, so that reading it is an error. Hidden entries go
    unnamed, as do those that the caller expects to be there.
    """
    paths = []
    passed_over = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or is_expected(path):
            continue
        reason = _reason_to_pass_over(path)
        if reason:
            passed_over[reason].append(path.name)
        else:
            paths.append(path)
    findings = [
        Finding("run.passed_over", "check", f"{folder}: passed over {reason}: {listed(names, 50)}")
        for reason, names in passed_over.items()
    ]
    if not paths:
        absence = f"{folder} holds no mesh or image ({', '.join(SHAPE_SUFFIXES)})"
        raise InputError("; ".join([absence, *(finding.message for finding in findings)]))
    return paths, findings


def _reason_to_pass_over(path: Path) -> str:
    if not path.exists():
        return ""
    if path.is_dir():
        return "subfolders"
    if suffix(path) not in SHAPE_SUFFIXES:
        return "files of other formats"
    return "our own results" if path.name.lower().endswith(OUTPUT_SUFFIXES) else ""


def require_shape_file(path: Path) -> None:
    """Refuse what cannot be an input, and say why."""
    if path.is_dir():
        raise InputError("this is a folder, not a file")
    if not path.is_file():
        raise InputError(
            "it is a link to nothing" if path.is_symlink() else "there is no such file"
        )
    if suffix(path) not in SHAPE_SUFFIXES:
        raise InputError(f"this file type is not supported; use {', '.join(SHAPE_SUFFIXES)}")
    if not path.stat().st_size:
        raise InputError("the file is empty")
