"""Training a network on an oriented cloud, or on points that are already labelled.

All in the network's own frame.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Array, Points, Scalars, Vectors, dot, unit
from ..geometry.neighbours import tree
from .network import GUARD_DISTANCE, RbfNetwork, storable_centres, storable_widths, unit_search
from .placement import even_picks, k_means, place_units
from .recipe import Recipe
from .solvers import trained

WIDTH = 0.5  # of the mean distance to the four nearest centres
SHELL = 1.5  # in widths
SPREAD = 0.3  # of the spacing of a sparse cloud's points
SHELL_WEIGHT = 0.3
SHELL_CLEAR = 0.85
GUARD_CLEAR = 0.7  # the share of its depth that an offset point must keep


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

    cloud = _Cloud(points, normals)
    sparseness = units / len(points)
    points, normals = (
        cloud.widened(SPREAD * np.sqrt(area / len(points)))
        if sparseness > 0.2
        else (cloud.points, cloud.normals)
    )
    centres, facing, owner = place_units(points, normals, area, units)
    width = max(
        WIDTH, 0.4 + 0.8 * sparseness
    )  # wider where few points leave gaps between the units
    network = replace(
        _untrained(centres, width), outputs=np.column_stack([np.zeros(len(centres)), -facing])
    )
    some = slice(None, None, max(len(points) // len(centres), 1))
    offsets = _shell_offsets(
        points[some], normals[some], SHELL * network.widths[owner[some]], recipe
    )
    shells = np.concatenate([points[some] - offsets, points[some] + offsets])
    depths = np.outer([1, -1], dot(offsets, normals[some])).ravel()
    clear = cloud.is_clear(shells, depths, SHELL_CLEAR)
    targets = np.concatenate([np.zeros(len(points)), depths[clear]])
    weights = np.repeat([1, SHELL_WEIGHT], [len(points), clear.sum()])
    hints = np.concatenate([owner, np.tile(owner[some], 2)[clear]])
    network = trained(
        network, np.concatenate([points, shells[clear]]), targets, weights, recipe, hints
    )
    return cloud.guarded(network), SHELL * float(np.median(network.widths))


def _shell_offsets(points: Points, normals: Vectors, distances: Scalars, recipe: Recipe) -> Array:
    return recipe.scaling * points if recipe.shells == "scaled" else distances[:, None] * normals


class _Cloud:
    """The surface's points, as the judge of where other training points lie."""

    def __init__(self, points: Points, normals: Vectors) -> None:
        order = tree(points).indices  # neighbours together, for the cache's sake
        self.points = points[order]
        self.normals = normals[order]
        self.tree = tree(self.points)

    def is_clear(self, places: Points, depths: Scalars, share: float) -> Array:
        """Whether offset points are nearly as deep as intended.

        Others have met, or crossed, another part of the surface.
        """
        gaps, near = self.tree.query(places, 4)
        sides = (
            dot(self.points[near] - places[..., None, :], self.normals[near]) * depths[..., None]
        )
        return (gaps[..., 0] > share * np.abs(depths)) & (sides > 0).all(-1)

    def widened(self, reach: float) -> tuple[Array, Array]:
        """Each point and three round it in its plane, which teach a unit the normal too."""
        first = unit(np.cross(self.normals, np.eye(3)[np.abs(self.normals).argmin(1)]))
        steps = np.array([[0, 0], [1, 0], [-0.5, 0.866], [-0.5, -0.866]]) @ np.stack(
            [first, np.cross(self.normals, first)], 1
        )
        return (self.points[:, None] + reach * steps).reshape(-1, 3), self.normals.repeat(4, axis=0)

    def guarded(self, network: RbfNetwork) -> RbfNetwork:
        """The network with a guard wherever one would stand clear of the surface."""
        depths = GUARD_DISTANCE * np.outer(network.widths, [1, -1])
        return replace(network, guarded=self.is_clear(network.guard_places(), depths, GUARD_CLEAR))
