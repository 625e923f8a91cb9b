"""One sheet and one set of spoke directions for all of a subject's visits."""

from __future__ import annotations

from collections.abc import Sequence

from ...srep.grid import ControlPoints, Grid
from ...srep.refinement import refine_lengths
from ...surface.model import PosedSurface
from ..seam.visits import shared_shapes


def share_sheet(
    grid: Grid, surfaces: Sequence[PosedSurface], fits: Sequence[ControlPoints]
) -> list[ControlPoints | None]:
    """From each visit's own fit, its s-rep on the shared sheet; None if it matches no other.

    Only the spokes' lengths reach each visit's surface.
    """
    return [
        None
        if shared is None
        else posed.pose.to_world(
            refine_lengths(grid, posed.pose.to_local(shared), posed.smooth_samples)
        )
        for posed, shared in zip(surfaces, shared_shapes(surfaces, fits))
    ]
