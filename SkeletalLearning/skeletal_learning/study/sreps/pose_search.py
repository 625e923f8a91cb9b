"""The candidate poses of a case on the template, found by ICP of their surfaces.

Where width is close to thickness or to length, a case's own sheet can lie any way, so its control
points cannot tell. Its implied boundary can.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, Scalars, dot
from ...geometry.icp import rigid_levers
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...geometry.pose import Pose
from ...srep.grid import ControlPoints, Grid
from ...srep.interpolation import boundary_mesh, resample_control_points
from ..seam.orientation import PoseCandidates
from ..seam.procrustes import MIRROR
from ..seam.silhouettes import TURNS
from ..seam.template import Template

CELLS = 40  # across the table of the template's nearest points
STRIDES = CELLS ** np.arange(3)[::-1]
REACH = 1.5  # of that table, in the canonical frame
ROUNDS = 8
DAMPING = 0.003  # keeps a round shape from spinning
STRETCH = 0.5  # how far a case's proportions are made the template's


class PoseSearch:
    """Lays cases on one template, from 24 starts for each hand, and then from the scanner's."""

    def __init__(self, grid: Grid, template: Template) -> None:
        self.grid = grid
        self.template = template
        boundary = self._boundary(template.points, density=4)
        self.pose = Pose.of(boundary)
        local = self.pose.local_mesh(boundary)
        self._spreads = local.covariance().diagonal()
        cells = np.moveaxis(np.indices((CELLS,) * 3), 0, -1).reshape(-1, 3)
        nearest = tree(local.vertices).query((2 * cells + 1) * REACH / CELLS - REACH, eps=0.2)[1]
        normals = local.vertex_normals[nearest]
        # Each cell's nearest tangent plane: its normal, and its distance from the origin.
        self._planes = np.column_stack([normals, dot(normals, local.vertices[nearest])])

    def _boundary(self, points: ControlPoints, density: int) -> Mesh:
        grid = Grid()
        return boundary_mesh(grid, resample_control_points(points, self.grid, grid), density)

    def candidates(self, points: ControlPoints) -> PoseCandidates:
        """The poses of a case's draft. With a common pose, the last two started from that."""
        boundary = self._boundary(points, density=1)
        fine = self._boundary(points, density=2)
        pose = Pose.of(fine)
        starts = np.concatenate([TURNS, -TURNS])
        if self.template.from_scanner is not None:
            as_scanned = self.pose.axes.T @ self.template.from_scanner
            hands = np.stack([np.eye(3), MIRROR[:3, :3]])
            starts = np.concatenate([starts, as_scanned @ hands @ pose.axes])
        weights = boundary.vertex_areas / boundary.area
        covariance = pose.local_mesh(fine).covariance()
        matrices, misfits = self._icp(pose.to_local(boundary.vertices), weights, covariance, starts)
        return PoseCandidates(self.pose.axes @ matrices @ pose.axes.T, misfits)

    def _icp(
        self, tips: Array, weights: Scalars, covariance: Array, matrices: Array
    ) -> tuple[Array, Scalars]:
        """Point-to-plane ICP from all starts at once."""
        shifts = np.zeros((len(matrices), 1, 3))
        for _ in range(ROUNDS):
            spreads = dot(matrices @ covariance, matrices)
            stretches = (self._spreads / spreads) ** (STRETCH / 2)
            moved = tips @ (matrices.swapaxes(1, 2) * stretches[:, None]) + shifts
            cells = np.clip((moved + REACH) * (CELLS / 2 / REACH), 0, CELLS - 1).astype(np.intp)
            planes = self._planes.take(cells @ STRIDES, axis=0)
            normals = planes[..., :3]
            gaps = planes[..., 3] - dot(moved, normals)
            levers = rigid_levers(moved, normals)
            weighted = (levers * weights[:, None]).swapaxes(1, 2)
            steps = np.linalg.solve(
                weighted @ levers + DAMPING * np.eye(6), weighted @ gaps[..., None]
            )
            matrices = Rotation.from_rotvec(steps[:, :3, 0]).as_matrix() @ matrices
            shifts += steps[:, None, 3:, 0]
        return matrices, np.sqrt(gaps**2 @ weights)
