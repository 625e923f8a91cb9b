"""The s-rep network: the convex-combination head places the grid, and learned steps correct it."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..geometry.arrays import Array, Indices
from ..geometry.sampling import Samples
from . import pointnet, slices
from .backend import Backend, Tensor
from .head import convex_combinations
from .layers import Layers, uniform
from .model import Network
from .pointnet import Level

SPOKE_WIDTH = 64
FACING = 0.06  # a reversed normal counts as twice this much distance
TOTAL_WEIGHT = 512  # of a cloud's points

SLICES_WIDTH = 64
SLICES_REACHES = (0.11, 0.07, 0.045, 0.035)  # how far each correction looks round a tip
SLICES_THINNING = 3  # of a posed surface's samples

POINTNET_LEVELS = (Level(128, (0.12, 0.25), (6, 16), 64), Level(32, (0.3, 0.6), (8, 24), 128))
POINTNET_WIDTH = 96
POINTNET_REACHES = (0.07, 0.045, 0.035)


class SRepNet(Network):
    """From a posed cloud with normals to the control points of one grid.

    New networks have the smooth "slices" encoder. Weights of format version 1 have "pointnet".
    """

    kind = "srep"

    def __init__(self, base_index: Indices, encoder: str = "pointnet") -> None:
        """`base_index` gives the sheet point that each spoke leaves."""
        super().__init__({"encoder": encoder})
        self.reaches = {"slices": SLICES_REACHES, "pointnet": POINTNET_REACHES}[encoder]
        self.is_smooth = encoder == "slices"
        self.sheet_size = int(base_index.max()) + 1
        self._base_index = tuple(base_index.tolist())

    @property
    def least_points(self) -> int:
        """The smallest cloud that the pass can take."""
        return max(POINTNET_LEVELS[-1].neighbours)

    def cloud(self, samples: Samples) -> Array:
        """All of a coarse lattice's samples, or for PointNet++ some in farthest-point order."""
        if self.is_smooth:
            return samples.thinned(SLICES_THINNING).cloud()
        return samples.thinned(2).farthest_cloud(TOTAL_WEIGHT)

    def forward(self, layers: Layers, clouds: Tensor) -> Tensor:
        """(stages, batch, control points, 3): the head's, then each correction's."""
        backend = layers.backend
        xp = backend.xp
        sheet_size = self.sheet_size
        spoke_count = len(self._base_index)
        to_bases, to_sheet = _base_maps(backend, self._base_index)
        cloud = clouds[..., :6]
        weights = TOTAL_WEIGHT * clouds[..., 6:]
        log_weights = xp.log(weights + 1e-20)
        if self.is_smooth:
            features = slices.encode(layers / "encoder", SLICES_WIDTH, cloud, log_weights)
        else:
            features = pointnet.encode(layers / "encoder", POINTNET_LEVELS, POINTNET_WIDTH, cloud)
        count = features.shape[1]
        logits = (layers / "head.logits").linear(features, sheet_size + spoke_count)
        logits = backend.single(logits) + log_weights[:, :count]
        points, shares = convex_combinations(backend, logits, cloud[:, :count, :3])

        state = shares[:, sheet_size:] @ (layers / "to_spokes").linear(features, SPOKE_WIDTH)
        state = state + layers.weight("identity", (spoke_count, SPOKE_WIDTH), uniform(0.5))
        stages = [points]
        for index, reach in enumerate(self.reaches):
            step = layers / "residuals" / index
            points = backend.constant(points)
            with backend.exact():
                bases = to_bases @ points[:, :sheet_size]
                seen = _surroundings(backend, cloud, weights, bases, points[:, sheet_size:], reach)
            state = state + (step / "read").linear(seen, SPOKE_WIDTH)
            state = (step / "mixers.1").mixer((step / "mixers.0").mixer(state))
            moves = reach * backend.single((step / "move").linear(state, 6, zero=True))
            with backend.exact():
                points = points + xp.concatenate([to_sheet @ moves[..., :3], moves[..., 3:]], 1)
            stages.append(points)
        return xp.stack(stages)


@cache
def _base_maps(backend: Backend, base_index: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """From sheet points to each spoke's base, and from spokes to each sheet point's mean."""
    members = np.eye(max(base_index) + 1, dtype=np.float32)[list(base_index)]
    return backend.tensor(members), backend.tensor((members / members.sum(0)).T)


def _surroundings(
    backend: Backend, cloud: Tensor, weights: Tensor, bases: Tensor, tips: Tensor, reach: float
) -> Tensor:
    """Each spoke, the surface nearest to its tip, and the surface whose nearest tip it has."""
    xp = backend.xp
    points = cloud[..., :3]
    normals = cloud[..., 3:]
    directions = backend.unit(tips - bases)
    scale = 1 / (reach * 2**0.5)
    closeness = -backend.squared_distances(
        scale * xp.concatenate([tips, FACING * directions], -1),
        scale * xp.concatenate([points, FACING * normals], -1),
    )
    heights = (points * normals).sum(-1)[..., None]
    values = xp.concatenate([cloud, heights, xp.ones_like(heights)], -1)
    near_tip = backend.softmax(closeness + xp.log(weights + 1e-20).swapaxes(1, 2), 2) @ values
    owned = backend.softmax(closeness, 1) @ (weights * values)

    features = [2 * tips, 5 * (tips - bases), directions]
    for sums in (near_tip, owned):
        mass = sums[..., 7:] + 1e-30
        presence = mass / (mass + 0.2)
        means = sums / mass
        offset = (means[..., :3] - tips) / reach
        normal = means[..., 3:6]
        gap = (means[..., 6:7] - (normal * tips).sum(-1)[..., None]) / reach
        features.append(presence * xp.concatenate([offset, normal, gap, gap * normal], -1))
    return xp.concatenate([*features, xp.log1p(mass), 3 * (normal - directions) * presence], -1)
