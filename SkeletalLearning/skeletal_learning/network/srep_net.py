"""The s-rep network: the convex-combination head places the grid, and learned residuals correct it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..geometry.arrays import Indices
from .encoder import Encoder, Level, exact, squared_distances
from .head import ConvexHead

CLOUD_SIZE = 512
LEVELS = (Level(128, (0.12, 0.25), (6, 16), 64), Level(32, (0.3, 0.6), (8, 24), 128))
WIDTH = 96
SPOKE_WIDTH = 64
REACHES = (0.07, 0.045, 0.035)  # how far each round of residuals looks round a tip
LATTICE_SIZE = 1500  # the samples from which the cloud is picked
FACING = 0.06  # a reversed normal counts as twice this much distance


class Mixer(nn.Module):
    """Passes features between the spokes, then transforms each spoke's own."""

    def __init__(self, spokes: int) -> None:
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(SPOKE_WIDTH), nn.LayerNorm(SPOKE_WIDTH)])
        self.between = nn.Linear(spokes, spokes, bias=False)
        self.within = nn.Sequential(
            nn.Linear(SPOKE_WIDTH, 2 * SPOKE_WIDTH),
            nn.ReLU(),
            nn.Linear(2 * SPOKE_WIDTH, SPOKE_WIDTH),
        )
        nn.init.zeros_(self.between.weight)

    def forward(self, state: Tensor) -> Tensor:
        """(batch, spokes, width) in and out."""
        state = state + self.between(self.norms[0](state).mT).mT
        return state + self.within(self.norms[1](state))


class Residual(nn.Module):
    """Looks at the surface round each tip, and moves both ends of each spoke."""

    def __init__(self, reach: float, spokes: int) -> None:
        super().__init__()
        self.reach = reach
        self.read = nn.Linear(33, SPOKE_WIDTH)
        self.mixers = nn.Sequential(Mixer(spokes), Mixer(spokes))
        self.move = nn.Linear(SPOKE_WIDTH, 6)
        nn.init.zeros_(self.move.weight)
        nn.init.zeros_(self.move.bias)

    @torch.no_grad()
    def surroundings(self, cloud: Tensor, bases: Tensor, tips: Tensor) -> Tensor:
        """Each spoke, the surface nearest to its tip, and the surface to which its tip is the nearest."""
        points = cloud[..., :3]
        normals = cloud[..., 3:]
        direction = normalize(tips - bases, dim=-1)
        scale = 1 / (self.reach * 2**0.5)
        logits = squared_distances(
            scale * torch.cat([tips, FACING * direction], -1),
            scale * torch.cat([points, FACING * normals], -1),
        ).neg_()
        values = torch.cat(
            [cloud, (points * normals).sum(-1, keepdim=True), torch.ones_like(cloud[..., :1])], -1
        )
        features = [2 * tips, 5 * (tips - bases), direction]
        for axis in (2, 1):
            # The floor keeps the softmax clear of denormal numbers, which are slow.
            weights = (logits - logits.amax(axis, keepdim=True)).clamp_(min=-30).softmax(axis)
            sums = weights @ values
            mass = sums[..., 7:]
            share = mass / (mass + 0.2)
            means = sums / mass
            normal = means[..., 3:6]
            gap = (means[..., 6:7] - (normal * tips).sum(-1, keepdim=True)) / self.reach
            features += [
                share
                * torch.cat([(means[..., :3] - tips) / self.reach, normal, gap, gap * normal], -1)
            ]
        return torch.cat([*features, mass.log1p(), 3 * (normal - direction) * share], -1)

    def forward(
        self, cloud: Tensor, bases: Tensor, tips: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Moves (batch, spokes, 6) of the bases and tips, and the new state."""
        with exact(cloud):
            seen = self.surroundings(cloud, bases, tips)
        state = self.mixers(state + self.read(seen))
        return self.reach * self.move(state).float(), state


class SRepNet(nn.Module):
    """From a canonically posed cloud with normals to the nodes of the default grid."""

    kind = "srep"
    base_index: Tensor
    base_mean: Tensor

    def __init__(self, base_index: Indices) -> None:
        """`base_index` gives the sheet point that each spoke leaves."""
        super().__init__()
        spokes = len(base_index)
        self.sheet_size = int(base_index.max()) + 1
        self.options: dict[str, object] = {}
        self.encoder = Encoder(6, LEVELS, WIDTH)
        self.head = ConvexHead(WIDTH, self.sheet_size + spokes)
        self.to_spokes = nn.Linear(WIDTH, SPOKE_WIDTH)
        self.identity = nn.Parameter(0.3 * torch.randn(spokes, SPOKE_WIDTH))
        self.residuals = nn.ModuleList(Residual(reach, spokes) for reach in REACHES)
        index = torch.from_numpy(base_index)
        members = nn.functional.one_hot(index).T.float()
        self.register_buffer("base_index", index, persistent=False)
        self.register_buffer("base_mean", members / members.sum(1, keepdim=True), persistent=False)

    def forward(self, cloud: Tensor) -> Tensor:
        """Nodes (stages, batch, nodes, 3): the head's, then those after each residual.

        The last is the prediction.
        """
        centres, features = self.encoder(cloud)
        control_points, weights = self.head(centres, features)
        state = weights[:, self.sheet_size :] @ self.to_spokes(features) + self.identity
        stages = [control_points]
        for residual in self.residuals:
            control_points = control_points.detach()
            moves, state = residual(
                cloud,
                control_points[:, self.base_index],
                control_points[:, self.sheet_size :],
                state,
            )
            with exact(cloud):
                control_points = control_points + torch.cat(
                    [self.base_mean @ moves[..., :3], moves[..., 3:]], 1
                )
            stages.append(control_points)
        return torch.stack(stages)
