"""Finding an image's objects by name, and pairing left with right."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Union

from ..errors import USER_ERRORS, InputError, listed
from ..sides import SIDE_WORDS, Side

Object = Union[int, str]  # a label, or a segment by its name
Names = Mapping[Any, str]  # by object
FILLER_WORDS = ("proper", "area", "nucleus")  # Thalamus-Proper is the thalamus
SYNONYMS = {"hippocampalformation": "hippocampus", "globuspallidus": "pallidum"}


class Name(NamedTuple):
    """A name's words, in lower case and without the one that gives its side."""

    words: tuple[str, ...]
    side: Side

    @classmethod
    def of(cls, text: str) -> Name:
        """From any of "Left-Hippocampus", "hippocampus_l" and "LeftHippocampus"."""
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", text).casefold())
        sides = [SIDE_WORDS[word] for word in words if word in SIDE_WORDS]
        if len(sides) != 1:
            return cls(tuple(words), "")
        return cls(tuple(word for word in words if word not in SIDE_WORDS), sides[0])

    @property
    def structure(self) -> str:
        """The words as one."""
        return "_".join(self.words)

    @property
    def essence(self) -> str:
        """What the spellings of one structure's name have in common."""
        letters = "".join(word for word in self.words if word not in FILLER_WORDS)
        return SYNONYMS.get(letters, letters) or self.structure


def matching(
    wanted: str, names: Names, held: Callable[[], Collection[Object]]
) -> dict[Side, Object]:
    """Each side of the one structure with this whole name; empty if there is none.

    Where a table has the name for several, the one that the images hold is meant.
    """
    asked = Name.of(wanted)
    found = {
        label: name
        for label, name in zip(names, map(Name.of, names.values()))
        if name.essence == asked.essence and asked.side in ("", name.side)
    }
    if not _is_one_structure(found.values()):
        found = {label: name for label, name in found.items() if label in held()} or found
    if not _is_one_structure(found.values()):
        found = {label: name for label, name in found.items() if name.words == asked.words} or found
    if not _is_one_structure(found.values()):
        meanings = [f"{names[label]} ({label})" for label in found]
        raise InputError(f"{wanted!r} could mean any of {listed(meanings)}")
    return {name.side: label for label, name in found.items()}


def _is_one_structure(names: Iterable[Name]) -> bool:
    return sorted(name.side for name in names) in ([], [""], ["left"], ["right"], ["left", "right"])


def names_in(path: Path, lookup_table: str | None) -> Names | None:
    """The names of an image's objects, if it has any or a look-up table gives them."""
    from ..io import label_names

    segments = label_names.segment_names(path) if lookup_table is None and path.exists() else []
    if segments:
        return {name: name for name in segments}
    table = Path(lookup_table) if lookup_table else label_names.find_lookup_table(path)
    if table:
        return _read_once(table, table.stat().st_mtime_ns)
    by_file_name = label_names.FREESURFER if label_names.is_named_as_freesurfers(path) else None
    return label_names.header_names(path) or by_file_name


@lru_cache(maxsize=8)
def _read_once(table: Path, _stamp: int) -> dict[int, str]:
    from ..io.label_names import read_lookup_table

    return read_lookup_table(table)


def labels_in(path: Path) -> set[Object]:
    """The labels of an image. One that cannot be read has none, and its fit will say why."""
    from ..io.images import read_image
    from .labels import labels_present

    try:
        return set(labels_present(read_image(path).layers[0]))
    except USER_ERRORS:
        return set()


def checked_freesurfer_names(path: Path, wanted: Iterable[str]) -> Names:
    """FreeSurfer's names, for an image that has no others, if its labels bear that out.

    In another atlas the same numbers are other structures. So the image must have both sides of
    each structure, and next to none of the numbers that FreeSurfer leaves unused.
    """
    from ..io import label_names
    from ..io.images import read_image
    from .labels import labels_present

    names = label_names.FREESURFER
    held = labels_present(read_image(path).layers[0])
    structures = [matching(Name.of(text).structure, names, lambda: held) for text in wanted]
    if not all(sides and set(sides.values()) <= set(held) for sides in structures):
        raise _not_freesurfers(path)
    require_fitting_names(path, names, lambda: held)
    return names


def require_fitting_names(path: Path, names: Names, held: Callable[[], Collection[Any]]) -> None:
    """Refuse FreeSurfer's names for an image that is numbered otherwise, whatever it is called."""
    from ..io import label_names

    if names is label_names.FREESURFER and not label_names.could_be_freesurfers(held()):
        raise _not_freesurfers(path)


def _not_freesurfers(path: Path) -> InputError:
    return InputError(
        f"{path.name} has no names, and its labels are not FreeSurfer's; give a look-up table",
        "lut",
    )
