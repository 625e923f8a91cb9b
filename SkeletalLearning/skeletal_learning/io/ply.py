"""Whether a PLY file holds all that its header declares. VTK's reader crashes the process on one that does not."""

from __future__ import annotations

import re
from typing import Literal

SIZES = {"char": 1, "short": 2, "int": 4, "float": 4, "double": 8}


def _size(kind: str) -> int:
    bits = re.search(r"\d+", kind)
    return int(bits.group()) // 8 if bits else SIZES[kind.removeprefix("u")]


def is_complete(content: bytes) -> bool:
    """Walk the header's elements, and see whether the body ends before they do."""
    header, _, body = content.partition(b"end_header")
    body = body.partition(b"\n")[2]
    elements: list[tuple[int, list[list[int]]]] = []
    try:
        for keyword, *words in filter(None, map(str.split, header.decode("latin-1").splitlines())):
            if keyword == "element":
                elements.append((int(words[1]), []))
            elif keyword == "property":
                elements[-1][1].append([_size(kind) for kind in words[:-1] if kind != "list"])
    except (ValueError, KeyError, IndexError):
        return False
    if b"format ascii" in header:
        rows = body.rstrip().split(b"\n")
        return bool(body) and len(rows) >= sum(count for count, _ in elements) and len(rows[-1].split()) >= 3
    return bool(body) and _fits(body, elements, "big" if b"big_endian" in header else "little")


def _fits(body: bytes, elements: list[tuple[int, list[list[int]]]], order: Literal["big", "little"]) -> bool:
    """Each property has one size, or those of a list's length and of its items."""
    at = 0
    for count, properties in elements:
        with_triangles = at + count * sum(sizes[0] + 3 * sum(sizes[1:]) for sizes in properties)
        if with_triangles >= len(body) or all(len(sizes) == 1 for sizes in properties):
            at = with_triangles
            continue
        for _ in range(count):
            for size, *item in properties:
                at += size + sum(item) * int.from_bytes(body[at : at + size], order)
    return at <= len(body)
