"""The options of any fit that starts from a network's prediction."""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from ..errors import InputError
from ..options import SWITCH, Options, option, path, text

NetworkKind = Literal["srep", "points"]
DEVICE = text("DEVICE")


def require_torch() -> None:
    """Refuse what needs PyTorch, where it is not installed."""
    if find_spec("torch") is None:
        raise InputError('training and GPUs need PyTorch: pip install "torch>=2.2"')


@dataclass(frozen=True)
class NetworkOptions(Options):
    """Which weights run where, and whether their prediction is refined."""

    refine: bool = option("refine", True, SWITCH, "refine the network's prediction")
    model: str | None = option("model", None, path("FILE"), "weights in place of the shipped ones")
    device: str = option(
        "device",
        "auto",
        DEVICE,
        "cuda, cuda:N or mps, which need PyTorch; auto and cpu are the CPU",
    )
