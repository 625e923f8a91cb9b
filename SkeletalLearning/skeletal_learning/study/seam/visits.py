"""One shape for all of a subject's visits.

Fitted alone, a visit's points slide as tissue is lost, which hides the loss. So the visits are
aligned rigidly and share one shape, from which each reaches its own surface without sliding. Every
step treats the visits alike.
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
from ...surface.model import PosedSurface
from .procrustes import alignment, procrustes_mean, size

ROUNDS = 8
FACING = 0.05  # of the size: in matching, a reversed normal counts as twice this much distance
ROBUST_SCALE = 2.0  # in median gaps: a larger gap is change, and counts for less in alignment
UNMATCHED_GAP = 0.045  # of the size: the mean gap of a visit that is not the same object


def shared_shapes(surfaces: Sequence[PosedSurface], fits: Sequence[Points]) -> list[Points | None]:
    """The mean of the visits' own fits, in each one's space; None for one that matches no other."""
    shared: list[Points | None] = [None] * len(fits)
    members = list(range(len(fits)))
    while len(members) > 1:
        visits = [_Visit(surfaces[index], fits[index]) for index in members]
        gaps = _align(visits)
        if gaps.max() > UNMATCHED_GAP:
            members = [] if len(members) == 2 else np.delete(members, gaps.argmax()).tolist()
            continue
        mean = np.mean([transform_points(visit.fit, visit.matrix) for visit in visits], axis=0)
        for index, visit in zip(members, visits):
            shared[index] = transform_points(mean, np.linalg.inv(visit.matrix))
        break
    return shared


class _Visit:
    """A visit's samples and its own fit, and the `matrix` from its space to the subject's."""

    def __init__(self, posed: PosedSurface, fit: Points) -> None:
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
