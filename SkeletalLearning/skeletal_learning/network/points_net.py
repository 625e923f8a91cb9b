"""The skeletal points network of Khargonkar, Paniagua and Vicory."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..errors import InputError
from .encoder import Encoder, Level, PlainEncoder, exact, gather, nearest
from .head import ConvexHead

CLOUD_SIZE = 1000
MOST_POINTS = 1000
SMALL_LEVELS = (Level(256, (0.1, 0.2), (8, 16), 64), Level(64, (0.3, 0.6), (12, 32), 128))
PAPER_LEVELS = (
    Level(1024, (0.1, 0.2), (16, 32), 64, (16, 16)),
    Level(768, (0.2, 0.4), (32, 64), 128, (32, 32)),
    Level(512, (0.4, 0.6), (32, 64), 256, (64, 64)),
    Level(512, (0.6, 0.8), (64, 128), 512, (128, 128)),
)
WIDTH = 128


class Spheres(NamedTuple):
    """Skeletal points (batch, count, 3), their radii (batch, count), and their spokes, each as long as its radius."""

    centres: Tensor
    radii: Tensor
    spokes: Tensor


def spheres_from_weights(points: Tensor, centres: Tensor, weights: Tensor) -> Spheres:
    """A radius is the weighted mean of the points' distances to the skeleton; a spoke points at the highest weight."""
    gaps = ((points - gather(centres, nearest(points, centres))).square().sum(-1) + 1e-12).sqrt()
    radii = (weights * gaps[:, None]).sum(-1)
    highest = weights.max(-1, keepdim=True)
    targets = gather(points, highest.indices[..., 0])
    if weights.requires_grad:  # a maximum has no gradient, so it borrows that of a sharpened mean
        sharp = (weights / highest.values.detach()).clamp(min=0.05) ** 12
        mean = sharp @ points / sharp.sum(-1, keepdim=True)
        targets = targets + mean - mean.detach()
    return Spheres(centres, radii, radii[..., None] * normalize(targets - centres, dim=-1))


class PointsNet(nn.Module):
    """From a normalised cloud to `count` spheres.

    The "paper" preset is the published size; "small" trains on two cores.
    """

    kind = "points"

    def __init__(self, preset: str = "small", count: int = 100) -> None:
        super().__init__()
        if preset not in ("small", "paper") or not 4 <= count <= MOST_POINTS:
            raise InputError(
                f"the preset is small or paper, and there are 4 to {MOST_POINTS} points"
            )
        self.options = {"preset": preset, "count": count}
        paper = preset == "paper"
        self.encoder = (
            PlainEncoder(3, PAPER_LEVELS, (384, 256, 256, WIDTH), 0.2)
            if paper
            else Encoder(3, SMALL_LEVELS, WIDTH)
        )
        self.head = ConvexHead(WIDTH, count, batch_norm=True)

    def forward(self, cloud: Tensor) -> Spheres:
        """Only the cloud's coordinates are used."""
        points, features = self.encoder(cloud[..., :3])
        centres, weights = self.head(points, features)
        with exact(points):
            return spheres_from_weights(points, centres, weights)


def predict_spheres(network: PointsNet, cloud: Tensor) -> Spheres:
    """The network's answer, on the CPU, for clouds that may be anywhere."""
    with torch.inference_mode():
        return Spheres(
            *(each.cpu() for each in network(cloud.to(next(network.parameters()).device)))
        )
