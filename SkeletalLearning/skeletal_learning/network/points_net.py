"""The skeletal points network of Khargonkar, Paniagua and Vicory."""

from __future__ import annotations

from typing import NamedTuple

from ..geometry.arrays import Array
from ..geometry.sampling import Samples
from . import pointnet
from .backend import Backend, Tensor
from .head import convex_combinations
from .layers import Layers
from .model import Network
from .pointnet import Level

CLOUD_SIZE = 1000
SMALL_LEVELS = (Level(256, (0.1, 0.2), (8, 16), 64), Level(64, (0.3, 0.6), (12, 32), 128))
PAPER_LEVELS = (
    Level(1024, (0.1, 0.2), (16, 32), 64, (16, 16)),
    Level(768, (0.2, 0.4), (32, 64), 128, (32, 32)),
    Level(512, (0.4, 0.6), (32, 64), 256, (64, 64)),
    Level(512, (0.6, 0.8), (64, 128), 512, (128, 128)),
)
WIDTH = 128
PAPER_WIDTHS = (384, 256, 256, WIDTH)
PAPER_DROPOUT = 0.2


class Spheres(NamedTuple):
    """Centres (batch, count, 3), radii (batch, count), and spokes as long as the radii."""

    centres: Tensor
    radii: Tensor
    spokes: Tensor


def spheres_from_weights(
    backend: Backend, points: Tensor, centres: Tensor, weights: Tensor
) -> Spheres:
    """A radius is the weighted mean of the points' distances to the skeleton.

    A spoke points at the point of highest weight.
    """
    xp = backend.xp
    offsets = points - backend.gather(centres, backend.nearest(points, centres))
    radii = (weights @ xp.sqrt(backend.squares(offsets) + 1e-12))[..., 0]
    targets = backend.gather(points, weights.argmax(-1))
    # A maximum has no gradient, so it borrows that of a sharpened mean.
    highest = backend.constant(xp.amax(weights, -1))[..., None]
    sharp = (weights / highest).clip(0.05, None) ** 12
    mean = sharp @ points / sharp.sum(-1)[..., None]
    targets = targets + (mean - backend.constant(mean))
    return Spheres(centres, radii, radii[..., None] * backend.unit(targets - centres))


class PointsNet(Network):
    """From a posed cloud to `count` spheres. "paper" is the published size; "small" suits a CPU."""

    kind = "points"

    def __init__(self, preset: str, count: int) -> None:
        super().__init__({"preset": preset, "count": count})
        self.levels = {"small": SMALL_LEVELS, "paper": PAPER_LEVELS}[preset]
        self.count = count

    @property
    def least_points(self) -> int:
        """The smallest cloud that the pass can take."""
        return max(self.levels[-1].neighbours)

    def cloud(self, samples: Samples) -> Array:
        """Points in farthest-point order. Only their positions are used."""
        return samples.thinned(2).farthest_cloud(CLOUD_SIZE)

    def forward(self, layers: Layers, clouds: Tensor) -> Spheres:
        """The spheres."""
        backend = layers.backend
        points = clouds[..., :3]
        encoder = layers / "encoder"
        if self.levels is PAPER_LEVELS:
            features = pointnet.encode_plainly(
                encoder, self.levels, PAPER_WIDTHS, PAPER_DROPOUT, points
            )
        else:
            features = pointnet.encode(encoder, self.levels, WIDTH, points)
        points = points[:, : features.shape[1]]
        logits = (layers / "head.norm").batch_norm(
            (layers / "head.logits").linear(features, self.count)
        )
        centres, weights = convex_combinations(backend, logits, points)
        with backend.exact():
            return spheres_from_weights(backend, points, centres, weights)
