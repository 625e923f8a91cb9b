"""A network on a grid, evaluated only in the cells that its zero surface passes through."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Affine, Array, dot
from ..geometry.cleaning import without_crumbs
from ..geometry.contour import zero_surface
from ..geometry.mesh import Mesh
from ..geometry.spaces import transform_points
from .network import RbfNetwork

MOST_GRID_POINTS = 2**29
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
MARGIN = 3.0  # the surface lies within this many widths of the centres' box


def _distinct(indices: Array) -> Array:
    indices = np.sort(indices, axis=None)
    return indices[np.diff(indices, prepend=-1) > 0]


def sampled(network: RbfNetwork, to_local: Affine) -> tuple[Array, Array]:
    """Values on a box of the grid that `to_local` maps to the network, and the box's first index.

    The surface is followed from cell to cell, starting at the units. Nodes beside it have their
    values; the rest have only their signs. The box's border is negative.
    """
    to_grid = np.linalg.inv(to_local)
    value = network.outputs[:, :1]
    gradient = network.outputs[:, 1:]
    seeds = transform_points(
        network.centres - value * gradient / np.maximum(dot(gradient, gradient), 0.25)[:, None],
        to_grid,
    )
    reach = MARGIN * network.widths[:, None] * np.linalg.norm(to_grid[:3, :3], axis=1) + 2
    first = np.floor((seeds - reach).min(0))
    size = np.ceil((seeds + reach).max(0)) - first + 1
    if size.prod() > MOST_GRID_POINTS:
        raise InputError(
            f"that spacing needs {size.prod():.2g} points, over the limit of {MOST_GRID_POINTS:,}"
        )
    shape = tuple(size.astype(int))
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    values = np.full(shape, -1, dtype=np.float32)
    visited = np.ones(shape, dtype=bool)
    values[1:-1, 1:-1, 1:-1] = 0  # not yet known
    visited[:-1, :-1, :-1] = False
    values = values.reshape(-1)
    visited = visited.reshape(-1)
    cells = _distinct((seeds - first).astype(int) @ strides)
    while len(cells):
        visited[cells] = True
        corners = cells + (CORNERS @ strides)[:, None]
        new = _distinct(corners[values[corners] == 0])
        found = network(
            (np.column_stack(np.unravel_index(new, shape)) + first) @ to_local[:3, :3].T
            + to_local[:3, 3]
        )
        values[new] = np.where(np.abs(found) < 1e-7, -1e-7, found)
        inside = (values[corners] > 0).view(np.uint8)
        crossed = [
            cells[inside[CORNERS[:, axis] == side].sum(0, dtype=np.uint8) % 4 > 0]
            + (2 * side - 1) * strides[axis]
            for axis in range(3)
            for side in (0, 1)
        ]
        cells = np.concatenate(crossed)
        cells = _distinct(cells[~visited[cells]])
    # Every change of sign along a row has now been seen, so each unknown node has the sign of the
    # last known one.
    known = np.flatnonzero(values)
    signs = np.repeat(np.sign(values[known]), np.diff(known, append=len(values)))
    signs[known] = values[known]
    return signs.reshape(shape), first.astype(int)


def zero_mesh(network: RbfNetwork, spacing: float) -> Mesh:
    """The closed zero surface, without the crumbs that a thin edge breaks into."""
    values, first = sampled(network, np.diag([spacing, spacing, spacing, 1]))
    if values.max() < 0:
        message = "the shape is thinner than that spacing everywhere; choose a smaller one"
        raise InputError(message, "spacing")
    mesh = without_crumbs(zero_surface(values), 2.0)
    return Mesh((mesh.vertices + first) * spacing, mesh.faces)
