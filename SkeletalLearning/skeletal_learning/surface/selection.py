"""Which object of an input is meant."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..findings import Finding
from ..io.names import IMAGE_SUFFIXES, suffix
from ..options import Check, Options, number, option, whole, whole_number

NOT_AN_IMAGE = "a label, a segment or a threshold applies to an image, and this is a mesh"


def _labels(value: Any) -> tuple[int, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        value = value.split(",")
    labels = tuple(map(whole_number, value if isinstance(value, Iterable) else [value]))
    if 0 in labels:
        raise ValueError
    return labels


def _names(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    return (value,) if isinstance(value, str) else tuple(map(str, value))


@dataclass(frozen=True)
class Selection(Options):
    """One of `labels`, `segments` and `threshold` picks voxels, and `part` picks a piece."""

    labels: tuple[int, ...] = option(
        "label",
        (),
        Check(_labels, "a whole number other than 0, or several as in 1,2", "N[,N]"),
        "a label of a label map, or several to join",
    )
    segments: tuple[str, ...] = option(
        "segment", (), Check(_names, "a name", "NAME"), "a segment of a .seg.nrrd file"
    )
    threshold: float | None = option(
        "threshold",
        None,
        number("a number", "LEVEL", math.isfinite),
        "the level that bounds the object in a probability map or level set",
    )
    part: int | None = option("part", None, whole(1), "one separate piece; 1 is the largest")

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum([bool(self.labels), bool(self.segments), self.threshold is not None]) > 1:
            raise InputError("give only one of label, segment and threshold")

    def describe(self) -> str:
        """A short name for the object, fit for an ID."""
        words = [
            "+".join(map(str, self.labels)),
            "+".join(self.segments),
            "" if self.threshold is None else f"level{self.threshold:g}",
            f"part{self.part}" if self.part else "",
        ]
        return "_".join(filter(None, words))

    def means_the_same(self, other: Selection) -> bool:
        """Whether both pick the same object, in whatever order they join its labels."""
        return self._essence() == other._essence()

    def _essence(self) -> tuple[object, ...]:
        return set(self.labels), set(self.segments), self.threshold, self.part or 1

    @property
    def picks_voxels(self) -> bool:
        """Whether this only makes sense for an image."""
        return bool(self.labels or self.segments) or self.threshold is not None

    def suited_to(self, path: Path) -> Selection:
        """As much of the selection as applies to this file."""
        return self if suffix(path) in IMAGE_SUFFIXES else Selection(part=self.part)

    def among(self, paths: Sequence[Path]) -> list[Finding]:
        """Check one selection that is given for several files. It needs at least one image.

        Meshes beside the images are taken whole, and the findings say so.
        """
        meshes = [path for path in paths if self.suited_to(path) != self]
        if meshes and len(meshes) == len(paths):
            raise InputError(f"{meshes[0].name}: {NOT_AN_IMAGE}")
        return [
            Finding("run.whole_mesh", "note", f"{path.name} has no labels, so it is taken whole")
            for path in meshes
        ]
