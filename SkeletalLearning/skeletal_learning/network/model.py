"""A network: a forward pass, its weights, and the backend that they are on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, TypeVar

import numpy as np

from ..geometry.arrays import Array
from ..geometry.sampling import Samples
from .backend import NUMPY, Backend, Tensor
from .layers import Layers
from .options import NetworkKind

Self = TypeVar("Self", bound="Network")


class Network(ABC):
    """It has no weights until they are drawn or read. `options` are stored with them."""

    kind: ClassVar[NetworkKind]

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.backend = NUMPY
        self.weights: dict[str, Tensor] = {}

    @abstractmethod
    def forward(self, layers: Layers, clouds: Tensor) -> Any:
        """The pass, on a batch of what `cloud` gives."""

    @abstractmethod
    def cloud(self, samples: Samples) -> Array:
        """What it takes of a posed surface: for each point, its position, normal and weight."""

    def __call__(self, clouds: Tensor) -> Any:
        """The pass with this network's weights."""
        return self.forward(Layers(self.backend, self.weights), clouds)

    def with_weights(self: Self, weights: dict[str, Array], seed: int | None = None) -> Self:
        """The network with these weights, which must fit it. With a seed, it draws its own."""
        network = copy(self)
        network.backend = NUMPY
        network.weights = dict(weights)
        rng = None if seed is None else np.random.default_rng(seed)
        trial = np.random.default_rng(0).random((1, self.least_points, 7), np.float32)
        network.forward(Layers(NUMPY, network.weights, rng), trial)
        return network

    @property
    @abstractmethod
    def least_points(self) -> int:
        """The smallest cloud that the pass can take."""

    def arrays(self) -> dict[str, Array]:
        """A copy of the weights, in numpy."""
        return {name: self.backend.array(weight) for name, weight in self.weights.items()}

    def on(self: Self, backend: Backend) -> Self:
        """The same network on another backend."""
        network = copy(self)
        network.backend = backend
        network.weights = {name: backend.tensor(array) for name, array in self.arrays().items()}
        return network
