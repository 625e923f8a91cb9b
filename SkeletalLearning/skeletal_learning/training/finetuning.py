"""Fine-tuning either network on a user's own shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import USER_ERRORS, InputError, as_input_error, describe
from ..findings import Finding
from ..io.folders import shape_files
from ..io.names import SREP_SUFFIX, stem, suffix
from ..io.overwriting import Protection, locked
from ..io.storage import PathLike, array_digest, file_digest, report_header, write_json
from ..network.backend import NUMPY
from ..network.model import Network
from ..network.points_net import PointsNet
from ..network.weights_file import read_weights, weights_path
from ..options import OutputOptions, takes
from ..parallel.threads import one_thread
from ..progress import Progress, silent
from ..srep.fitting import SRepFitter
from ..srep.options import SRepOptions
from ..srep.prediction import new_srep_network
from ..surface.loading import load_surface
from ..surface.selection import Selection
from .dataset import Dataset
from .examples import Example, mean_error
from .loop import RunFiles, train_to_file, training_backend
from .options import FinetuneOptions, Schedule
from .points_training import points_objective
from .srep_training import srep_objective

REPORT_VERSION = 1


@dataclass(frozen=True)
class FineTuning:
    """A finished run.

    Attributes:
        weights: The new file.
        error_before_mm: The mean distance from the raw output to the held-out shapes' labels.
        error_after_mm: The same, with the new weights.
        training_shapes: The files that it learned from.
        validation_shapes: Those held out.
        model_labelled: Those with no s-rep of the user's, which our own refined fit labelled.
        skipped: Why each of the others could not be used.
        findings: What else in the folder was passed over.
    """

    weights: str
    error_before_mm: float
    error_after_mm: float
    training_shapes: tuple[str, ...]
    validation_shapes: tuple[str, ...]
    model_labelled: tuple[str, ...]
    skipped: dict[str, str]
    findings: tuple[Finding, ...]

    @property
    def improved(self) -> bool:
        """Whether the new weights are the better ones."""
        return self.error_after_mm < self.error_before_mm

    def report(self) -> dict[str, Any]:
        """The content of NETWORK.finetune.json."""
        return {
            **report_header("fine-tuning report", REPORT_VERSION),
            "improved": self.improved,
            "weights": self.weights,
            "error_before_mm": self.error_before_mm,
            "error_after_mm": self.error_after_mm,
            "training_shapes": self.training_shapes,
            "validation_shapes": self.validation_shapes,
            "model_labelled": self.model_labelled,
            "skipped": self.skipped,
            "findings": [finding.record() for finding in self.findings],
        }


@takes(Selection, FinetuneOptions, Schedule, OutputOptions)
def finetune(
    folder: PathLike, output: PathLike, *, progress: Progress = silent, **options: Any
) -> FineTuning:
    """Fine-tune a network on a folder of shapes, going on from any checkpoint in `output`.

    A shape's labels come from STEM.srep.json if there is one, or else from our own refined fit.
    """
    chosen = FinetuneOptions.of(options)
    schedule = Schedule.of(options)
    selection = Selection.of(options)
    start = weights_path(chosen.network, chosen.model)
    files = RunFiles(Path(output), chosen.network)
    protection = Protection([start], OutputOptions.of(options).overwrite)
    protection.require_free([files.weights], own=[files.weights])
    if chosen.sreps is not None and not Path(chosen.sreps).is_dir():
        raise InputError(f"there is no folder {chosen.sreps}", "sreps")
    paths, findings = shape_files(Path(folder), lambda path: suffix(path) == SREP_SUFFIX)
    findings += selection.among(paths)
    build: Any = new_srep_network if chosen.network == "srep" else PointsNet
    network = read_weights(chosen.network, build, start)
    backend = training_backend(chosen.device)

    with locked(files.folder):
        examples, skipped = _examples(paths, selection, chosen.sreps, network, progress)
        held_out, kept = _split(examples, chosen.validation, schedule.seed)
        data = Dataset.of([example.cloud for example in kept], [example.labels for example in kept])
        users_labels = [example.labels for example in kept if not example.model_labelled]
        settings = {
            **schedule.record(),
            "shapes": array_digest(data.clouds),
            "labels": array_digest(*users_labels),
            "start": file_digest(start),
        }
        files.claim(settings, protection)
        with one_thread():
            error_before = mean_error(network, held_out)
        objective: Any = srep_objective if chosen.network == "srep" else points_objective
        network = network.on(backend)
        loss = objective(network, backend, data, schedule, 0)
        weights = train_to_file(network, loss, schedule, files, settings, progress)
        with one_thread():
            error_after = mean_error(network.on(NUMPY), held_out)
        result = FineTuning(
            weights=str(weights),
            error_before_mm=error_before,
            error_after_mm=error_after,
            training_shapes=tuple(example.name for example in kept),
            validation_shapes=tuple(example.name for example in held_out),
            model_labelled=tuple(example.name for example in examples if example.model_labelled),
            skipped=skipped,
            findings=tuple(findings),
        )
        write_json(files.report, result.report())
    return result


def _examples(
    paths: Sequence[Path],
    selection: Selection,
    sreps: str | None,
    network: Network,
    progress: Progress,
) -> tuple[list[Example], dict[str, str]]:
    fitter = SRepFitter(SRepOptions())
    examples = []
    errors = {}
    for done, path in enumerate(paths, 1):
        stored = Path(sreps or path.parent, stem(path) + SREP_SUFFIX)
        try:
            with one_thread():
                surface = load_surface(path, selection.suited_to(path))
                examples.append(Example.of(path.name, surface, stored, fitter, network))
        except USER_ERRORS as error:
            errors[path.name] = as_input_error(error)
        progress("labelling shapes", done, len(paths), "")
    if len(examples) < 2:
        shortage = f"fine-tuning needs at least 2 usable shapes, and {len(examples)} were"
        for name, cause in errors.items():
            raise cause.about(f"{shortage}; {name}")
        raise InputError(shortage)
    return examples, {name: describe(error) for name, error in errors.items()}


def _split(examples: list[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """Those to hold out, and those to train on."""
    order = np.random.default_rng(seed).permutation(len(examples))
    count = int(np.clip(round(share * len(examples)), 1, len(examples) - 1))
    held_out = [examples[index] for index in sorted(order[:count])]
    return held_out, [examples[index] for index in sorted(order[count:])]
