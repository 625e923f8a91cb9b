"""The network's grid for a shape, made independent of the arbitrary signs of its pose."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..geometry.arrays import Scalars, dot, norm
from ..geometry.pose import third_moments
from ..geometry.sampling import Samples
from ..io.storage import PathLike
from ..network.srep_net import SRepNet
from ..network.weights_file import load_network
from .grid import AXIS_SIGNS, OTHER_SIDE_UP, ControlPoints, Grid
from .interpolation import boundary_mesh

NETWORK_GRID = Grid()
AGREEMENT = 0.06  # predictions further apart than this are rivals, whose mean would fit nothing
CLEAR_MOMENT = 0.003  # a third moment of this size decides its axis's sign alone
FAR_ASTRAY = 0.014
MUCH_BETTER = 0.75
TURNS = np.radians([45, 90, 135])  # about the shortest axis


def new_srep_network(**options: Any) -> SRepNet:
    """A network with no weights."""
    return SRepNet(NETWORK_GRID.base_index, **options)


def srep_network(model: PathLike | None, device: str) -> SRepNet:
    """The shipped network or the user's, ready to predict."""
    return load_network("srep", new_srep_network, model, device)


def predict_control_points(network: SRepNet, samples: Samples) -> ControlPoints:
    """The default grid on a posed surface.

    The longest axis of a horseshoe can lie any way, and from some ways the network bridges its
    gap. So a grid that strays gives way to a much better one, seen with the long axes turned.
    """
    points = _consensus(network, samples)
    coarse = samples.thinned(3)
    straying = _straying(points, coarse)
    if straying <= FAR_ASTRAY:
        return points
    rivals = []
    for cosine, sine in zip(np.cos(TURNS), np.sin(TURNS)):
        turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        turned = replace(samples, points=samples.points @ turn, normals=samples.normals @ turn)
        rivals.append(_consensus(network, turned) @ turn.T)
    strayings = [_straying(rival, coarse) for rival in rivals]
    return rivals[np.argmin(strayings)] if min(strayings) < MUCH_BETTER * straying else points


def _straying(points: ControlPoints, coarse: Samples) -> float:
    """The mean distance from a grid's boundary to the surface's nearest tangent plane."""
    boundary = boundary_mesh(NETWORK_GRID, points, 2)
    nearest = coarse.tree.query(boundary.vertices)[1]
    gaps = dot(coarse.points[nearest] - boundary.vertices, coarse.normals[nearest])
    return float(np.abs(gaps) @ boundary.vertex_areas / boundary.area)


def _consensus(network: SRepNet, samples: Samples) -> ControlPoints:
    """The network's grid, agreed over the choices of the axes' signs."""
    weights = _sign_weights(samples) if network.is_smooth else np.ones(len(AXIS_SIGNS))
    signs = AXIS_SIGNS[weights > 0]
    weights = weights[weights > 0]
    flips = np.column_stack([signs, signs, np.ones(len(signs))]).astype(np.float32)
    clouds = network.backend.tensor(network.cloud(samples) * flips[:, None])
    views = network.backend.array(network(clouds)[-1]) * signs[:, None]
    mirrored = signs.prod(1) < 0
    views[mirrored] = views[mirrored][:, NETWORK_GRID.relabelling(OTHER_SIDE_UP)]
    relabelled = views[:, NETWORK_GRID.symmetries]
    gaps = norm(views[:, None, None] - relabelled).mean(-1)
    support = weights * np.exp(-((gaps.min(2) / AGREEMENT) ** 2) / 2)
    leader = support.sum(1).argmax()
    like_leader = relabelled[np.arange(len(views)), gaps[leader].argmin(1)]
    mean = np.average(like_leader, axis=0, weights=support[leader])
    # Weighing by closeness to that mean, and not to one view, makes the leader matter little.
    closeness = np.exp(-((norm(like_leader - mean).mean(-1) / AGREEMENT) ** 2) / 2)
    return np.average(like_leader, axis=0, weights=weights * closeness)


def _sign_weights(samples: Samples) -> Scalars:
    """How far the shape's third moments speak for each choice. Near zero, both signs count."""
    leaning = np.clip(third_moments(samples.points, samples.weights) / CLEAR_MOMENT, -1, 1)
    return np.prod(1 + AXIS_SIGNS * leaning, axis=1)
