"""An encoder that is a smooth function of the surface.

It picks no centres and takes no maxima. Every pooled feature is an area-weighted mean over a soft
slice of the surface, so a sample that fades out leaves no trace.
"""

from __future__ import annotations

from .backend import Tensor
from .layers import Layers, relu, uniform

ROUNDS = 3
SLICES = 32
WAVES = 12
HIGHEST_FREQUENCY = 5.0  # radians a unit, at the start of training


def encode(layers: Layers, width: int, cloud: Tensor, log_weights: Tensor) -> Tensor:
    """Each point's features, from a cloud (batch, n, 6) and its log weights (batch, n, 1)."""
    backend = layers.backend
    xp = backend.xp
    points = cloud[..., :3]
    with backend.exact():
        phases = points @ layers.weight("waves", (3, WAVES), uniform(HIGHEST_FREQUENCY))
    inputs = xp.concatenate([cloud, xp.sin(phases), xp.cos(phases)], -1)
    features = (layers / "embed.1").linear(relu((layers / "embed.0").linear(inputs, width)), width)
    for index in range(ROUNDS):
        features = _exchange(layers / "rounds" / index, features, log_weights)
    return (layers / "norm").layer_norm(features)


def _exchange(layers: Layers, features: Tensor, log_weights: Tensor) -> Tensor:
    """Pool the points into slices, let the slices confer, and hand the result back."""
    backend = layers.backend
    width = features.shape[-1]
    normed = (layers / "norm").layer_norm(features)
    logits = 3 * backend.single((layers / "membership").linear(normed, SLICES))
    pooled = backend.softmax(logits + log_weights, 1).swapaxes(1, 2) @ normed
    slices = (layers / "widen").linear(pooled, 2 * width)
    slices = slices + layers.weight("identity", (SLICES, 2 * width), uniform(0.3))
    slices = (layers / "mixers.1").mixer((layers / "mixers.0").mixer(slices))
    news = backend.softmax(logits, 2) @ (layers / "narrow").linear(slices, width)
    hidden = relu((layers / "own").linear(normed, width) + news)
    return features + (layers / "out").linear(hidden, width)
