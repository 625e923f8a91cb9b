"""Training a network on an oriented cloud, or on points that are already labelled.

All in the network's own frame.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, Indices, Points, Scalars, Vectors, dot
from .cloud import OrientedCloud
from .guards import with_guards
from .network import RbfNetwork, storable_centres, storable_widths, unit_search
from .placement import even_picks, k_means, place_units
from .recipe import Recipe
from .solvers import trained

WIDTH = 0.5  # of the mean distance to the four nearest centres
SHELL = 1.5  # in widths
SPREAD = 0.3  # of the spacing of a sparse cloud's points
SPARSE = 0.2  # units for each point
SURFACE_WEIGHT = 9  # a unit's points on the surface count as so many at most
SHELL_WEIGHT = 0.3
FEWEST_SHELL_POINTS = 3000
SHELL_WHOLE = 0.85  # an offset point that keeps this share of its depth counts as keeping it all
SHELL_CLEAR = 0.4  # down to this it counts for what it keeps, if the cloud is dense enough to tell


def _untrained(centres: Points, width: float = WIDTH) -> RbfNetwork:
    search = unit_search(storable_centres(centres))
    widths = width * search.neighbours[0][:, 1:5].mean(1)
    return RbfNetwork(
        search,
        storable_widths(widths),
        np.zeros((len(centres), 4)),
        np.zeros((len(centres), 2), dtype=bool),
    )


def from_labelled(points: Points, targets: Scalars, units: int, recipe: Recipe) -> RbfNetwork:
    """A network for targets that are 0 on the surface, positive inside and negative outside."""
    clustered = points[targets == 0] if recipe.centres == "adaptive" else points
    network = _untrained(
        k_means(clustered, even_picks(clustered, min(units, len(clustered))), 5)[0]
    )
    return trained(network, points, targets, np.ones(len(points)), recipe)


def from_oriented(
    points: Points, normals: Vectors, area: float, units: int, recipe: Recipe
) -> tuple[RbfNetwork, float]:
    """A network for points with outward normals, and the usual distance of its shells."""
    if recipe.centres == "even":
        offsets = _shell_offsets(
            points, normals, np.full(len(points), SHELL * np.sqrt(area / units)), recipe
        )
        shell = float(np.abs(dot(offsets, normals)).mean())
        labelled = np.concatenate([points, points - offsets, points + offsets])
        return from_labelled(
            labelled, shell * np.repeat([0, 1, -1], len(points)), units, recipe
        ), shell

    cloud = OrientedCloud(points, normals)
    sparseness = units / len(points)
    if sparseness > SPARSE:
        points, normals = cloud.widened(SPREAD * np.sqrt(area / len(points)))
    else:
        points = cloud.points
        normals = cloud.normals_for(units, area)
    centres, facing, owner = place_units(points, normals, area, units)
    # Units are wider where few points leave gaps between them.
    network = _untrained(centres, max(WIDTH, 0.4 + 0.8 * sparseness))
    network = replace(network, outputs=np.column_stack([np.zeros(len(centres)), -facing]))

    stride = max(len(points) // max(len(centres), FEWEST_SHELL_POINTS), 1)
    sources = np.arange(0, len(points), stride)
    shells, depths = _shells(network, points[sources], normals[sources], owner[sources], recipe)
    doubted = ~network.on_gentle_surface() | (recipe.shells == "scaled")
    checked = np.tile(doubted[owner[sources]], 2)
    least = SHELL_WHOLE if sparseness > SPARSE else SHELL_CLEAR
    depths[checked] = _kept(depths[checked], cloud.depths(shells[checked]), least)
    clear = depths != 0
    # The surface's points are all satisfied by a function that is zero everywhere. However many
    # there are, they must not outweigh the shells and the solver's damping, which forbid that.
    on_surface = np.sqrt(min(SURFACE_WEIGHT * len(centres) / len(points), 1))
    on_shells = SHELL_WEIGHT * np.sqrt(len(centres) / len(sources))
    network = trained(
        network,
        points=np.concatenate([points, shells[clear]]),
        targets=np.concatenate([np.zeros(len(points)), depths[clear]]),
        weights=np.repeat([on_surface, on_shells], [len(points), clear.sum()]),
        recipe=recipe,
        hints=np.concatenate([owner, np.tile(owner[sources], 2)[clear]]),
    )
    return with_guards(network, cloud), SHELL * float(np.median(network.widths))


def _shell_offsets(points: Points, normals: Vectors, distances: Scalars, recipe: Recipe) -> Array:
    return recipe.scaling * points if recipe.shells == "scaled" else distances[:, None] * normals


def _shells(
    network: RbfNetwork, points: Points, normals: Vectors, owner: Indices, recipe: Recipe
) -> tuple[Points, Scalars]:
    """The inner and then the outer offset points, and the depths that they are meant to have."""
    offsets = _shell_offsets(points, normals, SHELL * network.widths[owner], recipe)
    depths = dot(offsets, normals)
    return np.concatenate([points - offsets, points + offsets]), np.concatenate([depths, -depths])


def _kept(intended: Scalars, found: Scalars, least: float) -> Scalars:
    """Depths, less where another part of the surface is nearer, and 0 under the `least` share."""
    share = np.divide(found, intended, out=np.zeros_like(found), where=intended != 0)
    return intended * np.minimum(share / SHELL_WHOLE, 1) * (share > least)
