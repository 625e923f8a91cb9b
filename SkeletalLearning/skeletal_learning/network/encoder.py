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
    """One set abstraction: a ball of each radius round every centre, pooled to `width` features.

    With `hidden` widths, every neighbour passes through those layers before pooling, as in the
    original PointNet++.
    """

    centres: int
    radii: tuple[float, ...]
    neighbours: tuple[int, ...]
    width: int
    hidden: tuple[int, ...] = ()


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
        return (
            rows
            @ torch.cat(
                [-2 * b, torch.ones_like(b[..., :1]), b.square().sum(-1, keepdim=True)], -1
            ).mT
        )


@torch.no_grad()
def nearest(a: Tensor, b: Tensor) -> Tensor:
    """For each point of `a`, the index of the nearest in `b`."""
    return squared_distances(a, b).min(-1).indices


@torch.no_grad()
def ball_neighbours(points: Tensor, level: Level) -> list[Tensor]:
    """For each radius, the nearest points to each centre.

    The centre itself replaces those beyond the radius.
    """
    squares, index = squared_distances(points[:, : level.centres], points).topk(
        max(level.neighbours), largest=False
    )
    return [
        torch.where(squares[..., :count] <= radius**2, index[..., :count], index[..., :1])
        for radius, count in zip(level.radii, level.neighbours)
    ]


def dense(inputs: int, outputs: int) -> nn.Sequential:
    """A linear layer, normalised and rectified."""
    return nn.Sequential(nn.Linear(inputs, outputs), nn.LayerNorm(outputs), nn.ReLU())


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation of the last axis."""

    def forward(self, input: Tensor) -> Tensor:
        """Any shape in, and the same out."""
        return super().forward(input.reshape(-1, input.shape[-1])).view(input.shape)


def batch_normed(widths: Sequence[int], dropout: float = 0.0) -> list[nn.Module]:
    """Linear layers from each width to the next, batch-normalised and rectified."""
    pairs = zip(widths, widths[1:])
    return [
        layer
        for a, b in pairs
        for layer in (nn.Dropout(dropout), nn.Linear(a, b), BatchNorm(b), nn.ReLU())
    ]


class SetAbstraction(nn.Module):
    """The first linear layer runs before grouping: once a point, not once a pair.

    Pooling right after it is cheap.
    """

    def __init__(self, inputs: int, level: Level) -> None:
        super().__init__()
        self.level = level
        scales = len(level.radii)
        first = scales * level.hidden[0] if level.hidden else level.width
        self.features = nn.Linear(inputs, first)
        self.offsets = nn.Linear(3, first, bias=False)
        widths = (*level.hidden, level.width // scales)
        self.pairs = nn.ModuleList(
            nn.Sequential(BatchNorm(widths[0]), nn.ReLU(), *batch_normed(widths))
            for _ in level.radii
            if level.hidden
        )
        self.mix = (
            nn.Identity()
            if level.hidden
            else nn.Sequential(nn.ReLU(), dense(level.width, level.width))
        )

    def forward(self, points: Tensor, features: Tensor) -> Tensor:
        """Features (batch, centres, width) from points (batch, n, 3) and their features."""
        scales = len(self.level.radii)
        pooled = []
        with exact(points):
            placed = self.offsets(points).chunk(scales, -1)
        own = self.features(features).chunk(scales, -1)
        for scale, (radius, index) in enumerate(
            zip(self.level.radii, ball_neighbours(points, self.level))
        ):
            place = placed[scale] / radius
            ball = gather(own[scale] + place, index)
            centre = place[:, : self.level.centres]
            pooled.append(
                self.pairs[scale](ball - centre[:, :, None]).amax(2)
                if self.pairs
                else ball.amax(2) - centre
            )
        return self.mix(torch.cat(pooled, -1))


class Abstractions(nn.ModuleList):
    """A stack of set abstractions."""

    def __init__(self, inputs: int, levels: Sequence[Level]) -> None:
        widths = [inputs, *(level.width for level in levels)]
        super().__init__(SetAbstraction(size, level) for size, level in zip(widths, levels))

    def forward(self, cloud: Tensor) -> list[Tensor]:
        """Each level's centres, followed by their features, from a cloud (batch, n, inputs) that starts with xyz."""
        points = cloud[..., :3]
        features = cloud
        outputs = []
        for level in self:
            features = level(points, features)
            points = points[:, : features.shape[1]]
            outputs.append(torch.cat([points, features], -1))
        return outputs


class Encoder(nn.Module):
    """Set abstractions and a pool over the whole shape, handed back to the first level's centres."""

    def __init__(self, inputs: int, levels: Sequence[Level], width: int) -> None:
        super().__init__()
        self.levels = Abstractions(inputs, levels)
        self.whole = dense(levels[-1].width + 3, 2 * width)
        self.from_whole = nn.Sequential(dense(2 * width, 2 * width), nn.Linear(2 * width, width))
        self.from_levels = nn.ModuleList(nn.Linear(level.width + 3, width) for level in levels)
        self.out = nn.Sequential(nn.ReLU(), dense(width, width), dense(width, width))

    def forward(self, cloud: Tensor) -> tuple[Tensor, Tensor]:
        """The first level's centres and their features."""
        outputs = self.levels(cloud)
        centres = cloud[:, : outputs[0].shape[1], :3]
        total = self.from_whole(self.whole(outputs[-1]).amax(1, keepdim=True)) + self.from_levels[
            0
        ](outputs[0])
        for output, project in list(zip(outputs, self.from_levels))[1:]:
            total = total + gather(project(output), nearest(centres, centres[:, : output.shape[1]]))
        return centres, self.out(total)


class PlainEncoder(nn.Module):
    """Set abstractions and then layers on each of the last level's centres, as the skeletal points paper has it."""

    def __init__(
        self, inputs: int, levels: Sequence[Level], widths: Sequence[int], dropout: float
    ) -> None:
        super().__init__()
        self.levels = Abstractions(inputs, levels)
        self.out = nn.Sequential(*batch_normed((levels[-1].width, *widths), dropout))

    def forward(self, cloud: Tensor) -> tuple[Tensor, Tensor]:
        """The last level's centres and their features."""
        last = self.levels(cloud)[-1]
        return cloud[:, : last.shape[1], :3], self.out(last[..., 3:])
