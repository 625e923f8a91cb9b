"""Where units go: k-means, with clusters split where the surface is least flat."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Array, Indices, Points, Vectors, dot, sum_by, unit
from ..geometry.neighbours import tree
from .search import CentreSearch

FACING = 1.3  # in clustering, a reversed normal counts as twice this many mean unit spacings
EVEN_SHARE = 0.55  # of the units, placed evenly before the rest go where the error is
FEWEST_TO_SPLIT = 6
# How much the plane of the next nearest unit, which blends in, counts in the error.
SECOND_UNIT = 0.4
SPLITS = 2
CANDIDATES = 8  # a centre's neighbours, among which its points look for a nearer one
THINNING = 3  # the first rounds of k-means use one point in so many


def cluster_means(owner: Indices, points: Points) -> tuple[Array, Array]:
    """The means of the clusters that have members, and each point's cluster among those."""
    counts = np.bincount(owner)
    used = counts > 0
    return sum_by(owner, points, len(counts))[used] / counts[used, None], (np.cumsum(used) - 1)[
        owner
    ]


def k_means(
    points: Points, centres: Points, rounds: int, hints: Indices | None = None
) -> tuple[Array, Indices]:
    """Lloyd's iteration from these centres: the new centres, and each point's cluster.

    `hints` names a centre near each point.
    """
    for _ in range(rounds):
        near, _ = CentreSearch(centres, CANDIDATES).nearest(points, 1, hints)
        centres, owner = cluster_means(near[0], points)
        hints = owner
    return centres, owner


def even_picks(points: Points, count: int) -> Array:
    """`count` of the points, at even intervals of the order in which a k-d tree visits them."""
    return points[
        tree(points).indices[((np.arange(count) + 0.5) * len(points) / count).astype(int)]
    ]


def _on_far_side(offsets: Array, owner: Indices) -> Array:
    """Whether each point lies on the side of its cluster where the outermost point does."""
    squares = dot(offsets, offsets)
    largest = np.zeros(owner.max() + 1)
    np.maximum.at(largest, owner, squares)
    outermost = squares == largest[owner]
    towards = np.zeros((len(largest), offsets.shape[1]))
    towards[owner[outermost]] = offsets[outermost]
    return dot(offsets, towards[owner]) > 0


def place_units(
    points: Points, normals: Vectors, area: float, count: int
) -> tuple[Array, Array, Array]:
    """Up to `count` clusters of a cloud: their centres, mean normals, and each point's cluster."""
    oriented = np.hstack([points, FACING * np.sqrt(area / count) * normals])
    even = max(int(EVEN_SHARE * count), 2)
    some = oriented[::THINNING]
    centres, owner = k_means(some, even_picks(some, even), 2)
    centres, owner = k_means(oriented, centres, 1, owner.repeat(THINNING)[: len(points)])
    for goal in np.geomspace(len(centres), count, SPLITS + 1)[1:].round().astype(int):
        offsets = oriented - centres[owner]
        facing = unit(centres[:, 3:])
        second = CentreSearch(centres[:, :3], CANDIDATES).nearest(points, 2, owner)[0][1]
        own, other = (
            np.abs(dot(points - centres[units, :3], facing[units])) for units in (owner, second)
        )
        errors = np.bincount(owner, own + SECOND_UNIT * other)
        errors[np.bincount(owner) < FEWEST_TO_SPLIT] = -1
        split = np.zeros(len(centres), dtype=bool)
        split[np.argsort(-errors)[: goal - len(centres)]] = True
        moved = (split & (errors >= 0))[owner] & _on_far_side(offsets, owner)
        centres, owner = cluster_means(2 * owner + moved, oriented)
        centres, owner = k_means(oriented, centres, 1, owner)
    return centres[:, :3], unit(centres[:, 3:]), owner
