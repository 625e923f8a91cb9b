"""Finished fits, kept under a digest of all that decided them. A run resumes by finding them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.mesh import Mesh
from ..io.storage import read_archive, remove, write_archive
from ..srep.grid import ControlPoints
from ..srep.model import SRep
from ..srep.quality import Quality
from ..surface.model import Surface
from ..surface.regions import Regions

FORMAT = "cohort fit"
DRAFT = "cohort draft"
SURFACE = "cohort surface"
FORMAT_VERSION = 1
KEY_PATTERN = "[0-9a-f]" * 32


@dataclass(frozen=True, eq=False)
class Fit:
    """A case's s-rep in its native space, its picture as a JPEG, and whether to mirror it."""

    srep: SRep
    picture: bytes = b""
    mirrored: bool = False
    stored_measures: dict[str, float] | None = None

    @cached_property
    def measures(self) -> dict[str, float]:
        """The s-rep's. They are stored with it, because a large study's take long to find."""
        return self.stored_measures or replace(self.srep).measures()

    @property
    def quality(self) -> Quality:
        """The s-rep's."""
        assert self.srep.quality is not None
        return self.srep.quality

    @property
    def left_out(self) -> bool:
        """Whether a finding keeps it out of the statistics."""
        return any(finding.excludes for finding in self.quality.findings)

    @property
    def can_share_a_sheet(self) -> bool:
        """Whether it is a usable fit that lies as the template does."""
        return self.quality.verdict != "failed" and not self.left_out

    @property
    def shares_a_sheet(self) -> bool:
        """Whether it has one sheet with its subject's other visits."""
        return any(finding.code == "case.shared_sheet" for finding in self.quality.findings)


class FitCache:
    """The `fits` folder of a study."""

    def __init__(self, study: Path) -> None:
        self._folder = study / "fits"

    def _path(self, key: str, kind: str = "fit") -> Path:
        return self._folder / f"{key}.{kind}.npz"

    def get_draft(self, key: str) -> ControlPoints | None:
        """The network's grid under this key, unless it is missing or damaged."""
        try:
            return read_archive(self._path(key, "draft"), DRAFT, FORMAT_VERSION)[1]["points"]
        except (FileNotFoundError, InputError):
            return None

    def put_draft(self, key: str, points: ControlPoints, surface: Surface) -> None:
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

    def get(self, key: str) -> Fit | None:
        """The fit under this key, unless it is missing or damaged."""
        try:
            header, arrays = read_archive(self._path(key), FORMAT, FORMAT_VERSION)
        except (FileNotFoundError, InputError):
            return None
        quality = Quality.from_record(header)
        srep = SRep(
            arrays["bases"],
            arrays["tips"],
            "LPS",
            quality,
            arrays["distances"],
            None,
            header.get("regional_thickness", {}),
        )
        return Fit(srep, arrays["picture"].tobytes(), header["mirrored"], header.get("measures"))

    def put(self, key: str, fit: Fit) -> Fit:
        """Keep a fit. Returns it as it will be read back, so that a resumed run sees the same."""
        assert fit.srep.distances is not None
        distances = fit.srep.distances.astype(np.float32)
        arrays = {
            "bases": fit.srep.bases,
            "tips": fit.srep.tips,
            "distances": distances,
            "picture": np.frombuffer(fit.picture, np.uint8),
        }
        header = {**fit.quality.record(), "mirrored": fit.mirrored, "left_out": fit.left_out}
        header |= {"measures": fit.measures, "regional_thickness": fit.srep.regional_thickness}
        write_archive(self._path(key), FORMAT, FORMAT_VERSION, header, arrays)
        srep = replace(fit.srep, distances=distances)
        return replace(fit, srep=srep, stored_measures=fit.measures)

    def keep_only(self, keys: Iterable[str]) -> None:
        """Remove every surface, and the fits of inputs and settings that the study has no more."""
        wanted = {self._path(key, kind) for key in keys for kind in ("fit", "draft")}
        for path in self._folder.glob(self._path(KEY_PATTERN, "*").name):
            if path not in wanted:
                remove(path)
