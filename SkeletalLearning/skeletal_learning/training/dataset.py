"""Training sets in memory, and the batches drawn from them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..geometry.arrays import Array
from ..parallel.threads import one_thread
from ..progress import Progress
from ..srep.grid import AXIS_SIGNS


@dataclass(frozen=True, eq=False)
class Dataset:
    """Posed clouds (shapes, points, 6) with normals, and their labels (shapes, labels, 3)."""

    clouds: Array
    labels: Array
    augmented: bool = True

    @classmethod
    def generate(
        cls,
        draw: Callable[[np.random.Generator], tuple[Array, Array]],
        count: int,
        seed: int,
        progress: Progress,
    ) -> Dataset:
        """`count` draws of a cloud and its labels.

        Each has its own seed, so a larger set extends a smaller one.
        """
        examples = []
        with one_thread():
            for index in range(count):
                examples.append(
                    [
                        array.astype(np.float16)
                        for array in draw(np.random.default_rng([seed, 0, index]))
                    ]
                )
                progress("generating shapes", index + 1, count, "")
        clouds, labels = map(np.stack, zip(*examples))
        return cls(clouds, labels)

    def batch(
        self, rng: np.random.Generator, size: int, device: torch.device
    ) -> tuple[Tensor, Tensor, Array]:
        """Random shapes, slightly stretched and sheared, with some axes reversed.

        Also says which of them are mirrored.
        """
        picks = rng.integers(len(self.clouds), size=size)
        signs = AXIS_SIGNS[rng.integers(len(AXIS_SIGNS), size=size)]
        strain = rng.normal(size=(size, 3, 3)) * (0.015 + np.diag([0.015, 0.06, 0.08]))
        if not self.augmented:
            signs = np.abs(signs)
            strain = 0 * strain
        matrices = (np.eye(3) + strain) * signs[:, None]
        clouds, labels, forward, inverse = (
            torch.from_numpy(array.astype(np.float32)).to(device)
            for array in (self.clouds[picks], self.labels[picks], matrices, np.linalg.inv(matrices))
        )
        normals = normalize(clouds[..., 3:] @ inverse.mT, dim=-1)
        return (
            torch.cat([clouds[..., :3] @ forward, normals], -1),
            labels @ forward,
            signs.prod(1) < 0,
        )
