"""Aligning a study's results, and finding their mean.

The cases are aligned to a target, and the mean is the average of the included ones as they then
lie. The target is their Procrustes mean, or an earlier one that is still near it. So a few cases
more or fewer move the mean, and no other case. A subject's visits are aligned as one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Affine, Mask, Scalars, norm
from ...geometry.spaces import transform_points
from ...io.spool import Stack
from ...srep.grid import ControlPoints, Grid
from ..model import CaseResult
from .procrustes import MIRROR, alignment, average, procrustes_mean, resized, size
from .template import mirrored
from .visits import on_one_sheet, together

NEAR = 0.005  # of the size: how far the mean's points may be from the target's, on average
OUTLIER_DEVIATIONS = 3.5
DEVIATIONS_IN_A_MAD = 1.4826


class Aligned(NamedTuple):
    """The results with their matrices and outliers, their mean, and what they were aligned to."""

    results: list[CaseResult]
    mean: ControlPoints | None
    target: ControlPoints | None


class Aligner:
    """One study's finished cases, on the template's side."""

    def __init__(self, grid: Grid, results: Sequence[CaseResult], scale: bool) -> None:
        self._grid = grid
        self._results = results
        self._scale = scale
        self._finished = [result for result in results if result.finished]
        self._included = [result.included for result in self._finished]
        self._shapes = Stack(map(self._shape, self._finished))
        self._visits = list(self._sharing_sheets())

    def _shape(self, result: CaseResult) -> ControlPoints:
        assert result.fit is not None
        points = result.fit.control_points
        return mirrored(self._grid, points) if result.mirrored else points

    def _sharing_sheets(self) -> Iterator[list[int]]:
        """The rows of each set of visits that were fitted together."""
        series = defaultdict(list)
        for row, result in enumerate(self._finished):
            if result.fit and result.fit.shares_a_sheet:
                series[result.series].append(row)
        for rows in series.values():
            shapes = [self._shape(self._finished[row]) for row in rows]
            for members in on_one_sheet(self._grid, shapes):
                yield [rows[member] for member in members]

    def aligned(
        self, template: ControlPoints, mean: ControlPoints | None, target: ControlPoints | None
    ) -> Aligned:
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

    def _matrices(self, target: ControlPoints) -> list[Affine]:
        matrices = [alignment(points, target, self._scale) for points in self._shapes]
        for visits in self._visits:
            shapes = [self._shape(self._finished[row]) for row in visits]
            for row, matrix in zip(visits, together(self._grid, shapes, target, self._scale)):
                matrices[row] = matrix
        return matrices

    def _mean(self, matrices: Sequence[Affine], target: ControlPoints) -> ControlPoints:
        if not any(self._included):
            return target
        mean = average(compress(map(transform_points, self._shapes, matrices), self._included))
        return resized(mean, size(target)) if self._scale else mean

    def _placed(
        self, matrices: Sequence[Affine], mean: ControlPoints, target: ControlPoints
    ) -> Aligned:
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
