"""The two anatomical coordinate systems. Slicer's scenes are RAS; its files, and ours, are LPS."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..errors import InputError
from .arrays import Array

SPACES = ("LPS", "RAS")
Self = TypeVar("Self", bound="InSpace")


def checked(space: str | None) -> str | None:
    """The name of a space, in upper case, or None."""
    if space is not None and str(space).upper() not in SPACES:
        raise InputError(f"space must be 'LPS' or 'RAS', not {space!r}")
    return space and space.upper()


def affine(linear: Array, offset: Array) -> Array:
    """The 4 x 4 matrix of x -> linear @ x + offset."""
    return np.vstack([np.column_stack([linear, offset]), [0, 0, 0, 1]])


def transform_points(points: Array, matrix: Array) -> Array:
    """Points under a 4 x 4 matrix. Equal points stay exactly equal, which a matrix product does not promise."""
    return (points[..., None, :] * matrix[:3, :3]).sum(-1) + matrix[:3, 3]


def uniform_scale(matrix: Array) -> float:
    """The scale of a 4 x 4 matrix that only moves, turns, mirrors and scales evenly."""
    scales = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if not scales[0] - scales[2] < 1e-5 * scales[2]:
        raise InputError("the transform must be rigid, with the same scale in every direction")
    return float(scales.mean())


def conversion(source: str | None, target: str) -> Array:
    """The 4 x 4 matrix from one space to another."""
    if source is None:
        raise InputError(
            "the coordinates' space is not known: pass space='RAS' for a mesh from Slicer's scene, "
            "or space='LPS' for one read from most files"
        )
    return np.eye(4) if checked(source) == checked(target) else np.diag([-1.0, -1, 1, 1])


class InSpace(ABC):
    """A dataclass of geometry that knows its `space`."""

    space: str | None

    @abstractmethod
    def transformed(self: Self, matrix: Array) -> Self:
        """The geometry under a 4 x 4 matrix."""

    def to_space(self: Self, space: str) -> Self:
        """The same geometry in "LPS" or "RAS" coordinates."""
        if self.space == checked(space):
            return self
        return replace(self.transformed(conversion(self.space, space)), space=checked(space))  # type: ignore[type-var]
