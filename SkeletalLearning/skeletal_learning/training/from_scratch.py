"""Training either network from scratch, on generated shapes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path

from ..io.overwriting import Protection, locked
from ..network.model import Network
from ..network.points_net import PointsNet
from ..progress import Progress, silent
from ..srep.prediction import new_srep_network
from .dataset import Dataset
from .loop import RunFiles, train_to_file, training_backend
from .options import PointsNetOptions, Schedule, ScratchOptions
from .points_loss import LossWeights
from .points_training import WARM_UP_SHARE, points_example, points_objective
from .srep_training import ANCHORED_SHARE, srep_example, srep_objective


def train(
    folder: Path,
    options: ScratchOptions,
    schedule: Schedule = Schedule(),
    *,
    size: PointsNetOptions = PointsNetOptions(),
    losses: LossWeights = LossWeights(),
    overwrite: bool = False,
    progress: Progress = silent,
) -> Path:
    """Train, or go on from the folder's checkpoint, and return the weights file.

    `size` and `losses` are for the points network.
    """
    schedule = options.applied_to(schedule)
    backend = training_backend(options.device)
    files = RunFiles(folder, options.network)
    settings = {**schedule.record(), "shapes": options.shape_count, "family": options.family}
    if options.network == "points":
        settings |= {"loss": losses.record(), "preset": size.preset, "count": size.count}
    else:
        settings["encoder"] = "slices"
    with locked(folder):
        files.claim(settings, Protection(overwrite=overwrite))
        example = srep_example if options.network == "srep" else points_example
        draw = partial(example, family=options.family)
        data = Dataset.generate(draw, options.shape_count, schedule.seed, progress)
        network: Network
        if options.network == "srep":
            network = new_srep_network(encoder="slices").with_weights({}, schedule.seed).on(backend)
            objective = srep_objective(network, backend, data, schedule, ANCHORED_SHARE)
        else:
            network = PointsNet(size.preset, size.count).with_weights({}, schedule.seed).on(backend)
            data = replace(data, augmented=options.family != "paper")
            objective = points_objective(network, backend, data, schedule, WARM_UP_SHARE, losses)
        return train_to_file(network, objective, schedule, files, settings, progress)
