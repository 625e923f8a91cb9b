"""The training loop: seeded, checkpointed and resumable, for any network."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..io.overwriting import Protection
from ..io.storage import read_archive, remove, write_archive
from ..network.options import NetworkKind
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


def precision(schedule: Schedule, device: torch.device) -> torch.autocast:
    """The block in which a network's forward pass runs."""
    kind = "cuda" if device.type == "cuda" else "cpu"
    return torch.autocast(kind, torch.bfloat16, enabled=schedule.bfloat16)


def train_to_file(
    network: nn.Module,
    objective: Objective,
    schedule: Schedule,
    files: RunFiles,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Path:
    """Train to the schedule's end and write the weights, going on from any checkpoint.

    Each step's randomness comes from the seed and the step's number, so a resumed run ends as an
    unbroken one does. The `files` must have been claimed for these `settings`.
    """
    parameters = list(network.parameters())
    foreach = parameters[0].device.type != "mps"  # torch has no such kernels for it
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.02, foreach=foreach)
    first = _restore(files.checkpoint, network, optimiser) if files.checkpoint.exists() else 0
    network.train()
    saved = time.monotonic()
    means: dict[str, float] = {}
    for step in range(first, schedule.steps):
        rng = np.random.default_rng([schedule.seed, 1, step])
        torch.manual_seed(int(rng.integers(2**31)))
        terms = objective(rng, step / schedule.steps)
        optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
        optimiser.zero_grad()
        terms["loss"].backward()
        if not nn.utils.clip_grad_norm_(parameters, 1.0, foreach=foreach).isfinite():
            raise InputError(f"training diverged at step {step}; choose a lower rate", "rate")
        optimiser.step()
        share = max(0.02, 1 / (step - first + 1))
        for name, value in terms.items():
            means[name] = (1 - share) * means.get(name, 0) + share * value.item()
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            _save(files.checkpoint, settings, step + 1, network, optimiser)
            saved = time.monotonic()
        losses = " ".join(f"{name} {means[name]:.4f}" for name in terms)
        progress("training", step + 1, schedule.steps, losses)
    save_weights(files.weights, network.eval(), settings)
    return files.weights


def _save(
    path: Path,
    settings: Mapping[str, Any],
    step: int,
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors.update({f"{index}/{name}": value for name, value in state.items()})
    arrays = {name: value.cpu().numpy() for name, value in tensors.items()}
    header = {"settings": settings, "step": step}
    write_archive(path, "checkpoint", CHECKPOINT_VERSION, header, arrays)


def _restore(path: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> int:
    header, arrays = read_archive(path, "checkpoint", CHECKPOINT_VERSION)
    groups: dict[str, dict[str, Tensor]] = {}
    for key, array in arrays.items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = torch.from_numpy(array)
    network.load_state_dict(groups.pop("network"))
    state = {int(index): tensors for index, tensors in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(header["step"])
