"""A cohort's mean grid, and how each case lies against it. Shapes are arrays of nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...geometry.arrays import Array, norm
from ...geometry.pose import kabsch_rotation
from ...geometry.spaces import affine, transform_points
from ...srep.grid import Grid
from ...srep.orientation import symmetry_misfits

MIRROR = np.diag([-1.0, 1, 1, 1])  # left for right, in LPS
MIRROR_MARGIN = 0.82  # a mirror image must match this much better to be believed
TYPICAL_SHARE = 0.7
CANDIDATES = 15


def mirrored(grid: Grid, control_points: Array) -> Array:
    """The mirror image's nodes, with the lines reversed to keep them clockwise."""
    return transform_points(control_points, MIRROR)[grid.relabelling(np.array([1, -1, 1]))]


def best_turn(grid: Grid, control_points: Array, target: Array) -> tuple[Array, float]:
    """The nodes in the turn that best matches the target, and their misfit."""
    misfits = symmetry_misfits(grid, control_points, target)
    return control_points[grid.symmetries[misfits.argmin()]], float(misfits.min())


def looks_mirrored(grid: Grid, control_points: Array, target: Array) -> bool:
    """Whether the shape's mirror image is clearly more like the target than it is itself."""
    return _matched(grid, control_points, target)[2]


def size(control_points: Array) -> float:
    """The root mean square distance from the centre."""
    return float(norm(control_points.std(0)))


def alignment(control_points: Array, target: Array, scale: bool) -> Array:
    """The 4 x 4 Procrustes matrix onto the target.

    With `scale` it also gives the shape the target's size.
    """
    linear = kabsch_rotation(control_points, target).T * (
        size(target) / size(control_points) if scale else 1
    )
    return affine(linear, target.mean(0) - linear @ control_points.mean(0))


def procrustes_mean(shapes: Sequence[Array], start: Array, scale: bool) -> Array:
    """The generalised Procrustes mean of corresponding shapes, lying where `start` does."""
    mean = start
    for _ in range(3):
        mean = np.mean(
            [
                transform_points(control_points, alignment(control_points, mean, scale))
                for control_points in shapes
            ],
            axis=0,
        )
    return mean * (
        np.median([size(control_points) for control_points in shapes]) / size(mean) if scale else 1
    )


def template(grid: Grid, shapes: Sequence[Array]) -> Array:
    """The mean of the typical shapes, in its own canonical pose and with the handedness of the majority.

    It starts from the most central of a few shapes and keeps to those most like it, so that mirror
    images, quarter turns and bad fits do not blur it.
    """
    some = shapes[:: -(-len(shapes) // CANDIDATES)]
    mean = min(some, key=lambda one: sum(_matched(grid, other, one)[1] for other in some))
    for _ in range(3):
        matched, misfits, flips = zip(
            *(_matched(grid, control_points, mean) for control_points in shapes)
        )
        typical = np.argsort(misfits, kind="stable")[: int(np.ceil(TYPICAL_SHARE * len(shapes)))]
        mean = procrustes_mean([matched[index] for index in typical], mean, scale=True)
    if np.mean(flips) > 0.5:
        mean = mirrored(grid, mean)
    axes = kabsch_rotation(mean, grid.on_unit_ball(0.8))
    return (mean - mean.mean(0)) @ axes


def _matched(grid: Grid, control_points: Array, target: Array) -> tuple[Array, float, bool]:
    plain = best_turn(grid, control_points, target)
    mirror = best_turn(grid, mirrored(grid, control_points), target)
    return (*mirror, True) if mirror[1] < MIRROR_MARGIN * plain[1] else (*plain, False)
