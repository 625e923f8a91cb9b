"""An image as the engine takes it, from any file or from Slicer's scene."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Affine, Array
from ..geometry.spaces import Space, affine, conversion


@dataclass(frozen=True)
class Segment:
    """A named segment of a Slicer segmentation."""

    name: str
    layer: int
    label: int


@dataclass(frozen=True, eq=False)
class Scan:
    """The grid of the scan on which a segmentation was drawn: its matrix to LPS, and its size."""

    matrix: Affine
    size: tuple[int, ...]

    @classmethod
    def parse(cls, geometry: str) -> Scan | None:
        """From Slicer's "Reference image geometry": a matrix to RAS, then three pairs of limits."""
        numbers = np.array(geometry.replace(";", " ").split(), dtype=float)
        if len(numbers) != 22:
            return None
        first, last = numbers[16:].reshape(3, 2).T
        matrix = conversion("RAS", "LPS") @ numbers[:16].reshape(4, 4) @ affine(np.eye(3), first)
        return cls(matrix, tuple((last - first + 1).astype(int)))


@dataclass(frozen=True, eq=False)
class Image:
    """A label map, a probability map or a segmentation.

    Attributes:
        layers: The voxels, (layers, i, j, k).
        matrix: From (i, j, k) to mm in `space`.
        segments: Any named segments.
        scan: For a segmentation, which may be cropped, the scan's own grid if it is known.
        space: That of `matrix`.
        notes: What is doubtful in its file's header, and how that was read.
    """

    layers: Array
    matrix: Affine
    segments: tuple[Segment, ...] = ()
    scan: Scan | None = None
    space: Space = "LPS"
    notes: tuple[str, ...] = ()
