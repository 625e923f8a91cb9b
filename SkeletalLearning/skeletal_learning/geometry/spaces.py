"""The two anatomical coordinate systems. Slicer's scenes are RAS; its files, and ours, are LPS."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np

from ..errors import InputError
from .arrays import Affine, Matrix3, Points, Vector

Space = Literal["LPS", "RAS"]
SPACES: tuple[Space, ...] = ("LPS", "RAS")
Self = TypeVar("Self", bound="InSpace")


def checked(name: str | None) -> Space | None:
    """The space of this name, in any letter case."""
    for space in SPACES:
        if str(name).upper() == space:
            return space
    if name is not None:
        raise InputError(f"space must be 'LPS' or 'RAS', not {name!r}")
    return None


def affine(linear: Matrix3, offset: Vector) -> Affine:
    """The matrix of x -> linear @ x + offset."""
    return np.vstack([np.column_stack([linear, offset]), [0, 0, 0, 1]])


def transform_points(points: Points, matrix: Affine) -> Points:
    """Equal points stay exactly equal, which a matrix product does not promise."""
    return (points[..., None, :] * matrix[:3, :3]).sum(-1) + matrix[:3, 3]


def uniform_scale(matrix: Affine) -> float:
    """The scale of a matrix that only moves, turns, mirrors and scales evenly."""
    scales = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    if not scales[0] - scales[2] < 1e-5 * scales[2]:
        raise InputError("the transform must be rigid, with the same scale in every direction")
    return float(scales.mean())


def conversion(source: Space | None, target: Space | None) -> Affine:
    """The matrix from one space to another."""
    if source is None or target is None:
        raise InputError(
            "the coordinates' space is not known: pass space='RAS' for a mesh from Slicer's scene, "
            "or space='LPS' for one read from most files"
        )
    return np.eye(4) if checked(source) == checked(target) else np.diag([-1.0, -1, 1, 1])


class InSpace(ABC):
    """A dataclass of geometry that knows its `space`."""

    space: Space | None

    @abstractmethod
    def transformed(self: Self, matrix: Affine) -> Self:
        """The geometry under a 4 x 4 matrix."""

    def to_space(self: Self, space: Space) -> Self:
        """The same geometry in "LPS" or "RAS" coordinates."""
        if self.space == checked(space):
            return self
        moved = self.transformed(conversion(self.space, space))
        return replace(moved, space=checked(space))  # type: ignore[type-var]
