"""Moving predicted points onto the medial axis, and aiming their spokes.

Everything is in the canonical frame.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..geometry.arrays import Array, Points, Scalars, norm, sum_by, unit
from ..geometry.balls import grow_balls
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.rays import contains
from ..geometry.sampling import Samples

ROUGHNESS = 0.1  # of volume over area: how deep a ball may cut, past the voxel staircase
ROUNDS = 18
DEPTH_POWER = 1.5
NUDGE = 0.01  # of the radius, towards the chosen contact, which makes it the one closest point


def spread_over(centres: Points, axis: Points, weights: Scalars) -> Points:
    """Lloyd's iteration over points of the medial axis.

    Early on, the least useful centres jump to the worst gaps.
    """
    centres = centres.copy()
    for index in range(ROUNDS):
        gaps, near = cKDTree(centres).query(axis, 2)
        owner = near[:, 0]
        count = len(centres)
        mass = np.bincount(owner, weights, count)
        used = mass > 0
        centres[used] = sum_by(owner, weights[:, None] * axis, count)[used] / mass[used, None]
        if index < ROUNDS - 4:
            cost = np.bincount(owner, weights * gaps[:, 0] ** 2, count)
            worth = np.bincount(owner, weights * (gaps[:, 1] ** 2 - gaps[:, 0] ** 2), count)
            for spare, crowded in zip(np.argsort(worth)[: count // 4], np.argsort(-cost)):
                if worth[spare] > 0.5 * cost[crowded]:
                    break
                centres[spare] = axis[np.where(owner == crowded, gaps[:, 0], 0).argmax()]
    return centres


def choose_contacts(contacts: Array, surface: Samples) -> Points:
    """One of each ball's two contacts (balls, 2, 3), to cover the surface evenly."""
    squares = cdist(contacts.reshape(-1, 3), surface.points, "sqeuclidean").reshape(
        len(contacts), 2, -1
    )
    choice = np.zeros(len(contacts), dtype=int)
    covered = np.full(len(surface.points), 0.1)
    for sweep in range(3):
        # What the others cover is the least of what those before and those after do.
        after = np.minimum.accumulate(squares[np.arange(len(choice)), choice][::-1])[::-1]
        before = covered
        for ball, options in enumerate(squares):
            has_later = sweep and ball + 1 < len(choice)
            others = np.minimum(before, after[ball + 1]) if has_later else before
            choice[ball] = (np.minimum(others, options) @ surface.weights).argmin()
            before = np.minimum(before, options[choice[ball]])
    return contacts[np.arange(len(choice)), choice]


def grown_to_medial(
    centres: Points, feet: Points, mesh: Mesh, samples: Samples
) -> tuple[Points, Array]:
    """Centres inside a mesh, moved away from their closest points until their balls touch twice.

    Returns them, and each ball's two contacts (balls, 2, 3).
    """
    inward = unit(centres - feet)
    radii, stops = grow_balls(feet, inward, samples.points, ROUGHNESS * mesh.volume / mesh.area / 2)
    grown = feet + np.maximum(radii, norm(centres - feet))[:, None] * inward
    centres = np.where(contains(mesh, grown)[:, None], grown, centres)
    return centres, np.stack([feet, samples.points[stops]], axis=1)


def make_medial(centres: Points, mesh: Mesh, samples: Samples) -> tuple[Array, Array]:
    """These centres spread over the medial axis, and spokes to their closest surface points."""
    coarse = samples.thinned(2)
    closest = ClosestPoints(mesh)
    slack = ROUGHNESS * mesh.volume / mesh.area
    radii, stops = grow_balls(coarse.points, -coarse.normals, samples.points, slack)
    # By surface area alone the rims would draw too many points, so large balls with opposed
    # contacts count for more.
    opposition = (
        np.minimum(norm(samples.points[stops] - coarse.points) / (2 * radii + 1e-12), 1) ** 2
    )
    # Where the shape is thinner than the samples are apart, a ball can slip between them and out.
    for _ in range(4):
        axis = coarse.points - radii[:, None] * coarse.normals
        inside = contains(mesh, axis)
        radii = np.where(inside, radii, radii / 3)
        if inside.mean() > 0.98:
            break
    if not inside.any():
        raise InputError("the shape is too thin for skeletal points")
    axis = axis[inside]
    centres = spread_over(centres, axis, (coarse.weights * opposition * radii**DEPTH_POWER)[inside])
    outside = ~contains(mesh, centres)  # as the mean of a thin, curved part can be
    centres[outside] = axis[cKDTree(axis).query(centres[outside])[1]]
    centres, contacts = grown_to_medial(centres, closest(centres)[0], mesh, samples)
    contacts = choose_contacts(contacts, coarse)
    gaps = norm(closest(centres)[0] - centres)
    nudges = np.minimum(norm(contacts - centres) - (1 - NUDGE) * gaps, gaps / 2)
    centres = centres + unit(contacts - centres) * nudges[:, None]
    return centres, closest(centres)[0] - centres
