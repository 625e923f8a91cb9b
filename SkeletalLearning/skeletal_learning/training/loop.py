"""The training loop: seeded, checkpointed and resumable, for any network."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..io.storage import read_archive, write_archive
from ..network.weights_file import save_weights
from ..progress import Progress

CHECKPOINT_VERSION = 1
CHECKPOINT_SECONDS = 30

Objective = Callable[[np.random.Generator, float], Mapping[str, Tensor]]
"""Draws a batch and scores it, given the share of the run that is done. The term named `loss` is minimised."""


@dataclass(frozen=True)
class Schedule:
    """What decides a run's result, besides its data and its loss."""

    steps: int
    batch: int = 16
    rate: float = 3e-3
    seed: int = 0
    bfloat16: bool = False

    def __post_init__(self) -> None:
        if self.steps < 1 or self.batch < 1 or not self.rate > 0 or self.seed < 0:
            raise InputError(
                "steps, batch and rate must be positive, and the seed must not be negative"
            )

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a straight line down."""
        return (
            self.rate * min((step + 1) / math.ceil(0.02 * self.steps), 1) * (1 - step / self.steps)
        )

    def precision(self, device: torch.device) -> torch.autocast:
        """The block in which a network's forward pass runs."""
        return torch.autocast(
            "cuda" if device.type == "cuda" else "cpu", torch.bfloat16, enabled=self.bfloat16
        )


def train_to_file(
    network: Any,
    objective: Objective,
    schedule: Schedule,
    folder: Path,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Path:
    """Train to the schedule's end and write the weights, going on from the checkpoint if a run with these settings left one.

    Each step's randomness comes from the seed and the step's number, so a resumed run ends as an unbroken one does.
    """
    settings = {**asdict(schedule), **settings}
    weights, checkpoint = folder / f"{network.kind}.npz", folder / f"{network.kind}.checkpoint.npz"
    if weights.exists() and not checkpoint.exists():
        raise InputError(f"{weights} exists and is not from this run; choose another folder")
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=0.02, foreach=True
    )
    first = _restore(checkpoint, settings, network, optimiser) if checkpoint.exists() else 0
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
        if not nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True).isfinite():
            raise InputError(f"training diverged at step {step}; start again with a lower rate")
        optimiser.step()
        share = max(0.02, 1 / (step - first + 1))
        means = {
            name: (1 - share) * means.get(name, 0) + share * value.item()
            for name, value in terms.items()
        }
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == schedule.steps:
            _save(checkpoint, settings, step + 1, network, optimiser)
            saved = time.monotonic()
        progress(
            "training",
            step + 1,
            schedule.steps,
            " ".join(f"{name} {value:.4f}" for name, value in means.items()),
        )
    save_weights(weights, network.eval(), settings)
    return weights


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
    write_archive(
        path, "checkpoint", CHECKPOINT_VERSION, {"settings": settings, "step": step}, arrays
    )


def _restore(
    path: Path, settings: Mapping[str, Any], network: nn.Module, optimiser: torch.optim.Optimizer
) -> int:
    header, arrays = read_archive(path, "checkpoint", CHECKPOINT_VERSION)
    changed = [name for name, value in settings.items() if header["settings"].get(name) != value]
    if changed:
        raise InputError(
            f"{path} is from a run with other settings ({', '.join(changed)}); choose another folder"
        )
    groups: dict[str, dict[str, Tensor]] = {}
    for key, array in arrays.items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = torch.from_numpy(array)
    network.load_state_dict(groups.pop("network"))
    optimiser.load_state_dict(
        {**optimiser.state_dict(), "state": {int(index): state for index, state in groups.items()}}
    )
    return int(header["step"])
