"""Where a case's files go, from its study's folder.

They are text, since a large study has too many to keep as `Path`s.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ...srep.salt_legacy import legacy_paths

NATIVE = "native/{}.srep.json"
ALIGNED = "aligned/{}.srep.json"
BOUNDARY = "aligned/{}.boundary.vtk"
LEGACY = tuple(path.as_posix() for path in legacy_paths(Path("slicersalt/legacy"), "{}"))
CASE_FILES = (NATIVE, ALIGNED, BOUNDARY, *LEGACY)


def case_files(name: str, kinds: Iterable[str] = CASE_FILES) -> list[str]:
    """Those of the case with this name."""
    return [kind.format(name) for kind in kinds]
