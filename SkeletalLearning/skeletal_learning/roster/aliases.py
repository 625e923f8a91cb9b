"""All that a table might call a case."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..io.names import shared_start, stem
from .cases import Case
from .cells import plain_name

DATE_DIGITS = 8
SEPARATOR = re.compile(r"[_.\s-]+")


@dataclass(frozen=True)
class Aliases:
    """One case's names.

    Attributes:
        of_scan: Those of its scan alone: its ID and its file.
        plain: Every name as written, most telling first, with its plain form.
        words: The words of its ID and of its folders, each between underscores.
    """

    of_scan: set[str]
    plain: dict[str, str]
    words: str

    def has_besides(self, word: str, name: str) -> bool:
        """Whether it has a word outside one of its names, as P1_bl has bl outside P1."""
        rest = self.words.replace(f"_{self.plain[name]}_", "__")
        return bool(word) and f"_{plain_name(word)}_" in rest


def aliases_of(cases: Sequence[Case]) -> list[Aliases]:
    """The names include the subject, the folders, their starts, and where the cases' IDs differ."""
    root = len(shared_start([case.path.parts[:-1] for case in cases]))
    every = []
    for case, core in zip(cases, cores([case.scan_name for case in cases])):
        own = [case.id, case.scan_name, str(case.path), case.path.name, stem(case.path)]
        wholes = [case.scan_name, stem(case.path), *case.path.parts[root:-1][::-1]]
        names = [*own, case.subject, *(start for name in wholes for start in _starts(name)), core]
        words = "".join(f"_{plain_name(name).replace('.', '_')}_" for name in wholes)
        every.append(Aliases(set(own), {name: plain_name(name) for name in names if name}, words))
    return every


def _starts(name: str) -> list[str]:
    """The name, and each part of it that ends before a separator, longest first.

    A number before a longer one, such as the 002 of 002_S_0295, is a site's and not a person's.
    """
    numbers = [
        word for word in SEPARATOR.split(name) if word.isdecimal() and len(word) < DATE_DIGITS
    ]
    longest = max(map(len, numbers), default=0)
    starts = (name[: match.start()] for match in reversed([*SEPARATOR.finditer(name)]))
    return [name, *(start for start in starts if not start.isdecimal() or len(start) >= longest)]


def cores(names: Sequence[str]) -> list[str]:
    """The names without the words that all of them start and end with."""
    words = [SEPARATOR.split(name) for name in names]
    start = len(shared_start(words))
    end = len(shared_start([each[::-1] for each in words]))
    return ["_".join(each[start : len(each) - end]) for each in words]
