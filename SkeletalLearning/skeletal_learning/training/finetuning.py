"""Fine-tuning either network on a user's own shapes."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..defaults import FINETUNE_RATE, FINETUNE_STEPS
from ..errors import USER_ERRORS, InputError, describe
from ..geometry.arrays import Array, norm
from ..geometry.sampling import Samples
from ..io.names import SREP_SUFFIX, shape_files, stem
from ..io.storage import PathLike, report_header, write_json
from ..network import points_net, srep_net
from ..network.devices import choose_device
from ..network.weights_file import read_weights, weights_path
from ..parallel.threads import one_thread
from ..points.fitting import predict_points
from ..progress import Progress, silent
from ..srep.fitting import SRepFitter
from ..srep.interpolation import resample_control_points
from ..srep.model import SRep
from ..srep.prediction import predict_control_points
from ..srep.quality import FAILED
from ..surface.loading import load_surface
from ..surface.posed import PosedSurface
from ..surface.selection import Selection
from .dataset import Dataset
from .loop import Schedule, train_to_file
from .points_training import SHEET_GRID, points_objective, sheet_points
from .srep_training import srep_objective

REPORT_VERSION = 1
FURTHEST_LABEL = (
    0.15  # of the shape's size: an s-rep whose tips are further off belongs to some other shape
)


@dataclass(frozen=True)
class FineTuning:
    """A finished run. The errors are mean distances from the network's raw output to the labels of the held-out shapes."""

    weights: str
    error_before_mm: float
    error_after_mm: float
    training_shapes: tuple[str, ...]
    validation_shapes: tuple[str, ...]
    model_labelled: tuple[
        str, ...
    ]  # shapes that had no s-rep of the user's, and were labelled by our own refined fit
    skipped: dict[str, str]

    @property
    def improved(self) -> bool:
        """Whether the new weights are the better ones."""
        return self.error_after_mm < self.error_before_mm


@dataclass(frozen=True, eq=False)
class _Example:
    name: str
    samples: Samples
    scale: float
    cloud: Array
    labels: Array
    model_labelled: bool


def finetune(
    folder: PathLike,
    output: PathLike,
    *,
    network: str = "srep",
    sreps: PathLike | None = None,
    label: int | Sequence[int] | None = None,
    segment: str | None = None,
    threshold: float | None = None,
    part: int | None = None,
    validation: float = 0.2,
    schedule: Schedule | None = None,
    model: PathLike | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> FineTuning:
    """Fine-tune the "srep" or "points" network on a folder of shapes, going on from any checkpoint in `output`.

    A shape's labels come from STEM.srep.json in `sreps` (by default the same folder), or else from our own refined fit.
    `model` is the weights file to start from. `validation` is the share of the shapes that is held out.
    """
    if network not in ("srep", "points") or not 0 < validation < 1:
        raise InputError(
            "the network is srep or points, and the validation share lies between 0 and 1"
        )
    if Path(output, f"{network}.npz").resolve() == weights_path(network, model).resolve():
        raise InputError(
            "the new weights would overwrite those that they start from; choose another output folder"
        )
    if sreps is not None and not Path(sreps).is_dir():
        raise InputError(f"there is no folder {sreps}")
    schedule = schedule or Schedule(FINETUNE_STEPS, rate=FINETUNE_RATE)
    net = read_weights(network, model).to(choose_device(device)).eval()
    fitter, chosen = SRepFitter(device=device), Selection.of(label, segment, threshold, part)
    paths, examples, skipped = shape_files(Path(folder)), [], {}
    for done, path in enumerate(paths, 1):
        try:
            with one_thread():
                examples.append(
                    _example(
                        path,
                        chosen,
                        Path(sreps or folder, stem(path) + SREP_SUFFIX),
                        fitter,
                        network,
                    )
                )
        except USER_ERRORS as error:
            skipped[path.name] = describe(error)
        progress("labelling shapes", done, len(paths), "")
    if len(examples) < 2:
        causes = "".join(f"; {name}: {cause}" for name, cause in list(skipped.items())[:1])
        raise InputError(
            f"fine-tuning needs at least 2 usable shapes, and {len(examples)} were{causes}"
        )

    order = np.random.default_rng(schedule.seed).permutation(len(examples))
    split = int(np.clip(round(validation * len(examples)), 1, len(examples) - 1))
    held_out, kept = (
        [examples[i] for i in sorted(each)] for each in (order[:split], order[split:])
    )
    data = Dataset(
        np.stack([each.cloud for each in kept]), np.stack([each.labels for each in kept])
    )
    settings = {
        "shapes": _digest(data.clouds.tobytes()),
        "labels": _digest(
            b"".join(each.labels.tobytes() for each in kept if not each.model_labelled)
        ),
        "start": _digest(weights_path(network, model).read_bytes()),
    }
    before = _error(net, held_out)
    objective = (
        srep_objective(net, data, schedule, 0)
        if network == "srep"
        else points_objective(net, data, schedule, 0)
    )
    weights = train_to_file(net, objective, schedule, Path(output), settings, progress)
    result = FineTuning(
        weights=str(weights),
        error_before_mm=before,
        error_after_mm=_error(net, held_out),
        training_shapes=tuple(each.name for each in kept),
        validation_shapes=tuple(each.name for each in held_out),
        model_labelled=tuple(each.name for each in examples if each.model_labelled),
        skipped=skipped,
    )
    report = report_header("fine-tuning report", REPORT_VERSION) | {
        "improved": result.improved,
        **asdict(result),
    }
    write_json(Path(output, f"{network}.finetune.json"), report)
    return result


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _example(
    path: Path, chosen: Selection, stored: Path, fitter: SRepFitter, network: str
) -> _Example:
    posed = PosedSurface.of(load_surface(path, chosen))
    srep = SRep.load(stored) if stored.exists() else fitter.fit(posed.surface)
    if srep.quality and srep.quality.verdict == FAILED:
        raise InputError(srep.quality.reason)
    control_points = posed.pose.to_local(srep.control_points)
    if (
        cKDTree(posed.samples.points).query(control_points[srep.grid.sheet_size :])[0].mean()
        > FURTHEST_LABEL
    ):
        raise InputError(f"{stored.name} does not lie on this shape")
    if network == "srep":
        size, labels = (
            srep_net.CLOUD_SIZE,
            resample_control_points(control_points, srep.grid, srep_net.GRID),
        )
    else:
        size, labels = (
            points_net.CLOUD_SIZE,
            sheet_points(
                resample_control_points(control_points, srep.grid, SHEET_GRID),
                np.random.default_rng(0),
            ),
        )
    return _Example(
        path.name,
        posed.samples,
        posed.pose.scale,
        posed.samples.thinned(2).cloud(size),
        labels,
        not stored.exists(),
    )


def _error(net: Any, examples: Sequence[_Example]) -> float:
    errors = []
    with one_thread():
        for example in examples:
            if net.kind == "srep":
                error = (
                    norm(
                        predict_control_points(net, example.cloud)[srep_net.GRID.symmetries]
                        - example.labels
                    )
                    .mean(1)
                    .min()
                )
            else:
                gaps = cdist(predict_points(net, example.samples)[0], example.labels)
                error = (gaps.min(0).mean() + gaps.min(1).mean()) / 2
            errors.append(error * example.scale)
    return float(np.mean(errors))
