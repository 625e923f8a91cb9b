"""A network on a grid, evaluated only in the cells that its zero surface passes through."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Affine, Array, Indices, dot
from ..geometry.cleaning import without_crumbs
from ..geometry.contour import zero_surface
from ..geometry.mesh import Mesh
from ..geometry.spaces import transform_points
from .network import RbfNetwork

MOST_GRID_POINTS = 2**29
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
# From a cell to the one beyond each of its faces, and those faces' corners.
STEPS = np.concatenate([-np.eye(3, dtype=int), np.eye(3, dtype=int)])
FACES = [CORNERS[:, axis] == side for side in (0, 1) for axis in range(3)]
MARGIN = 3.0  # the surface lies within this many widths of the centres' box


def _distinct(indices: Indices, hints: Indices) -> tuple[Indices, Indices]:
    """Each index once and in order, with one of its hints."""
    keys = np.sort(indices.astype(np.int64, copy=False) << 32 | hints)
    keys = keys[np.diff(keys >> 32, prepend=-1) > 0]
    return keys >> 32, keys & (2**32 - 1)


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
    # Each cell has the unit that it was reached from, as the hint for its corners.
    cells, units = _distinct((seeds - first).astype(int) @ strides, np.arange(len(seeds)))
    while len(cells):
        visited[cells] = True
        corners = cells + (CORNERS @ strides)[:, None]
        unknown = values[corners] == 0
        new, hints = _distinct(corners[unknown], np.broadcast_to(units, corners.shape)[unknown])
        nodes = np.column_stack(np.unravel_index(new, shape)) + first
        found = network(transform_points(nodes, to_local), hints)
        values[new] = np.where(np.abs(found) < 1e-7, -1e-7, found)
        inside = (values[corners] > 0).view(np.uint8)
        crossed = [np.flatnonzero(inside[face].sum(0, dtype=np.uint8) % 4 > 0) for face in FACES]
        beyond = np.concatenate(
            [cells[left] + step for left, step in zip(crossed, STEPS @ strides)]
        )
        fresh = ~visited[beyond]
        cells, units = _distinct(beyond[fresh], units[np.concatenate(crossed)[fresh]])
    # Every change of sign along a row has now been seen, so each unknown node has the sign of the
    # last known one.
    known = np.flatnonzero(values != 0)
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
