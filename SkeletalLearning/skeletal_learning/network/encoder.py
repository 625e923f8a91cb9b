"""A multi-scale PointNet++ encoder in plain torch.

Clouds arrive in farthest-point order, so each level's centres are a prefix of the points before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Level:
    """One set abstraction: a ball of each radius round every centre, pooled to `width` features."""

    centres: int
    radii: tuple[float, ...]
    neighbours: tuple[int, ...]
    width: int


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Rows of `values` (batch, n, c) picked by `index` (batch, ...), giving (batch, ..., c)."""
    batch, count, channels = values.shape
    starts = count * torch.arange(batch, device=index.device)
    flat = (index.reshape(batch, -1) + starts[:, None]).reshape(-1)
    return values.reshape(-1, channels).index_select(0, flat).view(*index.shape, channels)


def exact(like: Tensor) -> torch.autocast:
    """A block that stays in single precision during mixed-precision training, as coordinates must."""
    return torch.autocast("cuda" if like.is_cuda else "cpu", enabled=False)


def squared_distances(a: Tensor, b: Tensor) -> Tensor:
    """Between every point of `a` (batch, n, d) and of `b` (batch, m, d)."""
    with exact(a):
        rows = torch.cat([a, a.square().sum(-1, keepdim=True), torch.ones_like(a[..., :1])], -1)
        return rows @ torch.cat([-2 * b, torch.ones_like(b[..., :1]), b.square().sum(-1, keepdim=True)], -1).mT


@torch.no_grad()
def ball_neighbours(points: Tensor, level: Level) -> list[Tensor]:
    """For each radius, the nearest points to each centre. The centre itself replaces those beyond the radius."""
    squares, index = squared_distances(points[:, : level.centres], points).topk(max(level.neighbours), largest=False)
    return [
        torch.where(squares[..., :count] <= radius**2, index[..., :count], index[..., :1])
        for radius, count in zip(level.radii, level.neighbours)
    ]


def dense(inputs: int, outputs: int) -> nn.Sequential:
    """A linear layer, normalised and rectified."""
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU())


class SetAbstraction(nn.Module):
    """Pools each ball straight after one linear layer, which can then run before grouping: once a point, not once a pair."""

    def __init__(self, inputs: int, level: Level) -> None:
        super().__init__()
        self.level = level
        self.features = nn.Linear(inputs, level.width)
        self.offsets = nn.Linear(3, level.width, bias=False)
        self.mix = nn.Sequential(nn.ReLU(), dense(level.width, level.width))

    def forward(self, points: Tensor, features: Tensor) -> Tensor:
        """Features (batch, centres, width) from points (batch, n, 3) and their features."""
        scales = len(self.level.radii)
        with exact(points):
            placed = self.offsets(points).chunk(scales, -1)
        pooled = [
            gather(own + place / radius, index).amax(2) - place[:, : self.level.centres] / radius
            for own, place, radius, index in zip(
                self.features(features).chunk(scales, -1), placed, self.level.radii, ball_neighbours(points, self.level)
            )
        ]
        return self.mix(torch.cat(pooled, -1))


class Encoder(nn.Module):
    """Set abstractions and a pool over the whole shape, handed back to the first level's centres."""

    def __init__(self, inputs: int, levels: Sequence[Level], width: int) -> None:
        super().__init__()
        widths = [inputs, *(level.width for level in levels)]
        self.levels = nn.ModuleList(SetAbstraction(size, level) for size, level in zip(widths, levels))
        self.whole = dense(widths[-1] + 3, 2 * width)
        self.from_whole = nn.Sequential(dense(2 * width, 2 * width), nn.Linear(2 * width, width))
        self.from_levels = nn.ModuleList(nn.Linear(size + 3, width) for size in widths[1:])
        self.out = nn.Sequential(nn.ReLU(), dense(width, width), dense(width, width))

    def forward(self, cloud: Tensor) -> tuple[Tensor, Tensor]:
        """The first level's centres and their features, from a cloud (batch, n, inputs) that starts with xyz."""
        points, features, outputs = cloud[..., :3], cloud, []
        for level in self.levels:
            features = level(points, features)
            points = points[:, : features.shape[1]]
            outputs.append(torch.cat([points, features], -1))
        centres = outputs[0][..., :3]
        total = self.from_whole(self.whole(outputs[-1]).amax(1, keepdim=True)) + self.from_levels[0](outputs[0])
        for output, project in list(zip(outputs, self.from_levels))[1:]:
            nearest = squared_distances(centres.detach(), output[..., :3].detach()).argmin(-1)
            total = total + gather(project(output), nearest)
        return cloud[:, : centres.shape[1], :3], self.out(total)
