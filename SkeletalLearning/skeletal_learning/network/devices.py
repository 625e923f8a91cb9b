"""Choosing where a network runs."""

from __future__ import annotations

import warnings
from functools import cache

import torch

from ..errors import InputError


def _fault(name: str) -> str | None:
    """Why this device cannot run a network.

    A GPU can be listed although the build has no kernels for it.
    """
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
    """`cpu`, `cuda`, `cuda:N` or `mps`; `auto` is the first GPU that really runs, and otherwise the CPU."""
    if name == "auto":
        listed = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        return torch.device(
            next((gpu for gpu, present in listed.items() if present and not _fault(gpu)), "cpu")
        )
    fault = _fault(name)
    if fault:
        raise InputError(f"device '{name}' cannot be used ({fault}); choose auto, cpu, cuda or mps")
    return torch.device(name)
