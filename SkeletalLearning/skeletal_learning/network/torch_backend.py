"""The forward passes on torch, for training and for a GPU. Only those import this module."""

from __future__ import annotations

import warnings
from contextlib import AbstractContextManager
from functools import cache

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from .backend import EPSILON, LEAST_LOGIT, Backend, Tensor
from .options import require_torch

require_torch()

import torch  # noqa: E402
from torch.nn import functional  # noqa: E402


class TorchBackend(Backend):
    """Tensors on one device. While `training`, batch normalisation learns and dropout acts."""

    xp = torch

    def __init__(self, device: torch.device, training: bool = False) -> None:
        self.device = device
        self.training = training

    # Torch 2.2 is the last for an Intel Mac, and cannot exchange arrays with numpy 2. So they pass
    # through the buffer protocol and DLPack, which it can use.
    def tensor(self, array: Array) -> Tensor:
        """An array on the device."""
        copy = np.array(array, order="C")
        flat = torch.frombuffer(copy.reshape(-1).data, dtype=getattr(torch, copy.dtype.name))
        return flat.reshape(copy.shape).to(self.device)

    def array(self, tensor: Tensor) -> Array:
        """The inverse of `tensor`."""
        return np.from_dlpack(tensor.detach().cpu().contiguous()).copy()

    def constant(self, values: Tensor) -> Tensor:
        """The same values, with no gradient."""
        return values.detach()

    def exact(self) -> AbstractContextManager[object]:
        """A block that stays in single precision during mixed-precision training."""
        return self.precision(False)

    def precision(self, mixed: bool) -> torch.autocast:
        """A block in mixed or in single precision."""
        kind = "cuda" if self.device.type == "cuda" else "cpu"
        return torch.autocast(kind, torch.bfloat16, enabled=mixed)

    def single(self, values: Tensor) -> Tensor:
        """The values in single precision."""
        return values.float()

    def linear(self, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        """The last axis times the transposed weight, plus any bias."""
        return functional.linear(values, weight, bias)

    def layer_norm(self, values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """The last axis standardised, scaled and shifted."""
        return functional.layer_norm(values, weight.shape, weight, bias, EPSILON)

    def batch_norm(
        self, values: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
    ) -> Tensor:
        """The last axis standardised: by the batch while training, which updates the two."""
        rows = values.reshape(-1, values.shape[-1])
        rows = functional.batch_norm(rows, mean, variance, weight, bias, self.training, eps=EPSILON)
        return rows.view(values.shape)

    def dropout(self, values: Tensor, share: float) -> Tensor:
        """While training, the values with a share of them at zero."""
        return functional.dropout(values, share, self.training)

    def softmax(self, logits: Tensor, axis: int) -> Tensor:
        """Positive weights that add up to one along an axis."""
        if self.device.type == "cpu":
            logits = (logits - logits.detach().amax(axis, keepdim=True)).clamp(min=LEAST_LOGIT)
        return logits.softmax(axis)

    def smallest(self, values: Tensor, count: int) -> tuple[Tensor, Tensor]:
        """The least values along the last axis, in order, and their indices."""
        least, index = values.topk(count, largest=False)
        return least, index

    def gather(self, values: Tensor, index: Tensor) -> Tensor:
        """Rows of `values` (batch, n, c) picked by `index` (batch, ...), as (batch, ..., c)."""
        batch, count, channels = values.shape
        starts = count * torch.arange(batch, device=index.device)
        flat = (index.reshape(batch, -1) + starts[:, None]).reshape(-1)
        return values.reshape(-1, channels).index_select(0, flat).view(*index.shape, channels)


def _fault(name: str) -> str | None:
    """Why a device cannot run a network. A GPU can be listed though the build has no kernels."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            values = torch.ones(8, 8, device=name)
            (values @ values).softmax(-1).topk(2).values.sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).strip().split("\n")[0].split(". ")[0]
    return None


@cache
def choose_device(name: str = "auto") -> torch.device:
    """`cpu`, `cuda`, `cuda:N` or `mps`; `auto` is the first GPU that really runs, or the CPU."""
    if name == "auto":
        listed = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        working = (gpu for gpu, present in listed.items() if present and not _fault(gpu))
        return torch.device(next(working, "cpu"))
    fault = _fault(name)
    if fault:
        raise InputError(f"device {name!r} cannot be used ({fault}); choose auto, cpu, cuda or mps")
    return torch.device(name)
