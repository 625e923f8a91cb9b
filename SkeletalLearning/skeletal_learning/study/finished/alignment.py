"""Aligning a study's results, and finding their mean.

The cases are aligned to a target, and the mean is the average of the included ones as they then
lie. The target is their Procrustes mean, or an earlier one that is still near it. So a few cases
more or fewer move the mean, and no other case. A subject's visits are aligned as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Affine, Mask, Points, Scalars, norm
from ...geometry.spaces import transform_points
from ...io.spool import Stack
from ..seam.fit import Fit
from ..seam.procrustes import MIRROR, alignment, average, procrustes_mean, resized, size
from .model import CaseResult

NEAR = 0.005  # of the size: how far the mean's points may be from the target's, on average
SAME_POINTS = 1e-5  # of the size: rigid copies differ by less, which is rounding
OUTLIER_DEVIATIONS = 3.5
DEVIATIONS_IN_A_MAD = 1.4826


class Aligned(NamedTuple):
    """The results with their matrices and outliers, their mean, and what they were aligned to."""

    results: list[CaseResult]
    mean: Points | None
    target: Points | None


class Aligner:
    """Aligns one study's finished cases."""

    def __init__(
        self, results: Sequence[CaseResult], rigid_points: Callable[[Fit], Points], scale: bool
    ) -> None:
        self._results = results
        self._rigid = rigid_points
        self._scale = scale
        self._finished = [result for result in results if result.finished]
        self._included = [result.included for result in self._finished]
        self._fits = [result.fit for result in self._finished if result.fit]
        self._shapes = Stack(fit.points for fit in self._fits)

    @cached_property
    def _visits(self) -> list[dict[int, Affine]]:
        """For each set of visits that were fitted together, the matrix from each onto the first."""
        series: dict[object, list[dict[int, Affine]]] = defaultdict(list)
        for row, (result, fit) in enumerate(zip(self._finished, self._fits)):
            if not fit.shares_a_sheet:
                continue
            rigid = self._rigid(fit)
            for visits in series[result.series]:
                first = self._rigid(self._fits[min(visits)])
                matrix = alignment(rigid, first, scale=False)
                if np.abs(transform_points(rigid, matrix) - first).max() < SAME_POINTS * size(
                    first
                ):
                    visits[row] = matrix
                    break
            else:
                series[result.series].append({row: alignment(rigid, rigid, scale=False)})
        return [visits for sets in series.values() for visits in sets]

    def aligned(self, template: Points, mean: Points | None, target: Points | None) -> Aligned:
        """A given mean stands, with its target. A target alone stands while the mean is near."""
        if not self._finished:
            return Aligned(list(self._results), mean, None if mean is None else target)
        if target is not None:
            matrices = self._matrices(target)
            if mean is not None:
                return self._placed(matrices, mean, target)
            mean = self._mean(matrices, target)
            if norm(mean - target).mean() <= NEAR * size(target):
                return self._placed(matrices, mean, target)
        included = Stack(compress(self._shapes, self._included))
        target = procrustes_mean(included, template, self._scale) if included else template
        matrices = self._matrices(target)
        return self._placed(matrices, self._mean(matrices, target), target)

    def _matrices(self, target: Points) -> list[Affine]:
        matrices = [alignment(points, target, self._scale) for points in self._shapes]
        # Aligned alone, a visit with a dent would shift, and seem to have changed on its far side.
        for visits in self._visits:
            shapes = (
                transform_points(self._fits[row].points, onto) for row, onto in visits.items()
            )
            onto_target = alignment(average(shapes), target, self._scale)
            for row, onto_first in visits.items():
                matrices[row] = onto_target @ onto_first
        return matrices

    def _mean(self, matrices: Sequence[Affine], target: Points) -> Points:
        if not any(self._included):
            return target
        mean = average(compress(map(transform_points, self._shapes, matrices), self._included))
        return resized(mean, size(target)) if self._scale else mean

    def _placed(self, matrices: Sequence[Affine], mean: Points, target: Points) -> Aligned:
        moved = map(transform_points, self._shapes, matrices)
        distances = np.array([norm(points - mean).mean() for points in moved])
        outliers = _outliers(distances + 1e-3 * size(mean))
        placed = {
            result: replace(
                result,
                matrix=matrix @ MIRROR if result.mirrored else matrix,
                distance_to_mean_mm=float(distance),
                outlier=bool(outlier),
            )
            for result, matrix, distance, outlier in zip(
                self._finished, matrices, distances, outliers
            )
        }
        return Aligned([placed.get(result, result) for result in self._results], mean, target)


def _outliers(distances: Scalars) -> Mask:
    excess = np.log(distances) - np.median(np.log(distances))
    deviation = max(DEVIATIONS_IN_A_MAD * float(np.median(np.abs(excess))), 0.05)
    return excess > OUTLIER_DEVIATIONS * deviation
