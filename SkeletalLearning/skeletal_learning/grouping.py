"""Grouping, numbering and sampling the members of a collection."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Member = TypeVar("Member")
Key = TypeVar("Key", bound=Hashable)


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """The members that have each key, in their order. Any other key gives an empty list."""
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return groups


def group_numbers(keys: Iterable[Hashable]) -> list[int]:
    """A number for each key, counting the distinct keys in the order in which they appear."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def sampling_step(count: int, most: int) -> int:
    """The least step through `count` members that takes at most `most` of them."""
    return -(-count // most)
