"""Finished fits, kept under a digest of all that decided them. A run resumes by finding them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from sys import intern
from typing import Any

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..io.spool import Spool
from ..io.storage import read_archive, remove, write_archive
from ..srep.grid import ControlPoints, SheetTable
from ..srep.model import SRep
from ..srep.quality import Quality
from ..surface.model import Surface
from ..surface.regions import Regions

FORMAT = "cohort fit"
DRAFT = "cohort draft"
SURFACE = "cohort surface"
MATCHES = "cohort matches"
FORMAT_VERSION = 1
FILE_NAME = re.compile(r"(?P<key>[0-9a-f]{32})\.(?P<kind>.*)\.npz")
LASTING = ("fit", "draft", "matches")
STORED_ARRAYS = ("bases", "tips", "distances", "picture")


@dataclass(frozen=True, eq=False)
class Fit:
    """A case's s-rep in its native space, and its picture. Only its figures need be in memory.

    Attributes:
        quality: The s-rep's.
        measures: The s-rep's. Like its profiles they are stored, because they take long to find.
        regional_thickness: The s-rep's.
        mirrored: Whether it is of the template's other side.
        arrays: All that is large.
    """

    quality: Quality
    measures: dict[str, float]
    regional_thickness: Mapping[str, float]
    mirrored: bool
    arrays: Mapping[str, Array]

    @classmethod
    def of(
        cls,
        srep: SRep,
        picture: bytes,
        mirrored: bool,
        measures: Mapping[str, float] | None,
        profiles: Array | None,
    ) -> Fit:
        """Measures that are not given are found now, and profiles when they are asked for."""
        assert srep.quality is not None
        assert srep.distances is not None
        arrays = {
            "bases": srep.bases,
            "tips": srep.tips,
            "distances": srep.distances.astype(np.float32),
            "picture": np.frombuffer(picture, np.uint8),
            "control_points": srep.control_points,
            "thickness": srep.thickness,
        }
        if profiles is not None:
            arrays["profiles"] = profiles
        figures = {intern(name): value for name, value in (measures or srep.measures()).items()}
        return cls(srep.quality, figures, srep.regional_thickness, mirrored, arrays)

    @property
    def srep(self) -> SRep:
        """A new object each time, so that its meshes are not kept in memory."""
        return SRep(
            self.arrays["bases"],
            self.arrays["tips"],
            "LPS",
            self.quality,
            self.arrays["distances"],
            regional_thickness=self.regional_thickness,
        )

    @property
    def picture(self) -> bytes:
        """A JPEG."""
        return self.arrays["picture"].tobytes()

    @property
    def control_points(self) -> ControlPoints:
        """The s-rep's."""
        return self.arrays["control_points"]

    @property
    def thickness(self) -> SheetTable:
        """The s-rep's."""
        return self.arrays["thickness"]

    @property
    def profiles(self) -> Array:
        """The s-rep's position, thickness and width at each spine point, (spine points, 3)."""
        stored = self.arrays.get("profiles")
        return profile_table(self.srep) if stored is None else stored

    @property
    def left_out(self) -> bool:
        """Whether a finding keeps it out of the statistics."""
        return is_left_out(self.quality)

    @property
    def shares_a_sheet(self) -> bool:
        """Whether it has one sheet with its subject's other visits."""
        return any(finding.code == "case.shared_sheet" for finding in self.quality.findings)


def is_left_out(quality: Quality) -> bool:
    """Whether a finding keeps the fit out of the statistics."""
    return any(finding.excludes for finding in quality.findings)


def profile_table(srep: SRep) -> Array:
    """An s-rep's profiles, with a column for each."""
    return np.column_stack(list(srep.profiles().values()))


class FitCache:
    """The `fits` folder of a study.

    A fit is read once, and its arrays then wait in a spool. So it takes little memory, and stays
    whole whatever becomes of the folder. `known` has the fits that were read from it before.
    """

    def __init__(self, study: Path, known: Mapping[str, Fit] | None = None) -> None:
        self._folder = study / "fits"
        self._fits = dict(known or {})
        self._spool = Spool()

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

    def get_matches(self, key: str) -> dict[str, Array]:
        """How each draft matches the template of this key, as far as that is known."""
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
        srep = SRep(
            arrays["bases"],
            arrays["tips"],
            "LPS",
            Quality.from_record(header),
            arrays["distances"],
            regional_thickness=header.get("regional_thickness", {}),
        )
        picture = arrays["picture"].tobytes()
        profiles = np.array(header["profiles"]) if "profiles" in header else None
        fit = Fit.of(srep, picture, header["mirrored"], header.get("measures"), profiles)
        return self._spooled(key, fit)

    def put(self, key: str, fit: Fit) -> Fit:
        """Keep a fit. Returns it as `get` does."""
        header = {**fit.quality.record(), "mirrored": fit.mirrored, "left_out": fit.left_out}
        header |= {"measures": fit.measures, "regional_thickness": fit.regional_thickness}
        if "profiles" in fit.arrays:
            header["profiles"] = fit.profiles.tolist()
        arrays = {name: fit.arrays[name] for name in STORED_ARRAYS}
        write_archive(self._path(key), FORMAT, FORMAT_VERSION, header, arrays)
        return self._spooled(key, fit)

    def _spooled(self, key: str, fit: Fit) -> Fit:
        self._fits[key] = replace(fit, arrays=self._spool.keep(fit.arrays))
        return self._fits[key]

    def keep_only(self, keys: Iterable[str]) -> None:
        """Remove every surface, and the fits of inputs and settings that the study has no more."""
        wanted = set(keys)
        for name in os.listdir(self._folder) if self._folder.is_dir() else ():
            ours = FILE_NAME.fullmatch(name)
            if ours and not (ours["key"] in wanted and ours["kind"] in LASTING):
                remove(self._folder / name)
