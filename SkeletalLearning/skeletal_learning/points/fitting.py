"""From a shape to its skeletal points."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..geometry.arrays import Points, Vectors, norm
from ..geometry.pose import third_moments
from ..geometry.sampling import Samples
from ..geometry.spaces import Space
from ..network.options import NetworkOptions
from ..network.points_net import PointsNet
from ..network.weights_file import load_network
from ..options import takes
from ..parallel.threads import one_thread
from ..surface.loading import Shape, load_surface
from ..surface.model import PosedSurface, Surface
from ..surface.selection import Selection
from .medial import make_medial
from .model import SkeletalPoints


@takes(Selection, NetworkOptions)
def fit_skeletal_points(
    shape: Shape, *, space: Space | None = None, **options: Any
) -> SkeletalPoints:
    """Find medial spheres and spokes in a shape of any topology, with all its parts and cavities.

    `shape` and `space` are those of `fit_srep`. With `refine=False` the result is the network's
    own, as in the paper. By default the points are then moved to where they are medial, and the
    spokes end on the surface along its normal.
    """
    fitter = PointsFitter(NetworkOptions.of(options))
    return fitter.fit(load_surface(shape, Selection.of(options), space, whole=True))


class PointsFitter:
    """Loads the network once, and then fits any number of surfaces."""

    def __init__(self, options: NetworkOptions) -> None:
        self.options = options
        self.network = load_network("points", PointsNet, options.model, options.device)

    def fit(self, surface: Surface) -> SkeletalPoints:
        """The surface's skeletal points."""
        with one_thread():
            posed = PosedSurface.of(surface)
            centres, spokes = predict_points(self.network, posed.samples)
            if self.options.refine:
                centres, spokes = make_medial(centres, posed.mesh, posed.samples)
        points = posed.pose.to_world(centres)
        spokes = posed.pose.to_world(centres + spokes) - points
        return SkeletalPoints(points, norm(spokes), spokes, surface.space, surface.findings)


def predict_points(network: PointsNet, samples: Samples) -> tuple[Points, Vectors]:
    """The network's centres and spokes for a canonically posed surface.

    Unordered points cannot be averaged over the axes' signs, so the shape's third moments choose.
    """
    signs = np.where(third_moments(samples.points, samples.weights) < 0, -1, 1).astype(np.float32)
    backend = network.backend
    spheres = network(backend.tensor(network.cloud(samples)[None, :, :3] * signs))
    centres = backend.array(spheres.centres)[0].astype(float)
    spokes = backend.array(spheres.spokes)[0].astype(float)
    return centres * signs, spokes * signs
