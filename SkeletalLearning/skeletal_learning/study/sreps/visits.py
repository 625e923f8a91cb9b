"""One sheet for all of a subject's visits.

Fitted alone, a visit's grid slides as tissue is lost, which hides the loss. So the visits are
aligned rigidly and share one sheet and one set of spoke directions, and only the spokes' lengths
reach each visit's surface. Every step treats the visits alike.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Affine, Array, Points, Scalars, dot, unit
from ...geometry.icp import rigid_levers
from ...geometry.neighbours import tree
from ...geometry.sampling import Samples
from ...geometry.spaces import affine, transform_points
from ...srep.grid import ControlPoints, Grid
from ...srep.refinement import refine_lengths
from ...surface.model import PosedSurface
from ..seam.procrustes import alignment, procrustes_mean, size

ROUNDS = 8
FACING = 0.05  # of the size: in matching, a reversed normal counts as twice this much distance
ROBUST_SCALE = 2.0  # in median gaps: a larger gap is change, and counts for less in alignment
UNMATCHED_GAP = 0.045  # of the size: the mean gap of a visit that is not the same object


def share_sheet(
    grid: Grid, surfaces: Sequence[PosedSurface], fits: Sequence[ControlPoints]
) -> list[ControlPoints | None]:
    """From each visit's own fit, its s-rep on the shared sheet; None if it matches no other."""
    shared: list[ControlPoints | None] = [None] * len(fits)
    members = list(range(len(fits)))
    while len(members) > 1:
        visits = [_Visit(surfaces[index], fits[index]) for index in members]
        gaps = _align(visits)
        if gaps.max() > UNMATCHED_GAP:
            members = [] if len(members) == 2 else np.delete(members, gaps.argmax()).tolist()
            continue
        sheet = np.mean([transform_points(visit.fit, visit.matrix) for visit in visits], axis=0)
        for index, visit in zip(members, visits):
            shared[index] = visit.reached_from(grid, sheet)
        break
    return shared


class _Visit:
    """A visit's samples and its own fit, and the `matrix` from its space to the subject's."""

    def __init__(self, posed: PosedSurface, fit: ControlPoints) -> None:
        self.posed = posed
        self.fit = fit
        self.matrix: Affine = np.eye(4)
        self._reach = FACING * size(fit)
        self._tree = tree(self._oriented(posed.samples))
        self._probes = self._oriented(posed.samples.thinned(2))

    def _oriented(self, samples: Samples) -> Array:
        pose = self.posed.pose
        return np.hstack(
            [pose.to_world(samples.points), self._reach * samples.normals @ pose.axes.T]
        )

    def gaps_to(self, other: _Visit) -> tuple[Points, Points, Scalars]:
        """In the subject's space: its probes, the normals there, and how far the other is along."""
        probes = _moved(self._probes, self.matrix)
        nearest = other._tree.query(_moved(probes, np.linalg.inv(other.matrix)))[1]
        feet = _moved(other._tree.data[nearest], other.matrix)
        normals = unit(probes[:, 3:] + feet[:, 3:])
        return probes[:, :3], normals, dot(feet[:, :3] - probes[:, :3], normals)

    def reached_from(self, grid: Grid, shared: ControlPoints) -> ControlPoints:
        """The shared s-rep in this visit's space, with its spokes ending on this surface."""
        pose = self.posed.pose
        start = pose.to_local(transform_points(shared, np.linalg.inv(self.matrix)))
        return pose.to_world(refine_lengths(grid, start, self.posed.smooth_samples))


def _moved(oriented: Array, matrix: Affine) -> Array:
    rotation = matrix[:3, :3].T
    return np.hstack([oriented[:, :3] @ rotation + matrix[:3, 3], oriented[:, 3:] @ rotation])


def _align(visits: Sequence[_Visit]) -> Scalars:
    """Robust point-to-plane ICP of each visit to all the others, moving all at once.

    Returns each visit's mean gap to the other that it matches best, as a share of the size.
    """
    fits = [visit.fit for visit in visits]
    mean = procrustes_mean(fits, fits[0] - fits[0].mean(0), scale=False)
    for visit in visits:
        visit.matrix = alignment(visit.fit, mean, scale=False)
    radius = size(mean)
    for _ in range(ROUNDS):
        pairs = [
            [visit.gaps_to(other) for other in visits if other is not visit] for visit in visits
        ]
        for visit, own_pairs in zip(visits, pairs):
            points, normals, gaps = map(np.concatenate, zip(*own_pairs))
            scale = ROBUST_SCALE * np.median(np.abs(gaps)) + 1e-6 * radius
            levers = rigid_levers(points / radius, normals)
            weighted = levers.T / (1 + (gaps / scale) ** 2)  # Cauchy's weights
            step = np.linalg.lstsq(weighted @ levers, weighted @ gaps, rcond=1e-4)[0]
            step *= 1 - 1 / len(visits)  # the others come the rest of the way
            rotation = Rotation.from_rotvec(step[:3] / radius).as_matrix()
            visit.matrix = affine(rotation, step[3:]) @ visit.matrix
    return (
        np.array([min(np.abs(gaps).mean() for _, _, gaps in of_visit) for of_visit in pairs])
        / radius
    )
