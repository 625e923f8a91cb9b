"""Array types that say their shape, and row-wise vector helpers."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # for what has any shape, or one that its docstring gives
Points = Annotated[NDArray[Any], "(n, 3) positions"]
Vectors = Annotated[NDArray[Any], "(n, 3) directions or offsets"]
Vector = Annotated[NDArray[Any], "(3,)"]
Scalars = Annotated[NDArray[Any], "(n,) numbers"]
Indices = Annotated[NDArray[Any], "(n,) integers"]
Mask = Annotated[NDArray[Any], "(n,) booleans"]
Faces = Annotated[NDArray[Any], "(m, 3) vertex indices"]
Edges = Annotated[NDArray[Any], "(m, 2) vertex indices"]
Matrix3 = Annotated[NDArray[Any], "(3, 3)"]
Affine = Annotated[NDArray[Any], "(4, 4), acting on column vectors"]
Cloud = Annotated[NDArray[Any], "(n, 7) positions, unit normals and weights"]
Voxels = Annotated[NDArray[Any], "(i, j, k)"]


def dot(a: Vectors, b: Vectors) -> Scalars:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def norm(vectors: Vectors) -> Scalars:
    """Lengths along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Vectors) -> Vectors:
    """The vectors scaled to length one; zero vectors stay zero."""
    return vectors / np.maximum(norm(vectors), 1e-30)[..., None]


def tangents(normals: Vectors) -> tuple[Vectors, Vectors]:
    """Two unit vectors across each unit normal, at right angles to each other."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(1)]))
    return first, np.cross(normals, first)


def sum_by(index: Indices, values: Array, size: int) -> Array:
    """Add up the rows of `values` (n, k) that share an `index` (n,), giving (size, k)."""
    return np.stack([np.bincount(index, column, size) for column in values.T], axis=1)


def chain_ends(following: Indices) -> Indices:
    """Where each index ends up, by going on to its `following` one until that is itself."""
    while not np.array_equal(further := following.take(following), following):
        following = further
    return following
