"""The skeletal points paper's scaled, bent and twisted ellipsoids.

The distributions are those of the authors' code. The paper prints a bend deviation of pi/8 and a
mean twist of pi/6.
"""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..srep.grid import COVERAGE, Grid

SEMI_AXES = np.array([12.93, 7.33, 2.46])
SHEET_EXTENTS = np.array([11.25, 5.82, 0])


def paper_shape(rng: np.random.Generator, sphere: Mesh, grid: Grid) -> tuple[Mesh, Array]:
    """One surface and its grid, centred and within the unit sphere.

    The sheet is carried by the map, so it is not medial.
    """
    scales = np.abs(rng.normal(1, 0.15, 3))
    bends = rng.normal(np.pi / 3, np.pi / 12, 2)
    twist = rng.normal(np.pi / 3, np.pi / 8)
    ball = grid.on_unit_ball(1 - (SHEET_EXTENTS[1] / SHEET_EXTENTS[0]) ** 2)
    sheet, tips = np.split(ball, [grid.sheet_size])
    x, y, z = (
        np.concatenate(
            [sheet * SHEET_EXTENTS / COVERAGE, tips * SEMI_AXES, sphere.vertices * SEMI_AXES]
        )
        * scales
    ).T
    along = x / (SEMI_AXES[0] * scales[0])
    a = along * np.where(x > 0, *bends)
    b = along * twist
    twisted = y * np.sin(b) + z * np.cos(b)
    points = np.column_stack(
        [
            x * np.cos(a) - z * np.sin(a),
            y * np.cos(b) - z * np.sin(b),
            x * np.sin(a) + twisted * np.cos(a),
        ]
    )
    points -= Mesh(points[len(ball) :], sphere.faces).centre
    points /= np.linalg.norm(points[len(ball) :], axis=1).max()
    return Mesh(points[len(ball) :], sphere.faces), points[: len(ball)]
