"""A multi-scale PointNet++ encoder.

Clouds arrive in farthest-point order, so each level's centres are a prefix of the points before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .backend import Tensor
from .layers import Layers, relu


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


def set_abstraction(layers: Layers, level: Level, points: Tensor, features: Tensor) -> Tensor:
    """Features (batch, centres, width) from points (batch, n, 3) and their features.

    The first linear layer runs before grouping: once a point, not once a pair.
    """
    backend = layers.backend
    scales = len(level.radii)
    width = level.hidden[0] if level.hidden else level.width // scales
    own = (layers / "features").linear(features, scales * width)
    with backend.exact():
        placed = (layers / "offsets").linear(points, scales * width, bias=False)
    squares = backend.squared_distances(points[:, : level.centres], points)
    squares, near = backend.smallest(squares, max(level.neighbours))
    pooled = []
    for scale, (radius, count) in enumerate(zip(level.radii, level.neighbours)):
        # The centre itself stands in for neighbours beyond the radius.
        index = backend.xp.where(
            squares[..., :count] <= radius**2, near[..., :count], near[..., :1]
        )
        channels = slice(scale * width, (scale + 1) * width)
        place = placed[..., channels] / radius
        centre = place[:, : level.centres]
        ball = backend.gather(own[..., channels] + place, index)
        if level.hidden:
            pairs = layers / "pairs" / scale
            ball = relu((pairs / 0).batch_norm(ball - centre[:, :, None]))
            ball = pairs.batch_normed(ball, (*level.hidden[1:], level.width // scales), first=2)
            pooled.append(backend.xp.amax(ball, 2))
        else:
            pooled.append(backend.xp.amax(ball, 2) - centre)
    joined = backend.xp.concatenate(pooled, -1)
    return joined if level.hidden else (layers / "mix.1").dense(relu(joined), level.width)


def _abstractions(layers: Layers, levels: Sequence[Level], cloud: Tensor) -> list[Tensor]:
    """Each level's centres, followed by their features."""
    points = cloud[..., :3]
    features = cloud
    outputs = []
    for index, level in enumerate(levels):
        features = set_abstraction(layers / "levels" / index, level, points, features)
        points = points[:, : features.shape[1]]
        outputs.append(layers.backend.xp.concatenate([points, features], -1))
    return outputs


def encode(layers: Layers, levels: Sequence[Level], width: int, cloud: Tensor) -> Tensor:
    """The features of the first level's centres, from every level and a pool over the shape."""
    backend = layers.backend
    outputs = _abstractions(layers, levels, cloud)
    centres = cloud[:, : outputs[0].shape[1], :3]
    whole = backend.xp.amax((layers / "whole").dense(outputs[-1], 2 * width), 1)[:, None]
    total = (layers / "from_whole.1").linear(
        (layers / "from_whole.0").dense(whole, 2 * width), width
    )
    for index, output in enumerate(outputs):
        projected = (layers / "from_levels" / index).linear(output, width)
        if index:
            owners = backend.nearest(centres, centres[:, : output.shape[1]])
            projected = backend.gather(projected, owners)
        total = total + projected
    return (layers / "out.2").dense((layers / "out.1").dense(relu(total), width), width)


def encode_plainly(
    layers: Layers, levels: Sequence[Level], widths: Sequence[int], dropout: float, cloud: Tensor
) -> Tensor:
    """The features of the last level's centres, as the skeletal points paper has them."""
    last = _abstractions(layers, levels, cloud)[-1]
    return (layers / "out").batch_normed(last[..., 3:], widths, dropout=dropout)
