"""What the s-rep network minimises."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..network.encoder import gather, nearest, squared_distances
from ..network.srep_net import FACING
from ..srep.interpolation import boundary_basis
from ..srep.prediction import NETWORK_GRID as GRID

SURFACE_WEIGHT = 1.5
NORMAL_WEIGHT = 0.35
BALANCE_WEIGHT = 0.35
SMOOTH_WEIGHT = 0.5


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-6).sqrt()


class SRepLoss(nn.Module):
    """Distance to the labelled grid at every stage, and at the last how well it fits the cloud.

    Many maps give nearly the same shape, so labels alone teach an average grid that misses the
    surface.
    """

    symmetries: Tensor
    template: Tensor
    basis: Tensor
    base_index: Tensor
    rings: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("symmetries", torch.from_numpy(GRID.symmetries))
        self.register_buffer("template", torch.from_numpy(GRID.on_unit_ball(0.8)).float())
        self.register_buffer("basis", torch.from_numpy(boundary_basis(GRID, 2)).float())
        self.register_buffer("base_index", torch.from_numpy(GRID.base_index))
        self.register_buffer("rings", torch.from_numpy(GRID.sheet_index))

    def forward(
        self, stages: Tensor, cloud: Tensor, labels: Tensor, anchored: bool
    ) -> dict[str, Tensor]:
        """The terms, with their sum as `loss`.

        While `anchored`, the pose alone picks among a label's four turns.
        """
        turned = labels[:, self.symmetries]
        guide = self.template if anchored else stages[-1].detach()[:, None]
        labels = turned[torch.arange(len(turned)), _length(turned - guide).sum(-1).argmin(1)]
        errors = stages - labels
        label = _length(errors).mean((1, 2))
        control_points = stages[-1]
        sheet_error = errors[-1][:, self.rings[:, 1:]]
        smooth = (
            _length(sheet_error.roll(1, 1) + sheet_error.roll(-1, 1) - 2 * sheet_error).mean() / 2
        )
        surface, normal, balance = self.fit_terms(control_points, cloud)
        fit = (
            SURFACE_WEIGHT * surface
            + NORMAL_WEIGHT * normal
            + BALANCE_WEIGHT * balance
            + SMOOTH_WEIGHT * smooth
        )
        loss = label[-1] + 0.5 * label[:-1].sum() + (0 if anchored else fit)
        return {"loss": loss, "label": label[-1], "surface": surface, "normal": normal}

    def fit_terms(self, control_points: Tensor, cloud: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Distance from boundary to cloud, spokes across the normal, and up minus down length."""
        tips = control_points[:, GRID.sheet_size :]
        spokes = tips - control_points[:, self.base_index]
        boundary = self.basis @ tips
        with torch.no_grad():
            oriented = torch.cat([cloud[..., :3], FACING / 2 * cloud[..., 3:]], -1)
            directions = FACING / 2 * normalize(self.basis @ normalize(spokes, dim=-1), dim=-1)
            on_boundary = torch.cat([boundary, directions], -1)
            feet = gather(cloud, nearest(on_boundary, oriented))
            partners = nearest(oriented, on_boundary)
            near = squared_distances(
                torch.cat([tips, FACING / 2 * normalize(spokes, dim=-1)], -1), oriented
            )
            normals = normalize(
                ((near.amin(-1, keepdim=True) - near) / 0.002).clamp_(min=-30).exp_()
                @ cloud[..., 3:],
                dim=-1,
            )
        there = ((boundary - feet[..., :3]) * feet[..., 3:]).sum(-1).abs().mean()
        back = ((gather(boundary, partners) - cloud[..., :3]) * cloud[..., 3:]).sum(-1).abs().mean()
        lengths = _length(spokes)
        across = _length(spokes - lengths[..., None] * normals).mean()
        up, down, _ = lengths.split([GRID.sheet_size, GRID.sheet_size, GRID.lines], 1)
        return there + back, across, (up - down).abs().mean()
