"""Patterns with fields, such as fs/{subject}_{session}/mri/aseg.mgz, which give paths columns."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..grouping import group_numbers
from ..io.folders import expanded
from ..io.tables import Row

FIELD = re.compile(r"\{([^\W\d]\w*)(?::([^{}/]+))?\}")  # {name}, or {name:wildcards}
WILDCARDS = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}


def has_fields(path: Path) -> bool:
    """Whether it is such a pattern, and not a file with braces in its name."""
    return bool(FIELD.search(path.as_posix())) and not os.path.lexists(path)


class Pattern:
    """A field stands for text within one name. One that is there twice has the same text twice."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._longest_first = re.compile(_expression(text, "[^/]+"))
        self._shortest_first = re.compile(_expression(text, "[^/]+?"))

    def fields(self, path: str) -> Row | None:
        """The fields of a path with forward slashes, if it matches."""
        match = self._longest_first.fullmatch(path)
        return match.groupdict() if match else None

    def found(self) -> dict[Path, Row]:
        """Each file or folder that matches, with its fields."""
        paths = expanded([Path(FIELD.sub(lambda field: field[2] or "?*", self.text))])
        paths = [path for path in paths if path.exists() and self.fields(path.as_posix())]
        if not paths:
            raise InputError(f"nothing matches {self.text}")
        readings = [
            [
                match.groupdict()
                for match in map(expression.fullmatch, map(Path.as_posix, paths))
                if match
            ]
            for expression in (self._shortest_first, self._longest_first)
        ]
        return dict(zip(paths, _the_reading(paths, *readings)))


def _expression(text: str, any_field: str) -> str:
    parts = FIELD.split(text)
    expression = _of_wildcards(parts[0])
    for name, wildcards, after in zip(parts[1::3], parts[2::3], parts[3::3]):
        first = f"(?P<{name}>{_of_wildcards(wildcards) if wildcards else any_field})"
        expression += f"(?P={name})" if f"(?P<{name}>" in expression else first
        expression += _of_wildcards(after)
    return expression


def _of_wildcards(text: str) -> str:
    pieces = re.split(r"(\*\*/|\*|\?)", text)
    return "".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)


def _the_reading(paths: Sequence[Path], one: list[Row], other: list[Row]) -> list[Row]:
    """Where a separator repeats, the reading in which most subjects have a visit of one name."""
    if one == other:
        return one
    likely = [rows for rows in (one, other) if _has_a_common_visit(rows)]
    if len(likely) == 1 or (likely and _groups(one) == _groups(other)):
        return likely[0]
    path, *readings = next(each for each in zip(paths, one, other) if each[1] != each[2])
    first, second = (", ".join(map(" ".join, row.items())) for row in readings)
    raise InputError(
        f"{path} could mean {first}, or else {second}; "
        "give a field its form, as in {subject:???_S_????}"
    )


def _has_a_common_visit(rows: Sequence[Row]) -> bool:
    subjects = {row.get("subject") for row in rows}
    visits = {(row.get("subject"), row.get("session") or row.get("time")) for row in rows}
    counts = Counter(visit for _, visit in visits if visit)
    return max(counts.values(), default=0) > max(len(subjects) / 2, 1)


def _groups(rows: Iterable[Row]) -> list[int]:
    return group_numbers(row["subject"] for row in rows)
