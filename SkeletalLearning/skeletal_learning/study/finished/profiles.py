"""Thickness, width and cross-sectional area at corresponding places along every case."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Array, Points, Scalars, Vector, norm
from ...geometry.sections import Sections
from ..seam.fit import Fit
from ..seam.protocols import Representation

NAMES = ("thickness_mm", "width_mm", "section_mm2")


@dataclass(frozen=True, eq=False)
class Profiles:
    """Those of a study's cases, in each case's own mm.

    Attributes:
        positions: How far along the mean's spine each place is, from its first.
        direction: From the first place to the last, in the aligned space.
        values: Each quantity, (cases, places). An open surface has only its width.
    """

    positions: Scalars
    direction: Vector
    values: dict[str, Array]

    @classmethod
    def of(
        cls,
        representation: Representation,
        mean: Points,
        cases: Iterable[tuple[Fit, Points, float]],
    ) -> Profiles:
        """From each case's fit, its aligned points, and the scale that aligning gave them.

        The mean is cut across its spine, and those cuts are followed onto each case.
        """
        spine, tangents = representation.spine(mean)
        boundary = representation.shape(mean).boundary
        sections = Sections(boundary, spine, tangents, nearest_loop=representation.has_profiles)
        across = representation.axes(mean)[:, 1]

        def profiles(fit: Fit, points: Points, scale: float) -> list[Scalars]:
            vertices = representation.shape(points).boundary.vertices / scale
            if not representation.is_closed:
                return [sections.ranges(vertices @ across)]
            areas = sections.areas(vertices, representation.spine(points)[1])
            if representation.has_profiles:
                return [*fit.profiles[:, 1:].T, areas]
            return [sections.means(fit.thickness), sections.ranges(vertices @ across), areas]

        values = np.array([profiles(*case) for case in cases]).swapaxes(0, 1)
        names = NAMES if representation.is_closed else NAMES[1:2]
        positions = np.cumsum([0, *norm(np.diff(spine, axis=0))])
        return cls(positions, spine[-1] - spine[0], dict(zip(names, values)))
