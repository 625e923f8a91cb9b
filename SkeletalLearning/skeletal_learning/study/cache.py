"""Finished fits, kept under a digest of all that decided them. A run resumes by finding them there."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.storage import read_archive, write_archive
from ..srep.model import SRep
from ..srep.quality import Quality

FORMAT, FORMAT_VERSION = "cohort fit", 1


@dataclass(frozen=True, eq=False)
class Fit:
    """A case's s-rep in its native space, its picture as a JPEG, and whether it is to be mirrored or left out."""

    srep: SRep
    picture: bytes = b""
    mirrored: bool = False
    left_out: bool = False

    @property
    def quality(self) -> Quality:
        """The s-rep's."""
        assert self.srep.quality is not None
        return self.srep.quality


def digest(*parts: object) -> str:
    """A name for exactly these values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """A name for exactly this file's content."""
    total = hashlib.sha256()
    with path.open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            total.update(block)
    return total.hexdigest()


class Store:
    """The `fits` folder of a study."""

    def __init__(self, study: Path) -> None:
        self._folder = study / "fits"

    def get(self, key: str) -> Fit | None:
        """The fit under this key, unless it is missing or damaged."""
        try:
            header, arrays = read_archive(self._folder / f"{key}.fit.npz", FORMAT, FORMAT_VERSION)
        except (FileNotFoundError, InputError):
            return None
        srep = SRep(
            arrays["bases"],
            arrays["tips"],
            "LPS",
            Quality.from_dict(header["quality"]),
            arrays["distances"],
        )
        return Fit(srep, arrays["picture"].tobytes(), header["mirrored"], header["left_out"])

    def put(self, key: str, fit: Fit) -> None:
        """Keep a fit."""
        assert fit.srep.distances is not None
        arrays = {
            "bases": fit.srep.bases,
            "tips": fit.srep.tips,
            "distances": fit.srep.distances.astype(np.float32),
            "picture": np.frombuffer(fit.picture, np.uint8),
        }
        header = {
            "quality": asdict(fit.quality),
            "mirrored": fit.mirrored,
            "left_out": fit.left_out,
        }
        write_archive(self._folder / f"{key}.fit.npz", FORMAT, FORMAT_VERSION, header, arrays)

    def keep_only(self, keys: Iterable[str]) -> None:
        """Remove the fits of inputs and settings that the study no longer has."""
        wanted = {f"{key}.fit.npz" for key in keys}
        for path in self._folder.glob("*.fit.npz"):
            if path.name not in wanted:
                path.unlink()
