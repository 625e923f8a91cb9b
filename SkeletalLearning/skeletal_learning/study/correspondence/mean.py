"""Aligning a study's results to their mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Mask, Scalars, norm
from ...geometry.spaces import transform_points
from ...srep.grid import ControlPoints
from ..model import CaseResult
from .procrustes import MIRROR, alignment, procrustes_mean, size
from .template import mirrored

OUTLIER_DEVIATIONS = 3.5
DEVIATIONS_IN_A_MAD = 1.4826


def aligned(
    results: Sequence[CaseResult], mean: ControlPoints | None, template: ControlPoints, scale: bool
) -> tuple[list[CaseResult], ControlPoints | None]:
    """The results with their matrices and outliers, and the mean, unless that is given."""
    shapes = {}
    for result in results:
        native = result.native
        if native:
            points = native.control_points
            shapes[result] = mirrored(native.grid, points) if result.mirrored else points
    if not shapes:
        return list(results), mean
    if mean is None:
        included = [points for result, points in shapes.items() if result.included]
        mean = procrustes_mean(included, template, scale) if included else template
    matrices = [alignment(points, mean, scale) for points in shapes.values()]
    moved = map(transform_points, shapes.values(), matrices)
    distances = np.array([norm(points - mean).mean() for points in moved])
    outliers = _outliers(distances + 1e-3 * size(mean))
    placed = {
        result: replace(
            result,
            matrix=matrix @ MIRROR if result.mirrored else matrix,
            distance_to_mean_mm=float(distance),
            outlier=bool(outlier),
        )
        for result, matrix, distance, outlier in zip(shapes, matrices, distances, outliers)
    }
    return [placed.get(result, result) for result in results], mean


def _outliers(distances: Scalars) -> Mask:
    excess = np.log(distances) - np.median(np.log(distances))
    deviation = max(DEVIATIONS_IN_A_MAD * float(np.median(np.abs(excess))), 0.05)
    return excess > OUTLIER_DEVIATIONS * deviation
