"""Finished fits, kept under a digest of all that decided them. A run resumes by finding them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...findings import Finding
from ...geometry.arrays import Array, Points
from ...geometry.mesh import Mesh
from ...io.spool import Spool
from ...io.storage import SCRATCH_PATTERN, read_archive, remove, write_archive
from ...surface.model import Surface
from ...surface.regions import Regions
from ..seam.fit import Fit
from ..seam.protocols import Representation

FORMAT = "cohort fit"
DRAFT = "cohort draft"
SURFACE = "cohort surface"
MATCHES = "cohort matches"
FORMAT_VERSION = 1
KEY = "[0-9a-f]{32}"
FILE_NAME = re.compile(rf"(?P<key>{KEY})\.(?P<kind>.*)\.npz")
LASTING = ("fit", "draft", "matches")


class FitCache:
    """The `fits` folder of a study.

    A fit is read once, and its arrays then wait in a spool. So it takes little memory, and stays
    whole whatever becomes of the folder. `known` has the fits that were read from it before.
    """

    def __init__(
        self, study: Path, representation: Representation, known: Mapping[str, Fit] | None = None
    ) -> None:
        self._folder = study / "fits"
        self.representation = representation
        self._asked_for: set[str] = set()
        self._fits = dict(known or {})
        self._spool = Spool()

    def _path(self, key: str, kind: str = "fit") -> Path:
        return self._folder / f"{key}.{kind}.npz"

    def get_draft(self, key: str) -> Points | None:
        """The draft under this key, unless it is missing or damaged."""
        self._asked_for.add(key)
        try:
            return read_archive(self._path(key, "draft"), DRAFT, FORMAT_VERSION)[1]["points"]
        except (FileNotFoundError, InputError):
            return None

    def put_draft(self, key: str, points: Points, surface: Surface) -> None:
        """Keep a draft, and until the run ends its surface, so that no file is read again."""
        header: dict[str, Any] = {"findings": [finding.record() for finding in surface.findings]}
        mesh = {"vertices": surface.mesh.vertices, "faces": surface.mesh.faces.astype(np.int32)}
        if surface.regions:
            header["regions"] = surface.regions.names
            mesh["regions"] = surface.regions.of_vertex
        write_archive(self._path(key, "surface"), SURFACE, FORMAT_VERSION, header, mesh, False)
        write_archive(
            self._path(key, "draft"), DRAFT, FORMAT_VERSION, {}, {"points": points}, False
        )

    def has_surface(self, key: str) -> bool:
        """Whether a draft's surface is still here."""
        return self._path(key, "surface").exists()

    def get_surface(self, key: str) -> Surface:
        """A draft's surface."""
        header, arrays = read_archive(self._path(key, "surface"), SURFACE, FORMAT_VERSION)
        mesh = Mesh(arrays["vertices"], arrays["faces"].astype(np.intp))
        findings = tuple(map(Finding.from_record, header["findings"]))
        regions = (
            Regions(tuple(header["regions"]), arrays["regions"]) if "regions" in header else None
        )
        return Surface(mesh, "LPS", findings, regions=regions)

    def get_matches(self, key: str) -> dict[str, Array]:
        """How each draft matches the template of this key, as far as that is known."""
        self._asked_for.add(key)
        try:
            header, arrays = read_archive(self._path(key, "matches"), MATCHES, FORMAT_VERSION)
        except (FileNotFoundError, InputError):
            return {}
        return dict(zip(header["drafts"], arrays["matches"]))

    def put_matches(self, key: str, matches: Mapping[str, Array]) -> None:
        """Keep them, by the drafts' keys."""
        header = {"drafts": list(matches)}
        arrays = {"matches": np.array(list(matches.values()))}
        write_archive(self._path(key, "matches"), MATCHES, FORMAT_VERSION, header, arrays, False)

    def get(self, key: str) -> Fit | None:
        """The fit under this key, unless it is missing or damaged."""
        if key in self._fits:
            return self._fits[key]
        try:
            header, arrays = read_archive(self._path(key), FORMAT, FORMAT_VERSION)
        except (FileNotFoundError, InputError):
            return None
        return self._spooled(key, self.representation.restored(header, arrays))

    def put(self, key: str, fit: Fit) -> Fit:
        """Keep a fit. Returns it as `get` does."""
        write_archive(
            self._path(key), FORMAT, FORMAT_VERSION, *self.representation.stored(fit), False
        )
        return self._spooled(key, fit)

    def _spooled(self, key: str, fit: Fit) -> Fit:
        self._fits[key] = replace(
            fit, arrays=self._spool.keep(fit.arrays), rebuild=self.representation.native
        )
        return self._fits[key]

    def keep_only(self, keys: Iterable[str]) -> None:
        """Remove all but these fits, and the drafts and matches that were asked for."""
        wanted = {*keys, *self._asked_for}
        for name in os.listdir(self._folder) if self._folder.is_dir() else ():
            ours = FILE_NAME.fullmatch(name)
            is_stale = ours and not (ours["key"] in wanted and ours["kind"] in LASTING)
            if is_stale or fnmatch(name, SCRATCH_PATTERN):
                remove(self._folder / name)
