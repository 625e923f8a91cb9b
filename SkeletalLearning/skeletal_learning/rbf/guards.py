"""Which units have guards, to give the sign where planes say nothing."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import Mask, Points
from ..geometry.neighbours import tree
from .cloud import OrientedCloud
from .network import GUARD_DISTANCE, RbfNetwork

# The share of its depth that an inner guard must keep, and an outer one. False surface grows
# without limit through a gap in the outer guards, so they are refused less readily.
CLEAR = (0.7, 0.5)
PROBE_DISTANCE = 2.5  # in widths
DIRECTIONS = np.concatenate([np.eye(3), -np.eye(3)])
ROUNDS = 5


def with_guards(network: RbfNetwork, cloud: OrientedCloud) -> RbfNetwork:
    """The network with a guard wherever one would stand clear of the surface, and not leak."""
    places = network.guard_places()
    guarded = np.ones((len(places), 2), dtype=bool)
    doubted = ~network.on_gentle_surface()
    depths = cloud.depths(places[doubted].reshape(-1, 3)).reshape(-1, 2) * [1, -1]
    guarded[doubted] = depths > GUARD_DISTANCE * np.outer(network.widths[doubted], CLEAR)
    outside = _outside_near(network, cloud, exposed=~guarded[:, 1])
    # Where an outer guard is missing, an inner one may be the nearest to places outside.
    for _ in range(ROUNDS):
        owner, side = np.nonzero(guarded)
        if not len(outside) or not len(owner):
            break
        nearest = tree(places[owner, side]).query(outside)[1]
        leaking = side[nearest] == 0
        guarded[owner[nearest[leaking]], 0] = False
        outside = outside[leaking]
    return replace(network, guarded=guarded)


def _outside_near(network: RbfNetwork, cloud: OrientedCloud, exposed: Mask) -> Points:
    """Places round some units that are at least a width outside the surface."""
    widths = network.widths[exposed]
    steps = PROBE_DISTANCE * widths[:, None, None] * DIRECTIONS
    probes = (network.centres[exposed, None] + steps).reshape(-1, 3)
    return probes[cloud.depths(probes) < -widths.repeat(len(DIRECTIONS))]
