"""From a shape to its skeletal points."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from ..geometry.arrays import Array, norm
from ..geometry.pose import third_moments
from ..geometry.sampling import Samples
from ..io.storage import PathLike
from ..network.points_net import CLOUD_SIZE, PointsNet, predict_spheres
from ..network.weights_file import load_network
from ..parallel.threads import one_thread
from ..surface.loading import Shape, Surface, load_surface
from ..surface.posed import PosedSurface
from ..surface.selection import Selection
from .medial import make_medial
from .model import SkeletalPoints


def fit_skeletal_points(
    shape: Shape,
    *,
    space: str | None = None,
    label: int | Sequence[int] | None = None,
    segment: str | None = None,
    threshold: float | None = None,
    part: int | None = None,
    refine: bool = True,
    model: PathLike | None = None,
    device: str = "auto",
) -> SkeletalPoints:
    """Find medial spheres and spokes in a shape of any topology, with all its parts and cavities.

    The arguments are those of `fit_srep`. With `refine=False` the result is the network's own, as in the paper;
    by default the points are then moved to where they are medial, and the spokes end on the surface along its normal.
    """
    fitter = PointsFitter(refine, model, device)
    return fitter.fit(
        load_surface(shape, Selection.of(label, segment, threshold, part), space, whole=True)
    )


class PointsFitter:
    """Checks the settings of `fit_skeletal_points` once, and then fits any number of surfaces."""

    def __init__(
        self, refine: bool = True, model: PathLike | None = None, device: str = "auto"
    ) -> None:
        self.refine, self.network = refine, load_network("points", model, device)

    def fit(self, surface: Surface) -> SkeletalPoints:
        """The surface's skeletal points."""
        with one_thread():
            posed = PosedSurface.of(surface)
            centres, spokes = predict_points(self.network, posed.samples)
            if self.refine:
                centres, spokes = make_medial(centres, posed.mesh, posed.samples)
        points = posed.pose.to_world(centres)
        spokes = posed.pose.to_world(centres + spokes) - points
        return SkeletalPoints(points, norm(spokes), spokes, surface.space, surface.notes)


def predict_points(network: PointsNet, samples: Samples) -> tuple[Array, Array]:
    """The network's centres and spokes for a canonically posed surface.

    Unordered points cannot be averaged over the axes' signs, so the shape's own leanings choose the signs.
    """
    signs = np.where(third_moments(samples.points, samples.weights) < 0, -1, 1).astype(np.float32)
    spheres = predict_spheres(
        network, torch.from_numpy(samples.thinned(2).cloud(CLOUD_SIZE)[:, :3] * signs)[None]
    )
    centres, spokes = (
        each[0].numpy().astype(float) * signs for each in (spheres.centres, spheres.spokes)
    )
    return centres, spokes
