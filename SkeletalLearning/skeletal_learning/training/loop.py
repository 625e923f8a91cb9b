"""The training loop: seeded, checkpointed and resumable, for any network."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..io.overwriting import Protection
from ..io.storage import read_archive, remove, write_archive
from ..network.backend import Tensor
from ..network.layers import STATISTICS
from ..network.model import Network
from ..network.options import NetworkKind
from ..network.torch_backend import TorchBackend, choose_device, torch
from ..network.weights_file import save_weights
from ..progress import Progress
from .options import Schedule

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 30

Objective = Callable[[np.random.Generator, float], Mapping[str, Tensor]]
"""Draws a batch and scores it, given the share of the run that is done. `loss` is minimised."""


@dataclass(frozen=True)
class RunFiles:
    """Where one network's training writes."""

    folder: Path
    kind: NetworkKind

    @property
    def weights(self) -> Path:
        """The result."""
        return self.folder / f"{self.kind}.npz"

    @property
    def checkpoint(self) -> Path:
        """The state to go on from. Its settings say whose run the files are."""
        return self.folder / f"{self.kind}.checkpoint.npz"

    @property
    def report(self) -> Path:
        """Fine-tuning's."""
        return self.folder / f"{self.kind}.finetune.json"

    def claim(self, settings: Mapping[str, Any], protection: Protection) -> None:
        """Make the files this run's. Another run's are refused or, with consent, removed."""
        paths = [self.weights, self.report, self.checkpoint]
        protection.require_free(paths, own=paths if self.checkpoint.exists() else ())
        if self.checkpoint.exists():
            earlier = read_archive(self.checkpoint, "checkpoint", CHECKPOINT_VERSION)[0]["settings"]
            changed = ", ".join(name for name in settings if earlier.get(name) != settings[name])
            if not changed:
                return
            protection.require_consent(f"{self.checkpoint} has other settings ({changed})")
        for path in paths:
            remove(path)


def training_backend(device: str) -> TorchBackend:
    """Torch on this device, in training mode."""
    return TorchBackend(choose_device(device), training=True)


def train_to_file(
    network: Network,
    objective: Objective,
    schedule: Schedule,
    files: RunFiles,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Path:
    """Train to the schedule's end and write the weights, going on from any checkpoint.

    Each step's randomness comes from the seed and the step's number, so a resumed run ends as an
    unbroken one does. The network is on a `training_backend`, and the `files` have been claimed.
    """
    first, moments = _restore(files.checkpoint, network) if files.checkpoint.exists() else (0, {})
    learned = [name for name in network.weights if not name.endswith(STATISTICS)]
    parameters = [network.weights[name].requires_grad_() for name in learned]
    foreach = parameters[0].device.type != "mps"  # torch has no such kernels for it
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.02, foreach=foreach)
    optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
    saved = time.monotonic()
    means = np.zeros(0)
    for step in range(first, schedule.steps):
        rng = np.random.default_rng([schedule.seed, 1, step])
        torch.manual_seed(int(rng.integers(2**31)))
        terms = objective(rng, step / schedule.steps)
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        optimiser.zero_grad()
        terms["loss"].backward()
        if not torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=foreach).isfinite():
            raise InputError(f"training diverged at step {step}; choose a lower rate", "rate")
        values = network.backend.array(torch.stack(list(terms.values())))
        optimiser.step()
        share = max(0.02, 1 / (step - first + 1))
        means = means + share * (values - means) if len(means) == len(values) else values
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            _save(files.checkpoint, settings, step + 1, network, optimiser.state_dict()["state"])
            saved = time.monotonic()
        losses = " ".join(f"{name} {mean:.4f}" for name, mean in zip(terms, means))
        progress("training", step + 1, schedule.steps, losses)
    save_weights(files.weights, network, settings)
    return files.weights


def _save(
    path: Path, settings: Mapping[str, Any], step: int, network: Network, moments: Mapping[int, Any]
) -> None:
    arrays = {f"network/{name}": array for name, array in network.arrays().items()}
    for index, state in moments.items():
        arrays |= {f"{index}/{name}": network.backend.array(state[name]) for name in state}
    header = {"settings": settings, "step": step}
    write_archive(path, "checkpoint", CHECKPOINT_VERSION, header, arrays)


def _restore(path: Path, network: Network) -> tuple[int, dict[int, Any]]:
    """Put the checkpoint's weights in the network, and give its step and the optimiser's state.

    That state is numbered in the order of the file's weights.
    """
    header, arrays = read_archive(path, "checkpoint", CHECKPOINT_VERSION)
    on_cpu = TorchBackend(choose_device("cpu"))
    moments: dict[int, Any] = {}
    network.weights = {}
    for key, array in arrays.items():
        group, name = key.split("/")
        if group == "network":
            network.weights[name] = network.backend.tensor(array)
        else:
            moments.setdefault(int(group), {})[name] = on_cpu.tensor(array)
    return int(header["step"]), moments
