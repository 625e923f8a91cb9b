"""A study's template, and how a case lies on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Array, Matrix3, Points
from ...sides import Side
from ...surface.model import Surface


@dataclass(frozen=True, eq=False)
class Template:
    """The typical shape that every case is fitted from, and the cases' common pose.

    Attributes:
        points: Its points, in the aligned space.
        from_scanner: The rotation from the scanner's axes to that space, if the poses agree.
        side: Its side of the body, if sides were given.
        cases: How many cases it was made from; none if the user gave it.
        usual_misfit: How far its cases' surfaces usually are from its own; 0 if not yet known.
        sides_are_alike: Whether the files of one side were mirrored already, so that none need be.
        has_directions: Whether `from_scanner` is the pose of so many cases that it can be trusted
            to say which way is anterior and superior.
        sources: A digest of each case that it was made from.
        is_symmetric: Whether it is so like its mirror image that no shape can show a side.
        arrays: Whatever else its representation needs, such as a mesh's faces.
    """

    points: Points
    from_scanner: Matrix3 | None = None
    side: Side = ""
    cases: int = 0
    usual_misfit: float = 0.0
    sides_are_alike: bool = False
    has_directions: bool = True
    sources: Sequence[str] = ()
    is_symmetric: bool = False
    arrays: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Orientation:
    """How one case lies on the template.

    Attributes:
        matrix: The rotation or mirroring from the case's space to the aligned one.
        findings: Any doubts about that matrix.
        misfit: The distance that is left between the case's surface and the template's.
    """

    matrix: Matrix3
    findings: tuple[Finding, ...] = ()
    misfit: float = 0.0

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.det(self.matrix) < 0)


@dataclass(frozen=True, eq=False)
class OrientedCase:
    """All that a worker needs to fit one case: its surface, its draft and its orientation."""

    surface: Surface
    draft: Points
    orientation: Orientation
