"""Training sets in memory, and the batches drawn from them."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry.arrays import Array, Cloud, Mask, Points
from ..network.backend import Backend, Tensor
from ..parallel.executors import core_count
from ..parallel.threads import one_thread
from ..progress import Progress
from ..srep.grid import AXIS_SIGNS

Draw = Callable[[np.random.Generator], tuple[Cloud, Points]]
CHUNK = 250  # shapes that one process generates at a time
STRAIN = 0.015 + np.diag([0.015, 0.06, 0.08])


@dataclass(frozen=True, eq=False)
class Dataset:
    """Posed clouds (shapes, points, 7) and their labels (shapes, labels, 3)."""

    clouds: Array
    labels: Array
    augmented: bool = True

    @classmethod
    def of(cls, clouds: Sequence[Cloud], labels: Sequence[Points]) -> Dataset:
        """Clouds of different sizes are filled up with copies of their points, of no weight."""
        size = max(map(len, clouds))
        stacked = np.empty((len(clouds), size, 7), clouds[0].dtype)
        for row, cloud in zip(stacked, clouds):
            row[:] = np.resize(cloud, row.shape)
            row[len(cloud) :, 6] = 0
        return cls(stacked, np.stack(labels))

    @classmethod
    def generate(cls, draw: Draw, count: int, seed: int, progress: Progress) -> Dataset:
        """`count` draws, on every core.

        Each has its own seed, so a larger set extends a smaller.
        """
        chunks = [range(start, min(start + CHUNK, count)) for start in range(0, count, CHUNK)]
        job = partial(_drawn, draw, seed)
        examples = job(chunks[0])
        if len(chunks) > 1:
            with multiprocessing.get_context("spawn").Pool(core_count()) as pool:
                for more in pool.imap(job, chunks[1:]):
                    examples += more
                    progress("generating shapes", len(examples), count, "")
        return cls.of(*zip(*examples))

    def batch(
        self, rng: np.random.Generator, size: int, backend: Backend
    ) -> tuple[Tensor, Tensor, Mask]:
        """Random shapes, a little strained and with some axes reversed, and which are mirrored."""
        picks = rng.integers(len(self.clouds), size=size)
        signs = np.ones((size, 3))
        strain = np.zeros((size, 3, 3))
        if self.augmented:
            signs = AXIS_SIGNS[rng.integers(len(AXIS_SIGNS), size=size)]
            strain = rng.normal(size=strain.shape) * STRAIN
        matrices = ((np.eye(3) + strain) * signs[:, None]).astype(np.float32)
        forward = backend.tensor(matrices)
        for_normals = backend.tensor(np.linalg.inv(matrices).swapaxes(1, 2))
        clouds = backend.single(backend.tensor(self.clouds[picks]))
        labels = backend.single(backend.tensor(self.labels[picks]))
        normals = backend.unit(clouds[..., 3:6] @ for_normals)
        clouds = backend.xp.concatenate([clouds[..., :3] @ forward, normals, clouds[..., 6:]], -1)
        return clouds, labels @ forward, signs.prod(1) < 0


def _drawn(draw: Draw, seed: int, indices: range) -> list[tuple[Cloud, Points]]:
    with one_thread():
        examples = [draw(np.random.default_rng([seed, 0, index])) for index in indices]
    return [(cloud.astype(np.float16), labels.astype(np.float16)) for cloud, labels in examples]
