"""Weights files: a network's arrays, with a header that says which it is and how it was trained."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError
from ..io.storage import PathLike, read_archive, write_archive
from .model import Network
from .options import NetworkKind

FORMAT_VERSION = 2  # version 1 is the same, but that its s-rep networks name no encoder
SHIPPED = Path(__file__).with_name("weights")
Built = TypeVar("Built", bound=Network)


def weights_path(kind: NetworkKind, path: PathLike | None = None) -> Path:
    """The user's weights file, or else the shipped one."""
    return Path(path) if path else SHIPPED / f"{kind}.npz"


def save_weights(path: PathLike, network: Network, training: Mapping[str, Any]) -> None:
    """Write a network, and a record of its training."""
    header = {"network": network.kind, "options": network.options, "training": dict(training)}
    write_archive(path, "weights", FORMAT_VERSION, header, network.arrays())


def read_weights(kind: NetworkKind, build: Callable[..., Built], path: PathLike | None) -> Built:
    """A network on numpy. `build` takes the file's options, and makes one with no weights."""
    path = weights_path(kind, path)
    header, arrays = read_archive(path, "weights", FORMAT_VERSION)
    found = header.get("network")
    if found != kind:
        raise InputError(f"{path.name} holds weights for the {found} network, not the {kind} one")
    try:
        return build(**header["options"]).with_weights(arrays)
    except (TypeError, KeyError, ValueError) as error:
        message = f"{path.name} is damaged: its arrays do not fit the {kind} network"
        raise InputError(message) from error


def load_network(
    kind: NetworkKind, build: Callable[..., Built], path: PathLike | None, device: str
) -> Built:
    """A network ready to predict, kept in memory until its file changes.

    One shape is quicker on numpy than the import of torch, so "auto" is the CPU.
    """
    path = weights_path(kind, path).resolve()
    status = path.stat()
    return _loaded(kind, build, path, (status.st_mtime_ns, status.st_size), device)


@lru_cache(maxsize=4)
def _loaded(kind: NetworkKind, build: Any, path: Path, _stamp: tuple[int, int], device: str) -> Any:
    network = read_weights(kind, build, path)
    if device in ("auto", "cpu"):
        return network
    from .torch_backend import TorchBackend, choose_device

    return network.on(TorchBackend(choose_device(device)))
