"""What the s-rep network minimises."""

from __future__ import annotations

import numpy as np

from ..network.backend import Backend, Tensor
from ..network.srep_net import FACING
from ..srep.interpolation import boundary_basis
from ..srep.prediction import NETWORK_GRID as GRID

EARLY_STAGE_WEIGHT = 0.4
SURFACE_WEIGHT = 1.5
NORMAL_WEIGHT = 0.35
BALANCE_WEIGHT = 0.35
SMOOTH_WEIGHT = 0.5
NORMAL_SPREAD = 0.002  # twice the square of how far round a tip the normals are averaged


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-6).sqrt()


class SRepLoss:
    """Distance to the labelled grid at every stage, and at the last how well it fits the cloud.

    Many maps give nearly the same shape, so labels alone teach an average that misses the surface.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.symmetries = backend.tensor(GRID.symmetries)
        self.template = backend.tensor(GRID.on_unit_ball().astype(np.float32))
        self.basis = backend.tensor(boundary_basis(GRID, 2).astype(np.float32))
        self.base_index = backend.tensor(GRID.base_index)
        self.rings = backend.tensor(GRID.sheet_index[:, 1:])

    def __call__(
        self, stages: Tensor, cloud: Tensor, labels: Tensor, anchored: bool
    ) -> dict[str, Tensor]:
        """The terms, with their sum as `loss`. While `anchored`, the pose picks the labelling."""
        labellings = labels[:, self.symmetries]
        guide = self.template if anchored else stages[-1].detach()[:, None]
        choice = _length(labellings - guide).sum(-1).argmin(1)
        errors = stages - self.backend.gather(labellings.flatten(2), choice).view_as(labels)
        label = _length(errors).mean((1, 2))
        ring_errors = errors[-1][:, self.rings]
        bends = ring_errors.roll(1, 1) + ring_errors.roll(-1, 1) - 2 * ring_errors
        surface, normal, balance = self._fit_terms(stages[-1], cloud)
        loss = label[-1] + EARLY_STAGE_WEIGHT * label[:-1].sum()
        if not anchored:
            loss = loss + SURFACE_WEIGHT * surface + NORMAL_WEIGHT * normal
            loss = loss + BALANCE_WEIGHT * balance + SMOOTH_WEIGHT * _length(bends).mean() / 2
        return {"loss": loss, "label": label[-1], "surface": surface, "normal": normal}

    def _fit_terms(self, points: Tensor, cloud: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Distance from boundary to cloud, spokes across the normal, and up minus down length."""
        backend = self.backend
        join = backend.xp.concatenate
        positions, normals, weights = cloud.split([3, 3, 1], -1)
        tips = points[:, GRID.sheet_size :]
        spokes = tips - points[:, self.base_index]
        boundary = self.basis @ tips

        directions = backend.unit(spokes.detach())
        on_cloud = join([positions, FACING / 2 * normals], -1)
        on_boundary = join([boundary, FACING / 2 * backend.unit(self.basis @ directions)], -1)
        squares = backend.squared_distances(on_boundary.detach(), on_cloud)
        feet = backend.gather(cloud, squares.argmin(2))
        partners = backend.gather(boundary, squares.argmin(1))
        there = ((boundary - feet[..., :3]) * feet[..., 3:6]).sum(-1).abs().mean()
        back = (((partners - positions) * normals).sum(-1).abs() * weights[..., 0]).sum(1).mean()

        near = backend.squared_distances(
            join([tips.detach(), FACING / 2 * directions], -1), on_cloud
        )
        tip_normals = backend.unit(backend.softmax(-near / NORMAL_SPREAD, 2) @ (weights * normals))
        lengths = _length(spokes)
        across = _length(spokes - lengths[..., None] * tip_normals).mean()
        up, down, _ = lengths.split([GRID.sheet_size, GRID.sheet_size, GRID.lines], 1)
        return there + back, across, (up - down).abs().mean()
