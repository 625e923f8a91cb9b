"""Procrustes analysis of corresponding points, and means of rotations."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ...geometry.arrays import Affine, Array, Matrix3, Points, norm
from ...geometry.pose import kabsch_rotation
from ...geometry.spaces import affine, transform_points
from ...grouping import sampling_step
from ...stats.blocks import mean_row

MIRROR = np.diag([-1.0, 1, 1, 1])  # left for right, in LPS
SAME_POSE = 40  # degrees
TRIED = 60  # cases, whose rotations are tried as the common one


def size(points: Points) -> float:
    """The root mean square distance from the centre."""
    return float(norm(points.std(0)))


def alignment(points: Points, target: Points, scale: bool) -> Affine:
    """The matrix onto the target. With `scale` it also gives the shape the target's size."""
    linear = kabsch_rotation(points, target).T * (size(target) / size(points) if scale else 1)
    return affine(linear, target.mean(0) - linear @ points.mean(0))


def procrustes_mean(shapes: Iterable[Points], start: Points, scale: bool) -> Points:
    """The generalised Procrustes mean of corresponding shapes, lying where `start` does.

    The shapes are gone through several times.
    """
    mean = start
    for _ in range(3):
        mean = average(transform_points(shape, alignment(shape, mean, scale)) for shape in shapes)
    return resized(mean, float(np.median(list(map(size, shapes))))) if scale else mean


def average(shapes: Iterable[Points]) -> Points:
    """Of shapes that are aligned already."""
    return mean_row(shape[None] for shape in shapes)


def resized(points: Points, wanted: float) -> Points:
    """At this size, about the same centre."""
    centre = points.mean(0)
    return centre + wanted / size(points) * (points - centre)


def nearest_orthogonal(matrices: Array, hands: Array | float = 1) -> Array:
    """The rotations (hand 1) or mirrorings (hand -1) that are nearest to matrices (..., 3, 3)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., -1] *= (hands * np.sign(np.linalg.det(left @ right)))[..., None]
    return left @ right


def unmirrored(matrices: Array) -> Array:
    """The rotation in each matrix (..., 3, 3). One that mirrors swaps left and right first."""
    mirrors = np.linalg.det(matrices)[..., None, None] < 0
    return np.where(mirrors, matrices @ MIRROR[:3, :3], matrices)


def degrees_between(a: Array, b: Array) -> Array:
    """The angles between rotations (..., 3, 3)."""
    cosines = (np.einsum("...ij,...ij->...", a, b) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def shared_rotation(best: Array, choices: Array) -> Matrix3 | None:
    """The rotation that most cases have among their choices (cases, k, 3, 3), if there is one.

    It is looked for near the cases' `best` ones.
    """
    candidates = best[:: sampling_step(len(best), TRIED)]

    def nearness(candidate: Matrix3) -> Array:
        return fading(degrees_between(candidate, choices) / SAME_POSE)

    central = max(candidates, key=lambda candidate: nearness(candidate).max(1).sum())
    pose = nearest_orthogonal(np.tensordot(nearness(central), choices, 2))
    share = np.mean(degrees_between(choices, pose).min(1) < SAME_POSE)
    return pose if share > 0.5 else None


def fading(values: Array) -> Array:
    """Weights that stay near one up to about 0.7, and then fall smoothly to nothing."""
    return np.exp(-np.minimum(values**4, 60))
