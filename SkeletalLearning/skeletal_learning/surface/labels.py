"""The labels among an image's voxels, however they are stored."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Voxels

LABEL_TOLERANCE = 0.05  # labels that were once rescaled to 16 bits are this far from whole


def as_whole(voxels: Voxels) -> Voxels:
    """Labels that were stored as floating-point numbers, as whole ones."""
    return np.rint(np.nan_to_num(voxels)) if voxels.dtype.kind == "f" else voxels


def labels_present(voxels: Voxels) -> list[int]:
    """The labels among these voxels."""
    whole = as_whole(voxels)
    tolerance = LABEL_TOLERANCE if whole.any() else 0
    if voxels.dtype.kind == "f" and (np.abs(voxels - whole) > tolerance).any():
        span = f"from {np.nanmin(voxels):.3g} to {np.nanmax(voxels):.3g}"
        message = f"the image holds values {span} that are not labels; choose a threshold"
        raise InputError(message, "threshold")
    return [int(value) for value in np.unique(whole[whole != 0])]
