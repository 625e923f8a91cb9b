"""The array library that a forward pass runs on: numpy here, and torch in `torch_backend`.

The passes use what the two libraries spell alike, through `xp`. This class has the rest.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ..geometry.arrays import Array

Tensor = Any  # a numpy array or a torch tensor, as the backend has it
EPSILON = 1e-5  # under a normalisation's square root
LEAST_LOGIT = -30  # keeps exponentials clear of denormal numbers, which are slow


class Backend:
    """Single-precision numpy, for prediction on the CPU."""

    xp: Any = np

    def tensor(self, array: Array) -> Tensor:
        """An array in this backend's form."""
        return array

    def array(self, tensor: Tensor) -> Array:
        """The inverse of `tensor`."""
        return np.asarray(tensor)

    def constant(self, values: Tensor) -> Tensor:
        """The same values, with no gradient."""
        return values

    def exact(self) -> AbstractContextManager[object]:
        """A block that stays in single precision during mixed-precision training."""
        return nullcontext()

    def single(self, values: Tensor) -> Tensor:
        """The values in single precision."""
        return values

    def linear(self, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """The last axis times the transposed weight, plus any bias."""
        result = values.reshape(-1, values.shape[-1]) @ weight.T
        if bias is not None:
            result += bias
        return result.reshape(*values.shape[:-1], len(weight))

    def layer_norm(self, values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """The last axis standardised, scaled and shifted."""
        width = values.shape[-1]
        centred = values - (values @ np.full(width, 1 / width, np.float32))[..., None]
        variance = np.einsum("...i,...i->...", centred, centred)[..., None] / width
        centred *= 1 / np.sqrt(variance + EPSILON)
        centred *= weight
        centred += bias
        return centred

    def batch_norm(
        self, values: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
    ) -> Tensor:
        """The last axis standardised by the training set's mean and variance."""
        return (values - mean) * (weight / np.sqrt(variance + EPSILON)) + bias

    def dropout(self, values: Tensor, share: float) -> Tensor:
        """While training, the values with a share of them at zero."""
        return values

    def softmax(self, logits: Tensor, axis: int) -> Tensor:
        """Positive weights that add up to one along an axis."""
        weights = logits - logits.max(axis, keepdims=True)
        np.exp(np.maximum(weights, LEAST_LOGIT, out=weights), out=weights)
        weights *= 1 / weights.sum(axis, keepdims=True)
        return weights

    def smallest(self, values: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The least values along the last axis, in order, and their indices."""
        index = np.argpartition(values, count - 1, axis=-1)[..., :count]
        least = np.take_along_axis(values, index, -1)
        order = np.argsort(least, axis=-1)
        return np.take_along_axis(least, order, -1), np.take_along_axis(index, order, -1)

    def gather(self, values: Tensor, index: Tensor) -> Tensor:
        """Rows of `values` (batch, n, c) picked by `index` (batch, ...), as (batch, ..., c)."""
        return np.stack([rows.take(picks, axis=0) for rows, picks in zip(values, index)])

    def squared_distances(self, a: Tensor, b: Tensor) -> Tensor:
        """Between every point of `a` (batch, n, d) and of `b` (batch, m, d)."""
        xp = self.xp
        with self.exact():
            rows = xp.concatenate([a, self.squares(a), xp.ones_like(a[..., :1])], -1)
            columns = xp.concatenate([-2 * b, xp.ones_like(b[..., :1]), self.squares(b)], -1)
            return rows @ columns.swapaxes(-1, -2)

    def nearest(self, a: Tensor, b: Tensor) -> Tensor:
        """For each point of `a`, the index of the nearest in `b`."""
        return self.squared_distances(self.constant(a), self.constant(b)).argmin(-1)

    def squares(self, vectors: Tensor) -> Tensor:
        """Squared lengths along the last axis, which is kept."""
        return (vectors * vectors).sum(-1)[..., None]

    def unit(self, vectors: Tensor) -> Tensor:
        """The vectors scaled to length one."""
        return vectors / self.xp.sqrt(self.squares(vectors) + 1e-24)


NUMPY = Backend()
