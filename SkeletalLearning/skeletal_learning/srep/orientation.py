"""Which end is line 0, and which face is up: choosing among a grid's four symmetries."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Points, Scalars, norm
from ..geometry.pose import kabsch_rotation, third_moments
from .grid import GRID_SYMMETRIES, ControlPoints, Grid

CLEAR_MARGIN = 1.15  # the second-best must match a reference this many times worse than the best
SAME_POSE_BONUS = 0.01  # of the shape's size: decides between equal matches, as an ellipsoid's are


def canonical_orientation(
    grid: Grid, points: ControlPoints, surface: Points, weights: Scalars
) -> int:
    """The symmetry that a shape picks, from weighted points of its centred surface.

    It has line 0 at the bulkier end, and the ends bent towards line L/4 and towards up. Only two of
    those three can be had, so the least marked gives way.
    """
    to_grid_axes = kabsch_rotation(
        points[grid.sheet_size :], grid.on_unit_ball()[grid.sheet_size :]
    )
    moments = third_moments(surface @ to_grid_axes, weights)
    return int((GRID_SYMMETRIES @ moments).argmax())


def symmetry_misfits(grid: Grid, points: ControlPoints, reference: ControlPoints) -> Scalars:
    """For each symmetry, the Procrustes distance to the reference, as a share of its size."""
    target = _standardised(reference)
    misfits = []
    for relabelled in _standardised(points)[grid.symmetries]:
        rotation = kabsch_rotation(relabelled, target)
        misfit = np.sqrt(np.mean(norm(relabelled @ rotation - target) ** 2))
        misfits.append(misfit + SAME_POSE_BONUS * (3 - np.trace(rotation)) / 4)
    return np.array(misfits)


def is_ambiguous(misfits: Scalars) -> bool:
    """Whether a second symmetry matches nearly as well as the best."""
    best, second = np.sort(misfits)[:2]
    return bool(second < CLEAR_MARGIN * best + SAME_POSE_BONUS)


def _standardised(points: Points) -> Points:
    centred = points - points.mean(0)
    return centred / np.sqrt(np.mean(norm(centred) ** 2))
