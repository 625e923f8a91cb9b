"""Where a case's files go."""

from __future__ import annotations

from pathlib import Path

from ...srep.salt_legacy import legacy_paths


class CaseFiles:
    """The files of the case with this name, in a study's folder."""

    def __init__(self, folder: Path, name: str) -> None:
        self.native = folder / "native" / f"{name}.srep.json"
        self.aligned = folder / "aligned" / f"{name}.srep.json"
        self.boundary = folder / "aligned" / f"{name}.boundary.vtk"
        self.legacy = legacy_paths(folder / "slicersalt" / "legacy", name)
        self.all = [self.native, self.aligned, self.boundary, *self.legacy]
