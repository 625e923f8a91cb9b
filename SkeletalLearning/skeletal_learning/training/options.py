"""The options of training and of fine-tuning."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ..network.options import DEVICE, NetworkKind
from ..options import SHARE, SWITCH, Options, one_of, option, path, positive, whole

FAMILIES = (
    "anatomy",
    "slab",
    "arch",
    "crescent",
    "leaflet",
    "round",
    "shell",
    "horseshoe",
    "tube",
    "paper",
)
SCRATCH_STEPS = {"srep": 14000, "points": 4000}
SCRATCH_SHAPES = {"srep": 20000, "points": 8000}
RATE_HELP = "the highest learning rate"


@dataclass(frozen=True)
class Schedule(Options):
    """What decides a run's result, besides its data and its loss. The defaults fine-tune."""

    steps: int = option("steps", 500, whole(1), "optimiser steps")
    batch: int = option("batch", 16, whole(1), "shapes a step")
    rate: float = option("rate", 1e-3, positive("RATE"), RATE_HELP)
    seed: int = option("seed", 0, whole(0), "decides everything random")
    bfloat16: bool = option("bfloat16", False, SWITCH, "mixed precision, where that is faster")

    def rate_at(self, step: int) -> float:
        """A short warm-up, then a straight line down."""
        warmth = min((step + 1) / math.ceil(0.02 * self.steps), 1)
        return self.rate * warmth * (1 - step / self.steps)


@dataclass(frozen=True)
class NetworkChoice(Options):
    """Which network is trained, and where."""

    network: NetworkKind = option("network", "srep", one_of("srep", "points"), "which network")
    device: str = option(
        "device", "auto", DEVICE, "cpu, cuda, cuda:N, mps, or auto: a GPU if it works"
    )


@dataclass(frozen=True)
class FinetuneOptions(NetworkChoice):
    """Where fine-tuning starts, and what it learns from."""

    sreps: str | None = option(
        "sreps", None, path("DIR"), "where the shapes' .srep.json files are, if not beside them"
    )
    validation: float = option("validation", 0.2, SHARE, "the share of the shapes to hold out")
    model: str | None = option(
        "model", None, path("FILE"), "weights to start from, in place of the shipped ones"
    )


def _by_network(defaults: dict[str, int]) -> str:
    return ", ".join(f"{count:,} for {network}" for network, count in defaults.items())


@dataclass(frozen=True)
class ScratchOptions(NetworkChoice):
    """Training from scratch. Its `steps` and `rate` take the place of a `Schedule`'s."""

    steps: int | None = option(
        "steps", None, whole(1), f"optimiser steps; if not given, {_by_network(SCRATCH_STEPS)}"
    )
    rate: float = option("rate", 4e-3, positive("RATE"), RATE_HELP)
    shapes: int | None = option(
        "shapes", None, whole(1), f"shapes to generate; if not given, {_by_network(SCRATCH_SHAPES)}"
    )
    family: str = option("family", "anatomy", one_of(*FAMILIES), "their kind; anatomy is a mix")

    @property
    def shape_count(self) -> int:
        """The shapes to generate."""
        return self.shapes or SCRATCH_SHAPES[self.network]

    def applied_to(self, schedule: Schedule) -> Schedule:
        """A schedule with these steps and this rate."""
        return replace(schedule, steps=self.steps or SCRATCH_STEPS[self.network], rate=self.rate)


@dataclass(frozen=True)
class PointsNetOptions(Options):
    """The size of a new skeletal points network."""

    preset: str = option("preset", "small", one_of("small", "paper"), "its size")
    count: int = option("points", 100, whole(4, 1000), "the skeletal points that it gives")
