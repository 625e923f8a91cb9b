"""A user's own shapes as training examples, and a network's error on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..geometry.arrays import Cloud, Points, norm
from ..geometry.sampling import Samples
from ..network.model import Network
from ..points.fitting import predict_points
from ..srep.fitting import SRepFitter
from ..srep.interpolation import resample_control_points
from ..srep.model import SRep
from ..srep.prediction import NETWORK_GRID, predict_control_points
from ..surface.model import PosedSurface, Surface
from .points_training import SHEET_GRID, sheet_points

FURTHEST_LABEL = 0.15  # of the size: an s-rep whose tips are further off is some other shape's


@dataclass(frozen=True, eq=False)
class Example:
    """One shape in its canonical pose, of `scale` mm, with the network's input and goal."""

    name: str
    samples: Samples
    scale: float
    cloud: Cloud
    labels: Points
    model_labelled: bool

    @classmethod
    def of(
        cls, name: str, surface: Surface, stored: Path, fitter: SRepFitter, network: Network
    ) -> Example:
        """Labelled by the `stored` s-rep if there is one, and otherwise by our own fit."""
        posed = PosedSurface.of(surface)
        srep = SRep.load(stored) if stored.exists() else fitter.fit(surface)
        if srep.quality and srep.quality.verdict == "failed":
            raise InputError(srep.quality.reason)
        points = posed.pose.to_local(srep.control_points)
        tip_gaps = posed.samples.tree.query(points[srep.grid.sheet_size :])[0]
        if tip_gaps.mean() > FURTHEST_LABEL:
            raise InputError(f"{stored.name} does not lie on this shape")
        if network.kind == "srep":
            labels = resample_control_points(points, srep.grid, NETWORK_GRID)
        else:
            points = resample_control_points(points, srep.grid, SHEET_GRID)
            labels = sheet_points(points, np.random.default_rng(0))
        cloud = network.cloud(posed.samples)
        return cls(name, posed.samples, posed.pose.scale, cloud, labels, not stored.exists())


def mean_error(network: Any, examples: Sequence[Example]) -> float:
    """The mean distance in mm from the network's raw output to the labels."""
    error = _srep_error if network.kind == "srep" else _points_error
    return float(np.mean([example.scale * error(network, example) for example in examples]))


def _srep_error(network: Any, example: Example) -> float:
    labellings = predict_control_points(network, example.samples)[NETWORK_GRID.symmetries]
    return float(norm(labellings - example.labels).mean(1).min())


def _points_error(network: Any, example: Example) -> float:
    gaps = cdist(predict_points(network, example.samples)[0], example.labels)
    return float(gaps.min(0).mean() + gaps.min(1).mean()) / 2
