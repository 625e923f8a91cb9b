"""Sums over more cases than fit in memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Union

import numpy as np

from ..geometry.arrays import Array

# A row for each case: in one array, or in blocks that can be gone through more than once.
Cases = Union[Array, Iterable[Array]]


def blocks_of(cases: Cases) -> Iterable[Array]:
    """An array is one block."""
    return [cases] if isinstance(cases, np.ndarray) else cases


def mean_row(blocks: Iterable[Array]) -> Array:
    """The mean over the rows of all the blocks."""
    total: Any = 0.0
    count = 0
    for block in blocks:
        total = total + block.sum(0)
        count += len(block)
    return total / count
