"""Laying the template on one case's surface: rigidly, and then with its broad bends.

Every step is smooth in the template and in the surface. All is in the case's canonical frame.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, Matrix3, Points, Vectors, norm, unit
from ...geometry.icp import rigid_levers
from ...geometry.mesh import Mesh
from ...geometry.neighbours import Matches, tree
from ...geometry.pose import Pose
from ...geometry.sampling import Samples
from ...srep.grid import ControlPoints, Grid

RIGID_ROUNDS = 4
RIGID_DAMPING = 0.004
BENDING_PENALTIES = (0.01, 0.003, 0.001, 0.001)  # one for each round
BEND_WIDTH = 0.4  # of the Gaussian that makes neighbouring points move together
BEND_MODES = 24
FACING = 0.12  # in matching, a reversed normal counts as twice this much distance
POINT_TO_POINT = 0.03  # its weight beside point to plane
NEIGHBOURS = 3


class TemplateRegistration:
    """One template, ready to be laid on any number of surfaces."""

    def __init__(self, grid: Grid, template: ControlPoints) -> None:
        self.grid = grid
        pose = Pose.of(Mesh(template[grid.sheet_size :], grid.boundary_faces))
        self._points = (template - pose.centre) / pose.scale
        self._modes = _bending_modes(self._points)

    def __call__(self, rotation: Matrix3, samples: Samples) -> ControlPoints:
        """The template, turned by `rotation` to begin with, and moved close to a posed surface."""
        tips = slice(self.grid.sheet_size, None)
        springs = _Springs(self.grid, samples.thinned(3))
        points = self._points @ rotation.T
        for _ in range(RIGID_ROUNDS):
            stiffness, force = springs(points[tips])
            levers = rigid_levers(points[tips, None], np.eye(3))
            matrix = (levers.swapaxes(1, 2) @ stiffness @ levers).sum(0) + RIGID_DAMPING * np.eye(6)
            step = np.linalg.solve(matrix, np.einsum("nak,na->k", levers, force))
            points = Rotation.from_rotvec(step[:3]).apply(points) + step[3:]

        start = points
        modes = self._modes[tips]
        for penalty in BENDING_PENALTIES:
            stiffness, force = springs(points[tips])
            force += np.einsum("nab,nb->na", stiffness, (points - start)[tips])
            matrix = np.tensordot(modes, stiffness[:, :, None] * modes[:, None, :, None], (0, 0))
            matrix = matrix.reshape(3 * BEND_MODES, -1) + penalty * np.eye(3 * BEND_MODES)
            amounts = np.linalg.solve(matrix, (modes.T @ force).ravel())
            points = start + self._modes @ amounts.reshape(-1, 3)
        return points


class _Springs:
    """Each tip's stiffness (3, 3) and force, from its matches on a surface, both ways."""

    def __init__(self, grid: Grid, samples: Samples) -> None:
        self._faces = grid.boundary_faces
        self._weights = samples.weights
        self._tree = tree(np.hstack([samples.points, FACING * samples.normals]))

    def __call__(self, points: Points) -> tuple[Array, Vectors]:
        tips = Mesh(points, self._faces)
        oriented = np.hstack([points, FACING * tips.vertex_normals])
        there = Matches.of(self._tree, oriented, NEIGHBOURS, self._weights)
        back = Matches.of(tree(oriented), self._tree.data, NEIGHBOURS)
        pairs = np.zeros((len(points), len(self._weights)))
        area_shares = tips.vertex_areas / tips.area
        np.put_along_axis(pairs, there.near, there.shares * area_shares[:, None], 1)
        pairs[back.near, np.arange(len(back.near))[:, None]] += back.shares * self._weights[:, None]
        totals = pairs.sum(1)
        targets = pairs @ self._tree.data / totals[:, None]
        normals = unit(unit(targets[:, 3:]) + tips.vertex_normals)
        stiffness = normals[:, :, None] * normals[:, None] + POINT_TO_POINT * np.eye(3)
        stiffness *= totals[:, None, None]
        return stiffness, np.einsum("nab,nb->na", stiffness, targets[:, :3] - points)


def _bending_modes(points: Points) -> Array:
    """The leading modes (points, modes) of a Gaussian process, each scaled by its deviation."""
    kernel = np.exp(-(norm(points[:, None] - points) ** 2) / (2 * BEND_WIDTH**2))
    variances, modes = np.linalg.eigh(kernel)
    # The last fade out, so that it does not matter which of two equal ones is kept.
    return modes[:, -BEND_MODES:] * np.sqrt(variances[-BEND_MODES:] - variances[-BEND_MODES - 1])
