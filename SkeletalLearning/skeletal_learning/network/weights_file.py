"""Weights files: a network's arrays, with a header that says which network and how it was trained."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from ..errors import InputError
from ..io.storage import PathLike, read_archive, write_archive
from .devices import choose_device
from .options import NetworkKind

FORMAT_VERSION = 1
Network = TypeVar("Network", bound=nn.Module)


def weights_path(kind: NetworkKind, path: PathLike | None = None) -> Path:
    """The user's weights file, or else the shipped one."""
    return Path(path or str(files("skeletal_learning") / "network" / "weights" / f"{kind}.npz"))


def save_weights(path: PathLike, network: Any, training: Mapping[str, Any]) -> None:
    """Write a network, and a record of its training."""
    arrays = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    header = {"network": network.kind, "options": network.options, "training": dict(training)}
    write_archive(path, "weights", FORMAT_VERSION, header, arrays)


def read_weights(
    kind: NetworkKind, build: Callable[..., Network], path: PathLike | None
) -> Network:
    """A new network on the CPU. `build` takes the file's options, and makes an untrained one."""
    path = weights_path(kind, path)
    header, arrays = read_archive(path, "weights", FORMAT_VERSION)
    if header.get("network") != kind:
        raise InputError(
            f"{path.name} holds weights for the {header.get('network')} network, not the {kind} network"
        )
    try:
        with torch.random.fork_rng(devices=[]):
            network = build(**header["options"])
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    except (RuntimeError, TypeError, KeyError, ValueError) as error:
        raise InputError(
            f"{path.name} is damaged: its arrays do not fit the {kind} network"
        ) from error
    return network


def load_network(
    kind: NetworkKind, build: Callable[..., Network], path: PathLike | None, device: str
) -> Network:
    """A network ready to predict, kept in memory until its file changes."""
    path = weights_path(kind, path).resolve()
    status = path.stat()
    return _loaded(kind, build, path, (status.st_mtime_ns, status.st_size), device)


@lru_cache(maxsize=4)
def _loaded(kind: NetworkKind, build: Any, path: Path, _stamp: tuple[int, int], device: str) -> Any:
    return read_weights(kind, build, path).to(choose_device(device)).eval().requires_grad_(False)
