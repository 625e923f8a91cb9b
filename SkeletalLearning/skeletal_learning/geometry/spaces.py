"""The two anatomical coordinate systems. Slicer's scenes are RAS; its files, and ours, are LPS."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from .arrays import Array

SPACES = ("LPS", "RAS")


def checked(space: str | None) -> str | None:
    """The name of a space, in upper case, or None."""
    if space is not None and str(space).upper() not in SPACES:
        raise InputError(f"space must be 'LPS' or 'RAS', not {space!r}")
    return space and space.upper()


def conversion(source: str | None, target: str) -> Array:
    """The 4 x 4 matrix from one space to another."""
    if source is None:
        raise InputError(
            "the coordinates' space is not known: pass space='RAS' for a mesh from Slicer's scene, "
            "or space='LPS' for one read from most files"
        )
    return np.eye(4) if checked(source) == checked(target) else np.diag([-1.0, -1, 1, 1])
