"""Which end is line 0, and which face is up: choosing among a grid's four turns."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, norm
from ..geometry.pose import kabsch_rotation, third_moments
from ..geometry.sampling import Samples
from .grid import GRID_SYMMETRIES, Grid

CLEAR_MARGIN = (
    1.15  # the second-best turn must match a reference this many times worse than the best
)
SAME_POSE_BONUS = (
    0.01  # of the shape's size: decides between turns that fit equally, as an ellipsoid's do
)


def canonical_orientation(grid: Grid, control_points: Array, samples: Samples) -> int:
    """The turn that the shape itself picks: line 0 at the bulkier end, and the ends bent towards line L/4 and up.

    Only two of those three can be had, so the least marked gives way.
    """
    template = grid.on_unit_ball(0.8)[grid.sheet_size :]
    aligned = samples.points @ kabsch_rotation(control_points[grid.sheet_size :], template)
    return int((GRID_SYMMETRIES @ third_moments(aligned, samples.weights)).argmax())


def symmetry_misfits(grid: Grid, control_points: Array, reference: Array) -> Array:
    """For each turn, the root mean square distance to the reference's nodes after the best similarity, over their size."""
    target = _standardised(reference)
    misfits = []
    for turned in _standardised(control_points)[grid.symmetries]:
        rotation = kabsch_rotation(turned, target)
        misfit = np.sqrt(np.mean(norm(turned @ rotation - target) ** 2))
        misfits.append(misfit + SAME_POSE_BONUS * (3 - np.trace(rotation)) / 4)
    return np.array(misfits)


def is_ambiguous(misfits: Array) -> bool:
    """Whether a second turn matches nearly as well as the best."""
    return bool(np.sort(misfits)[1] < CLEAR_MARGIN * misfits.min() + SAME_POSE_BONUS)


def _standardised(points: Array) -> Array:
    centred = points - points.mean(0)
    return centred / np.sqrt(np.mean(norm(centred) ** 2))
