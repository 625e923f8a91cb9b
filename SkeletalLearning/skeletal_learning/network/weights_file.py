"""Weights files: a network's arrays, with a header that says which network and how it was trained."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import InputError
from ..io.storage import PathLike, read_archive, write_archive
from .devices import choose_device
from .points_net import PointsNet
from .srep_net import SRepNet

FORMAT_VERSION = 1
NETWORKS: dict[str, type[nn.Module]] = {"srep": SRepNet, "points": PointsNet}


def weights_path(kind: str, path: PathLike | None = None) -> Path:
    """The user's weights file, or else the shipped one."""
    return Path(path or str(files("skeletal_learning") / "network" / "weights" / f"{kind}.npz"))


def save_weights(path: PathLike, network: Any, training: Mapping[str, Any]) -> None:
    """Write a network, and a record of its training."""
    arrays = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    header = {"network": network.kind, "options": network.options, "training": dict(training)}
    write_archive(path, "weights", FORMAT_VERSION, header, arrays)


def read_weights(kind: str, path: PathLike | None = None) -> Any:
    """A new network of this kind, on the CPU."""
    path = weights_path(kind, path)
    header, arrays = read_archive(path, "weights", FORMAT_VERSION)
    if header.get("network") != kind:
        raise InputError(
            f"{path.name} holds weights for the {header.get('network')} network, not the {kind} network"
        )
    try:
        with torch.random.fork_rng(devices=[]):
            network = NETWORKS[kind](**header["options"])
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    except (RuntimeError, TypeError, KeyError, ValueError) as error:
        raise InputError(
            f"{path.name} is damaged: its arrays do not fit the {kind} network"
        ) from error
    return network


def load_network(kind: str, path: PathLike | None = None, device: str = "auto") -> Any:
    """A network ready to predict, kept in memory until its file changes."""
    path = weights_path(kind, path).resolve()
    status = path.stat()
    return _loaded(kind, path, (status.st_mtime_ns, status.st_size), device)


@lru_cache(maxsize=4)
def _loaded(kind: str, path: Path, _stamp: tuple[int, int], device: str) -> Any:
    return read_weights(kind, path).to(choose_device(device)).eval().requires_grad_(False)
