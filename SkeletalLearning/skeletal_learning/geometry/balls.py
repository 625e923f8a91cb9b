"""Medial balls, by the shrinking-ball method."""

from __future__ import annotations

import numpy as np

from .arrays import Indices, Mask, Points, Scalars, Vectors, dot, norm
from .mesh import Mesh
from .neighbours import tree
from .rays import contains

FEET_AT_ONCE = 32
DIRECT = 8000  # a surface of more points is searched first coarsely, and then only nearby
COARSE = 10  # the coarse search takes this many points, times the root of their number
NEIGHBOURING_FEET = 96
WIDE = 40  # in slacks


def grow_balls(
    feet: Points, inward: Vectors, surface: Points, slack: float
) -> tuple[Scalars, Indices]:
    """The largest ball at each foot, along `inward`: its radius, and the point that stops it.

    A point that lies less than `slack` under the foot stops nothing.
    """
    if len(surface) <= DIRECT:
        stops = _stops(feet, inward, surface, slack)
    else:
        stops = _stops_nearby(feet, inward, surface, slack)
    return _radii(surface[stops] - feet, inward), stops


def are_inside(mesh: Mesh, centres: Points, radius: float) -> Mask:
    """Whether empty balls of at least this radius are inside. From a fold, one can grow outside.

    Balls whose centres share a small cube are on one side, so one answers for all. It is probed in
    three places, which no pinhole passes through together.
    """
    cubes = np.floor(2 * centres / radius)
    _, first, cube = np.unique(cubes, axis=0, return_index=True, return_inverse=True)
    probes = centres[first, None] + radius / 2 * np.eye(3)
    inside = contains(mesh, probes.reshape(-1, 3)).reshape(-1, 3)
    return np.any(inside[cube.ravel()], axis=1)


def _radii(offsets: Vectors, inward: Vectors) -> Scalars:
    return dot(offsets, offsets) / (2 * np.maximum(dot(offsets, inward), 1e-9))


def _balls(feet: Points, inward: Vectors, stops: Points) -> tuple[Points, Scalars]:
    """Centres and radii. None is larger than the canonical frame."""
    radii = np.minimum(_radii(stops - feet, inward), 1)
    return feet + radii[:, None] * inward, radii


def _stops(feet: Points, inward: Vectors, surface: Points, slack: float) -> Indices:
    """A point at offset d allows a radius of |d|^2 / (2 d.n).

    Both are products of small matrices.
    """
    origin = feet.mean(0)
    feet = feet - origin
    surface = surface - origin
    ones = np.ones(len(feet))
    columns = np.vstack([surface.T, np.ones(len(surface)), dot(surface, surface)]).astype("f4")
    depths = np.column_stack([inward, -dot(feet, inward) - slack, 0 * ones]).astype("f4")
    least = 1e-6 * columns[-1].max()  # keeps rounding from making a square negative
    squares = np.column_stack([-2 * feet, dot(feet, feet) + least, ones]).astype("f4")
    chunks = (slice(start, start + FEET_AT_ONCE) for start in range(0, len(feet), FEET_AT_ONCE))
    return np.concatenate(
        [((depths[rows] @ columns) / (squares[rows] @ columns)).argmax(1) for rows in chunks]
    )


def _stops_nearby(feet: Points, inward: Vectors, surface: Points, slack: float) -> Indices:
    """A ball only shrinks as points are added, so only points inside a coarse ball can stop it."""
    count = int(COARSE * np.sqrt(len(surface)))
    coarse = np.random.default_rng(0).permutation(len(surface))[:count]
    stops = coarse[_stops(feet, inward, surface[coarse], slack)]
    index = tree(surface)
    centres, radii = _balls(feet, inward, surface[stops])
    # In a very thin wall no coarse point lies opposite a foot, so its ball is shrunk once first.
    wide = np.flatnonzero(radii > WIDE * slack)
    nearest = index.query(centres[wide])[1]
    offsets = surface[nearest] - feet[wide]
    shrinks = (_radii(offsets, inward[wide]) < radii[wide]) & (dot(offsets, inward[wide]) > slack)
    stops[wide[shrinks]] = nearest[shrinks]
    centres, radii = _balls(feet, inward, surface[stops])
    order = tree(np.hstack([feet, np.median(radii) * inward])).indices
    for rows in np.array_split(order, 1 + len(order) // NEIGHBOURING_FEET):
        middle = centres[rows].mean(0)
        reach = (norm(centres[rows] - middle) + radii[rows]).max()
        near = np.array(index.query_ball_point(middle, reach, return_sorted=False), dtype=np.intp)
        near = np.concatenate([near, stops[rows]])
        stops[rows] = near[_stops(feet[rows], inward[rows], surface[near], slack)]
    return stops
