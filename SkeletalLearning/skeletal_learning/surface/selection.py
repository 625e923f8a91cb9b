"""Which object of an input is meant."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ..errors import InputError, listed
from ..findings import Finding
from ..io.names import MESH_SUFFIXES, suffix
from ..options import Check, Options, number, one_of, option, path, whole, whole_number
from ..sides import SIDE_WORDS
from .naming import checked_freesurfer_names, labels_in, matching, names_in

NOT_AN_IMAGE = "a label, a segment or a threshold applies to an image, and this is a mesh"


def _label(value: Any) -> int | str:
    is_name = isinstance(value, str) and any(map(str.isalpha, value))
    return value.strip() if is_name else whole_number(value)


def _labels(value: Any) -> tuple[int | str, ...]:
    if value is None:
        return ()
    if isinstance(value, str):
        value = value.split(",")
    labels = tuple(map(_label, value if isinstance(value, Iterable) else [value]))
    if 0 in labels:
        raise ValueError
    return labels


def _part(value: Any) -> int | str:
    """A piece's rank by size, or its side."""
    side = SIDE_WORDS.get(value.casefold()) if isinstance(value, str) else None
    return side or int(whole(1).convert(value))


def _space(value: Any) -> str:
    return str(one_of("LPS", "RAS").convert(str(value).upper()))


def _names(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    return (value,) if isinstance(value, str) else tuple(map(str, value))


@dataclass(frozen=True)
class Selection(Options):
    """One of `labels`, `segments` and `threshold` picks voxels, and `part` picks a piece."""

    labels: tuple[Any, ...] = option(
        "label",
        (),
        Check(_labels, "a name or a whole number other than 0, or several as in 1,2", "N[,N]"),
        "a label of a label map, by number or name, or several to join",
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
    part: int | str | None = option(
        "part",
        None,
        Check(_part, "a whole number from 1, left or right", "N"),
        "one separate piece: 1 is the largest, and left or right is one of a pair",
    )

    lookup_table: str | None = option(
        "lut", None, path("FILE"), "the labels' names, as a table or as a list"
    )
    mesh_space: Literal["LPS", "RAS"] | None = option(
        "mesh_space",
        None,
        Check(_space, "LPS or RAS", "{LPS,RAS}"),
        "the space of mesh files that do not say; LPS unless given, and RAS for ITK-SNAP's",
    )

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
            f"part{self.part}" if isinstance(self.part, int) else self.part,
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
        if suffix(path) in MESH_SUFFIXES:
            return Selection(part=self.part, mesh_space=self.mesh_space)
        return replace(self, mesh_space=None)

    def resolved(self, path: Path) -> Selection:
        """The same object of this file, with numbers or segments in place of the labels' names."""
        wanted = [label for label in self.labels if isinstance(label, str)]
        if not wanted:
            return replace(self, lookup_table=None)
        names = names_in(path, self.lookup_table) or checked_freesurfer_names(path, wanted)
        found: list[Any] = [label for label in self.labels if not isinstance(label, str)]
        held = cache(lambda: labels_in(path))
        for text in wanted:
            exact = [label for label, name in names.items() if name == text]
            is_a_segment = exact and isinstance(exact[0], str)
            labels = exact if is_a_segment else list(matching(text, names, held).values())
            labels = exact if len(labels) != 1 and len(exact) == 1 else labels
            if len(labels) != 1:
                choices = listed([names[label] for label in labels or names])
                raise InputError(f"no one label is named {text!r}; there are {choices}", "label")
            found += labels
        return Selection.picking(found, self.part)

    @classmethod
    def picking(cls, objects: Sequence[int | str], part: int | str | None) -> Selection:
        """Labels by their numbers, or segments by their names."""
        segments = tuple(name for name in objects if isinstance(name, str))
        return cls(tuple(label for label in objects if label not in segments), segments, part=part)

    def among(self, paths: Sequence[Path]) -> list[Finding]:
        """Check one selection that is given for several files. It needs at least one image.

        Meshes beside the images are taken whole, and the findings say so.
        """
        meshes = [path for path in paths if self.picks_voxels and suffix(path) in MESH_SUFFIXES]
        if meshes and len(meshes) == len(paths):
            raise InputError(f"{meshes[0].name}: {NOT_AN_IMAGE}")
        return [
            Finding("run.whole_mesh", "note", f"{path.name} has no labels, so it is taken whole")
            for path in meshes
        ]
