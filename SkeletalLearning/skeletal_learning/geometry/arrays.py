"""Array types and row-wise vector helpers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Array) -> Array:
    """Lengths along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Array) -> Array:
    """The vectors scaled to length one; zero vectors stay zero."""
    return vectors / np.maximum(norm(vectors), 1e-30)[..., None]


def sum_by(index: Array, values: Array, size: int) -> Array:
    """Add up the rows of `values` (n, k) that share an `index` (n,), giving (size, k)."""
    return np.stack([np.bincount(index, column, size) for column in values.T], axis=1)
