"""The candidate poses of a case on a template, found by ICP on position and normal."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, Indices, Matrix3, Scalars, dot
from ...geometry.icp import rigid_levers
from ...geometry.patches import Patches, drawn
from ...geometry.pose import RADIUS_IN_RMS
from ..seam.orientation import SAME_WAY, PoseCandidates
from ..seam.procrustes import MIRROR, degrees_between
from ..seam.silhouettes import CLEAR, OVERRULING, TURNS
from .frames import UnitSurface

FACING = 0.3  # in root mean square radii: the distance that a turn of one radian counts as,
JUDGED_FACING = 0.15  # and that in a misfit
GLANCE = (48, 200, 3)  # the case's points, the template's and the rounds, for every start
CLOSE_LOOK = (200, 600, 4)  # the same, for those that are kept
KEPT = 3  # poses of each hand
STRETCH = 0.5  # how far a case's proportions are made the template's
DAMPING = 0.003  # keeps a round shape from spinning
HOLD = 2.0  # the cost of turning a radian from the scanner's pose, in squared misfits


class PoseSearch:
    """Lays cases on one template, from 24 starts for each hand, and from the scanner's axes."""

    def __init__(self, template: UnitSurface, from_scanner: Matrix3 | None) -> None:
        self._axes = template.principal_axes
        self._from_scanner = from_scanner
        self.patches = template.coarse(Patches.of_vertices(template.mesh))
        self._local = self.patches.turned(self._axes.T)
        self._spreads = _covariance(self._local).diagonal()

    def candidates(self, case: Patches) -> PoseCandidates:
        """The poses of a case's coarse patches. With a common pose, the last two start from it."""
        own_axes = np.linalg.eigh(_covariance(case))[1]
        starts = np.concatenate([TURNS, -TURNS]) @ own_axes.T
        matrices, misfits = self._icp(case, starts, np.zeros(len(starts)), *GLANCE)
        hands = np.linalg.det(matrices) > 0
        starts = np.concatenate(
            [_distinct(matrices[of_hand], misfits[of_hand]) for of_hand in (hands, ~hands)]
        )
        holds = np.zeros(len(starts))
        if self._from_scanner is not None:
            as_scanned = self._axes.T @ self._from_scanner @ np.stack([np.eye(3), MIRROR[:3, :3]])
            starts = np.concatenate([starts, as_scanned])
            holds = np.append(holds, [HOLD, HOLD])
        matrices, misfits = self._icp(case, starts, holds, *CLOSE_LOOK)
        for scanned in np.flatnonzero(holds):
            of_hand = np.linalg.det(matrices @ matrices[scanned]) > 0
            least = misfits[of_hand].min()
            if misfits[scanned] < _overruling(matrices[of_hand], misfits[of_hand]) * least:
                misfits[scanned] = least * (1 - 1e-6)
        return PoseCandidates(self._axes @ matrices, misfits)

    def _icp(
        self, case: Patches, starts: Array, holds: Scalars, probes: int, targets: int, rounds: int
    ) -> tuple[Array, Scalars]:
        """Point-to-plane ICP from all starts at once, along the template's principal axes."""
        some, weights = drawn(case.weights, probes)
        covariance = _covariance(case)
        template = self._local
        chosen = drawn(template.weights, targets)[0]
        lifted = template.lifted(FACING)[chosen]
        matrices = starts
        turned = np.zeros((len(starts), 3))
        shifts = np.zeros((len(starts), 1, 3))
        for _ in range(rounds + 1):
            reached = matrices
            stretches = (self._spreads / dot(matrices @ covariance, matrices)) ** (STRETCH / 2)
            points = case.points[some] @ (matrices.swapaxes(1, 2) * stretches[:, None]) + shifts
            normals = case.normals[some] @ matrices.swapaxes(1, 2)
            nearest = chosen[_nearest(np.concatenate([points, FACING * normals], -1), lifted)]
            facing = template.normals[nearest]
            gaps = dot(template.points[nearest] - points, facing)
            squares = (
                gaps**2 + JUDGED_FACING**2 * dot(facing - normals, facing - normals)
            ) @ weights

            levers = rigid_levers(points, facing)
            weighted = (levers * weights[:, None]).swapaxes(1, 2)
            hessians = weighted @ levers + DAMPING * np.eye(6)
            pulls = (weighted @ gaps[..., None])[..., 0]
            hessians[:, :3, :3] += (holds * squares)[:, None, None] * np.eye(3)
            pulls[:, :3] -= (holds * squares)[:, None] * turned
            steps = np.linalg.solve(hessians, pulls[..., None])[..., 0]
            matrices = Rotation.from_rotvec(steps[:, :3]).as_matrix() @ matrices
            turned += steps[:, :3]
            shifts += steps[:, None, 3:]
        return reached, np.sqrt(squares) / RADIUS_IN_RMS


def _overruling(matrices: Array, misfits: Scalars) -> float:
    """How many times better the best pose must be for the scanner's not to hold.

    A round shape has several that are as good, and so needs more.
    """
    others = degrees_between(matrices, matrices[misfits.argmin()]) > SAME_WAY
    return OVERRULING if np.any(misfits[others] < CLEAR * misfits.min()) else CLEAR


def _covariance(patches: Patches) -> Matrix3:
    """About the origin. A flat surface has a little spread across itself too."""
    return patches.points.T @ (patches.weights[:, None] * patches.points) + 1e-4 * np.eye(3)


def _nearest(probes: Array, targets: Array) -> Indices:
    """By comparing every pair, which among so few is quicker than a tree."""
    rows = np.concatenate([probes, np.ones((*probes.shape[:-1], 1))], -1).astype(np.float32)
    columns = np.vstack([targets.T, -dot(targets, targets) / 2]).astype(np.float32)
    return (rows.reshape(-1, len(columns)) @ columns).argmax(1).reshape(probes.shape[:-1])


def _distinct(matrices: Array, misfits: Scalars) -> Array:
    """The best few that are not the same pose again."""
    kept: list[Matrix3] = []
    matrices = matrices[np.argsort(misfits)]
    while len(matrices) and len(kept) < KEPT:
        kept.append(matrices[0])
        matrices = matrices[degrees_between(matrices, matrices[0]) > SAME_WAY]
    return np.array(kept)
