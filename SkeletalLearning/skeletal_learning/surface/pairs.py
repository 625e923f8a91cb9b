"""Objects that are a left and a right piece under one label, as both kidneys often are."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import USER_ERRORS
from ..io.images import read_image
from .masks import object_mask
from .naming import Object
from .parts import COMPARABLE, are_side_by_side
from .selection import Selection


def paired_objects(path: Path, objects: list[Object]) -> set[Object]:
    """Those of an image's labels or segments that are two pieces side by side."""
    from scipy import ndimage

    paired: set[Object] = set()
    try:
        image = read_image(path)
    except USER_ERRORS:
        return paired
    for chosen in objects:
        try:
            mask = object_mask(image, Selection.picking([chosen] if chosen else [], None)).voxels
        except USER_ERRORS:
            continue
        pieces, _ = ndimage.label(mask, np.ones((3, 3, 3)))
        sizes = np.bincount(pieces[mask])
        large = np.flatnonzero(sizes >= COMPARABLE * sizes.max())
        if len(large) == 2:
            centres = [np.argwhere(pieces == piece).mean(0) for piece in large]
            if are_side_by_side(image.matrix[:3, :3] @ (centres[0] - centres[1])):
                paired.add(chosen)
    return paired
