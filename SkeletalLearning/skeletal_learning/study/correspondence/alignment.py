"""Aligning a study's results to their mean."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array, norm
from ...geometry.spaces import transform_points
from ..model import CaseResult
from . import template as correspondence

OUTLIER_DEVIATIONS = 3.5


def aligned(
    results: Sequence[CaseResult], mean: Array | None, template: Array | None, scale: bool
) -> tuple[list[CaseResult], Array | None]:
    """The results with their matrices onto the mean, which is worked out unless it is given, and with outliers marked."""
    flips = {
        index: correspondence.MIRROR if each.mirrored else np.eye(4)
        for index, each in enumerate(results)
    }
    shapes = {
        index: native.transformed(flips[index]).control_points
        for index, each in enumerate(results)
        if (native := each.native)
    }
    if not shapes or template is None:
        return list(results), mean
    if mean is None:
        included = [
            control_points for index, control_points in shapes.items() if results[index].included
        ]
        mean = correspondence.procrustes_mean(included, template, scale) if included else template
    matrices = {
        index: correspondence.alignment(control_points, mean, scale)
        for index, control_points in shapes.items()
    }
    distances = {
        index: float(norm(transform_points(control_points, matrices[index]) - mean).mean())
        for index, control_points in shapes.items()
    }
    logs = np.log(np.array(list(distances.values())) + 1e-3 * correspondence.size(mean))
    deviation = max(1.4826 * np.median(np.abs(logs - np.median(logs))), 0.05)
    outliers = dict(zip(distances, logs > np.median(logs) + OUTLIER_DEVIATIONS * deviation))
    return [
        replace(
            each,
            matrix=matrices[i] @ flips[i],
            distance_to_mean_mm=distances[i],
            outlier=bool(outliers[i]),
        )
        if i in shapes
        else each
        for i, each in enumerate(results)
    ], mean
