"""Finding the units' outputs from training points."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.linalg import lsqr

from ..geometry.arrays import Array, Indices, Points, Scalars
from .network import RbfNetwork
from .recipe import Recipe

DAMPING = 0.06  # holds the outputs near their start where the points say little


def design_matrix(
    network: RbfNetwork, points: Points, weights: Scalars, terms: int, hints: Indices | None
) -> csr_matrix:
    """The weighted values at the points, as a linear map of each unit's first `terms` outputs.

    Gradients are per width.
    """
    near, shares, offsets = network.features(points, hints)
    entries = np.empty((len(points), len(near), terms), dtype=np.float32)
    entries[..., 0] = (shares * weights).T
    offsets /= network.widths.astype(np.float32)[near]
    for axis in range(1, terms):
        entries[..., axis] = entries[..., 0] * offsets[axis - 1].T
    columns = np.arange(terms * len(network.centres), dtype=np.int32).reshape(-1, terms)
    starts = np.arange(len(points) + 1, dtype=np.int32) * entries[0].size
    return csr_matrix(
        (entries.ravel(), columns.take(near.T, axis=0).ravel(), starts),
        shape=(len(points), columns.size),
    )


def _gradient_descent(matrix: csr_matrix, residuals: Array, steps: int) -> Array:
    """The paper's update, in whole batches, at the largest rate that is sure to converge."""
    change = np.zeros(matrix.shape[1], dtype=np.float32)
    rate = 1.9 / (abs(matrix).T @ (abs(matrix) @ (change + 1))).max()
    for _ in range(steps):
        change += rate * (matrix.T @ (residuals - matrix @ change))
    return change


def trained(
    network: RbfNetwork,
    points: Points,
    targets: Scalars,
    weights: Scalars,
    recipe: Recipe,
    hints: Indices | None = None,
) -> RbfNetwork:
    """The network with its outputs moved to minimise the weighted squared error at the points."""
    terms = 4 if recipe.outputs == "affine" else 1
    matrix = design_matrix(network, points, weights, terms, hints)
    scales = np.column_stack([np.ones(len(network.widths)), *[network.widths] * 3])[:, :terms]
    start = (network.outputs[:, :terms] * scales).ravel().astype(np.float32)
    residuals = (targets * weights).astype(np.float32) - matrix @ start
    if recipe.solver == "least-squares":
        change = lsqr(matrix, residuals, damp=DAMPING, atol=0, btol=0, iter_lim=recipe.iterations)[
            0
        ]
    else:
        change = _gradient_descent(matrix, residuals, recipe.iterations)
    outputs = np.zeros_like(network.outputs)
    outputs[:, :terms] = (start + change).reshape(-1, terms) / scales
    return replace(network, outputs=outputs.astype(np.float16).astype(float))
