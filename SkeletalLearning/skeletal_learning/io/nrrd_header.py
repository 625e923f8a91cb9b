"""A NRRD header's lines, with each field under its usual spelling."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from .storage import opened

LONGEST_LINE = 2**20
# The format allows any letter case, and these without their space.
SPELLINGS = {
    name.replace(" ", ""): name
    for name in (
        "axis maxs",
        "axis mins",
        "byte skip",
        "data file",
        "line skip",
        "space dimension",
        "space directions",
        "space origin",
        "space units",
    )
} | {"centers": "centerings"}


def header_lines(file: IO[bytes]) -> Iterator[str]:
    """The lines up to the blank one, after which the file stands at its data."""
    while line := file.readline(LONGEST_LINE).decode(errors="replace").strip():
        name, mark, value = line.partition(":")
        if mark and not value.startswith("=") and not name.startswith("#"):
            name = SPELLINGS.get(name.lower().replace(" ", ""), name.lower())
        yield name + mark + value


def read_fields(path: Path) -> dict[str, str]:
    """Each field's and key's text."""
    with opened(path) as file:
        lines = [line.partition(":") for line in header_lines(file)]
    return {name: value.removeprefix("=").strip() for name, _, value in lines}


def segment_fields(header: Mapping[str, Any]) -> list[dict[str, str]]:
    """The keys of each segment of a Slicer segmentation. One with no name goes by its ID."""
    by_number: dict[int, dict[str, str]] = defaultdict(dict)
    for key, value in header.items():
        if found := re.fullmatch(r"Segment(\d+)_(\w+)", key):
            by_number[int(found[1])][found[2]] = value
    return [
        fields | {"Name": fields.get("Name") or fields.get("ID") or f"Segment_{number + 1}"}
        for number, fields in sorted(by_number.items())
    ]
