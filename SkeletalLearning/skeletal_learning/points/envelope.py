"""The closed surface round a set of spheres."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from ..geometry.arrays import Array, Points, Scalars
from ..geometry.contour import zero_surface
from ..geometry.mesh import Mesh
from ..geometry.pose import Pose
from ..geometry.spaces import affine

CELLS = 400_000
NEIGHBOURS = 8


def with_bridges(centres: Points, radii: Scalars) -> tuple[Array, Array]:
    """The spheres, and more between overlapping neighbours, to fill the creases."""
    gaps = cdist(centres, centres)
    reach = np.sort(gaps)[:, min(NEIGHBOURS, len(gaps) - 1), None]
    linked = (gaps <= reach) & (gaps < radii + radii[:, None])
    np.fill_diagonal(linked, False)
    linked |= linked.T
    first, second = np.nonzero(linked)
    pair, third = np.nonzero(
        linked[first]
        & linked[second]
        & (first < second)[:, None]
        & (second[:, None] < np.arange(len(gaps)))
    )
    spheres = np.column_stack([centres, radii])
    between = [
        (2 * spheres[first] + spheres[second]) / 3,
        (spheres[first[pair]] + spheres[second[pair]] + spheres[third]) / 3,
    ]
    spheres = np.concatenate([spheres, *between])
    return spheres[:, :3], spheres[:, 3]


def envelope(centres: Points, radii: Scalars) -> Mesh:
    """The outside of the union of the spheres and their bridges."""
    pose = replace(Pose.of_points(centres), scale=1.0)
    centres, radii = with_bridges(pose.to_local(centres), radii)
    low = (centres - radii[:, None]).min(0)
    high = (centres + radii[:, None]).max(0)
    spacing = float((np.prod(high - low) / CELLS) ** (1 / 3))
    centres = ((centres - low) / spacing + 2).astype(np.float32)
    radii = (radii / spacing).astype(np.float32)
    depth = np.full(np.ceil((high - low) / spacing).astype(int) + 5, -1, dtype=np.float32)
    for centre, radius in zip(centres, radii):
        box = tuple(slice(int(middle - radius) - 1, int(middle + radius) + 3) for middle in centre)
        x, y, z = (
            (np.arange(span.start, span.stop, dtype=np.float32) - middle) ** 2
            for span, middle in zip(box, centre)
        )
        np.maximum(depth[box], radius - np.sqrt(x[:, None, None] + y[:, None] + z), out=depth[box])
    return zero_surface(depth).transformed(
        affine(spacing * pose.axes, pose.to_world(low - 2 * spacing))
    )
