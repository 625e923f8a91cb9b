"""Finding an image's objects by name, and pairing left with right."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Literal, NamedTuple, Union

from ..errors import InputError, listed

Side = Literal["left", "right", ""]
Names = dict[str, Union[int, str]]  # each name's label, or for a segment the name itself
SIDE_WORDS: dict[str, Side] = {
    **dict.fromkeys(("left", "l", "lh"), "left"),
    **dict.fromkeys(("right", "r", "rh"), "right"),
}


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

    def is_part_of(self, other: Name) -> bool:
        """Whether the other has each of these words, but for a Latin ending."""
        return all(any(_alike(word, theirs) for theirs in other.words) for word in self.words)


def _alike(a: str, b: str) -> bool:
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(a, b))))
    return a == b or (shared >= max(6, len(a) - 2, len(b) - 2) and a.isalpha() and b.isalpha())


def matching(wanted: str, names: Iterable[str]) -> dict[Side, str]:
    """The name of each side of the one structure that is meant; empty if there is none."""
    asked = Name.of(wanted)
    parsed = {text: Name.of(text) for text in names}
    parsed = {text: name for text, name in parsed.items() if asked.side in ("", name.side)}
    exact = {text: name for text, name in parsed.items() if name.words == asked.words}
    found = exact or {text: name for text, name in parsed.items() if asked.is_part_of(name)}
    by_side = {name.side: text for text, name in found.items()}
    if len(by_side) < len(found) or len({name.words for name in found.values()}) > 1:
        raise InputError(f"{wanted!r} could mean any of {listed(list(found))}")
    return by_side


def names_in(path: Path, lookup_table: str | None) -> Names | None:
    """The names of an image's objects, if it has any or a look-up table gives them."""
    from ..io import label_names

    segments = label_names.segment_names(path) if lookup_table is None and path.exists() else []
    if segments:
        return {name: name for name in segments}
    table = Path(lookup_table) if lookup_table else label_names.find_lookup_table(path)
    if table:
        return dict(_read_once(table, table.stat().st_mtime_ns))
    return dict(label_names.FREESURFER) if label_names.is_freesurfers(path) else None


@lru_cache(maxsize=8)
def _read_once(table: Path, _stamp: int) -> dict[str, int]:
    from ..io.label_names import read_lookup_table

    return read_lookup_table(table)


def checked_freesurfer_names(path: Path, wanted: Iterable[str]) -> Names:
    """FreeSurfer's names, for an image that has no others, if its labels bear that out.

    In another atlas the same numbers are other structures, so it must have both sides of each.
    """
    from ..io import label_names
    from ..io.images import read_image
    from .labels import labels_present

    names: Names = dict(label_names.FREESURFER)
    structures = [matching(Name.of(text).structure, names) for text in wanted]
    labels = {names[name] for sides in structures for name in sides.values()}
    if not all(structures) or not labels <= set(labels_present(read_image(path).layers[0])):
        raise InputError(
            f"{path.name} has no names, and its labels are not FreeSurfer's; give a look-up table",
            "lut",
        )
    return names
