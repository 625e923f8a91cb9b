"""The convex-combination head: each output point is a softmax-weighted mean of the input points."""

from __future__ import annotations

from torch import Tensor, nn

from .encoder import BatchNorm, exact


class ConvexHead(nn.Module):
    """Gives `count` points, each inside the convex hull of the input."""

    def __init__(self, width: int, count: int, batch_norm: bool = False) -> None:
        super().__init__()
        self.logits = nn.Linear(width, count)
        self.norm = BatchNorm(count) if batch_norm else nn.Identity()

    def forward(self, points: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        """The output points (batch, count, 3) and their weights (batch, count, n)."""
        logits = self.norm(self.logits(features))
        with exact(points):
            weights = logits.float().mT.softmax(-1)
            return weights @ points, weights
