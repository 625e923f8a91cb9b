"""The convex-combination head: each output point is a softmax-weighted mean of the input points."""

from __future__ import annotations

from .backend import Backend, Tensor


def convex_combinations(backend: Backend, logits: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """From logits (batch, n, count), the points (batch, count, 3) and weights (batch, count, n)."""
    with backend.exact():
        weights = backend.softmax(backend.single(logits), 1).swapaxes(1, 2)
        return weights @ points, weights
