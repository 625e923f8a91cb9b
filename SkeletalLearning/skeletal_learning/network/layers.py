"""Layers, as functions of named weights. A pass names each weight once, where it uses it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array
from .backend import Backend, Tensor

Initialiser = Callable[[np.random.Generator, tuple[int, ...]], Array]
STATISTICS = ("running_mean", "running_var", "num_batches_tracked")  # kept, but not learned


def filled(value: float) -> Initialiser:
    """Every weight the same."""
    return lambda rng, shape: np.full(shape, value)


def uniform(bound: float) -> Initialiser:
    """Weights within a bound of zero."""
    return lambda rng, shape: rng.uniform(-bound, bound, shape)


@dataclass(frozen=True)
class Layers:
    """The weights whose names start with `prefix`. With an `rng`, missing ones are drawn."""

    backend: Backend
    weights: dict[str, Tensor]
    rng: np.random.Generator | None = None
    prefix: str = ""

    def __truediv__(self, name: str | int) -> Layers:
        return Layers(self.backend, self.weights, self.rng, f"{self.prefix}{name}.")

    def weight(self, name: str, shape: tuple[int, ...], initialiser: Initialiser) -> Tensor:
        """One weight. A `KeyError` or a `ValueError` means that the file does not fit the pass."""
        name = self.prefix + name
        if self.rng is not None and name not in self.weights:
            self.weights[name] = initialiser(self.rng, shape).astype(np.float32)
        if tuple(self.weights[name].shape) != shape:
            raise ValueError(name)
        return self.weights[name]

    def linear(self, values: Tensor, width: int, bias: bool = True, zero: bool = False) -> Tensor:
        """A linear layer. With `zero`, it starts by giving nothing."""
        inputs = values.shape[-1]
        initialiser = filled(0) if zero else uniform(inputs**-0.5)
        weight = self.weight("weight", (width, inputs), initialiser)
        offset = self.weight("bias", (width,), initialiser) if bias else None
        return self.backend.linear(values, weight, offset)

    def _scale_and_shift(self, values: Tensor) -> tuple[Tensor, Tensor]:
        shape = (values.shape[-1],)
        return self.weight("weight", shape, filled(1)), self.weight("bias", shape, filled(0))

    def layer_norm(self, values: Tensor) -> Tensor:
        """Layer normalisation of the last axis."""
        return self.backend.layer_norm(values, *self._scale_and_shift(values))

    def batch_norm(self, values: Tensor) -> Tensor:
        """Batch normalisation of the last axis."""
        scale, shift = self._scale_and_shift(values)
        mean = self.weight("running_mean", tuple(scale.shape), filled(0))
        variance = self.weight("running_var", tuple(scale.shape), filled(1))
        return self.backend.batch_norm(values, scale, shift, mean, variance)

    def dense(self, values: Tensor, width: int) -> Tensor:
        """A linear layer, normalised and rectified."""
        return relu((self / 1).layer_norm((self / 0).linear(values, width)))

    def batch_normed(
        self, values: Tensor, widths: Sequence[int], first: int = 0, dropout: float = 0
    ) -> Tensor:
        """Linear layers, batch-normalised and rectified. Each takes four numbers, from `first`."""
        for index, width in enumerate(widths):
            number = first + 4 * index
            values = (self / (number + 1)).linear(self.backend.dropout(values, dropout), width)
            values = relu((self / (number + 2)).batch_norm(values))
        return values

    def mixer(self, tokens: Tensor) -> Tensor:
        """Pass features between tokens (batch, tokens, width), then transform each one's own."""
        _, count, width = tokens.shape
        across = (self / "norms.0").layer_norm(tokens).swapaxes(1, 2)
        tokens = tokens + (self / "between").linear(across, count, False, True).swapaxes(1, 2)
        hidden = (self / "within.0").linear((self / "norms.1").layer_norm(tokens), 2 * width)
        return tokens + (self / "within.2").linear(relu(hidden), width)


def relu(values: Tensor) -> Tensor:
    """The positive part."""
    return np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()
