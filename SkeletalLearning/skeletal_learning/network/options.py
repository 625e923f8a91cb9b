"""The options of any fit that starts from a network's prediction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..options import SWITCH, Options, option, path, text

NetworkKind = Literal["srep", "points"]
DEVICE = text("DEVICE")
DEVICE_HELP = "cpu, cuda, cuda:N, mps, or auto: a GPU if it works, else the CPU"


@dataclass(frozen=True)
class NetworkOptions(Options):
    """Which weights run where, and whether their prediction is refined."""

    refine: bool = option("refine", True, SWITCH, "refine the network's prediction")
    model: str | None = option("model", None, path("FILE"), "weights in place of the shipped ones")
    device: str = option("device", "auto", DEVICE, DEVICE_HELP)
