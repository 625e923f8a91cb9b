"""The permutations and the sign flips that a test's p rests on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import factorial
from typing import ClassVar

import numpy as np

from ..geometry.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Rearrangements:
    """Ways to rearrange a study's clusters. The first leaves them as they are.

    Tests that are corrected together share them, so that their correlation is kept.

    Attributes:
        numbers: The clusters', in order.
        count: How many more ways are drawn at random.
        seed: Of those draws.
    """

    numbers: Indices
    count: int
    seed: int
    is_exhaustive: ClassVar[bool] = False

    def __len__(self) -> int:
        return self.count + 1

    @cached_property
    def _signs(self) -> Array:
        size = len(self), len(self.numbers)
        signs = 1 - 2 * np.random.default_rng([self.seed, 0]).integers(2, size=size, dtype=np.int8)
        signs[0] = 1
        return signs

    @cached_property
    def _orders(self) -> Array:
        places = np.arange(len(self.numbers), dtype=np.min_scalar_type(len(self.numbers)))
        orders = np.tile(places, (len(self), 1))
        np.random.default_rng([self.seed, 1]).permuted(orders[1:], axis=1, out=orders[1:])
        return orders

    def signs(self, ways: slice, numbers: Indices) -> Array:
        """These clusters' signs in some of the ways, (ways, clusters)."""
        return self._signs[ways, np.searchsorted(self.numbers, numbers)]

    def orders(self, ways: slice, numbers: Indices) -> Array:
        """Permutations (ways, clusters) of these clusters among themselves, as places in `numbers`.

        A cluster that is sent to one outside them goes on to where that one is sent. This leaves
        every permutation equally likely, and agrees with that of all the clusters where it can.
        """
        whole = self._orders[ways]
        if len(numbers) == len(self.numbers):
            return whole
        chosen = np.searchsorted(self.numbers, numbers)
        places = np.full(len(self.numbers), -1)
        places[chosen] = np.arange(len(chosen))
        orders = whole[:, chosen]
        way, cluster = np.nonzero(places[orders] < 0)
        while len(way):
            orders[way, cluster] = whole[way, orders[way, cluster]]
            outside = places[orders[way, cluster]] < 0
            way, cluster = way[outside], cluster[outside]
        return places[orders]


class EverySignFlip(Rearrangements):
    """All of them, less those that only turn another's signs."""

    is_exhaustive = True

    def __len__(self) -> int:
        return 2 ** (len(self.numbers) - 1)

    @cached_property
    def _signs(self) -> Array:
        flipped = np.arange(len(self))[:, None] >> np.arange(len(self.numbers)) & 1
        return (1 - 2 * flipped).astype(np.int8)


class EveryPermutation(Rearrangements):
    """All of them."""

    is_exhaustive = True

    def __len__(self) -> int:
        return factorial(len(self.numbers))

    @cached_property
    def _orders(self) -> Array:
        return np.array(list(permutations(range(len(self.numbers)))), dtype=np.uint8)


def rearrangements(permuted: Indices, flipped: Indices, count: int, seed: int) -> Rearrangements:
    """For the clusters with these numbers: `count` at random, or every one if they are no more."""
    numbers = np.union1d(permuted, flipped)
    if not len(permuted) and len(numbers) <= np.log2(count + 1) + 1:
        return EverySignFlip(numbers, count, seed)
    if not len(flipped) and factorial(min(len(numbers), 20)) <= count + 1:
        return EveryPermutation(numbers, count, seed)
    return Rearrangements(numbers, count, seed)
