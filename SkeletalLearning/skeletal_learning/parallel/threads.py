"""Keeping small linear algebra on one thread."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

_lock = threading.Lock()
_limits: list[Any] = []  # one for each open block, in any thread


@cache
def _controller(_torch_is_loaded: bool) -> Any:
    import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that it is found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """A block in which BLAS and OpenMP use one thread.

    One shape's matrices are too small to gain from more, and the result does not then depend on
    the number of cores. The limits are undone newest first, whichever block ends first.
    Slicer does not bundle the library that sets them, and fits run there without it.
    """
    if not find_spec("threadpoolctl"):
        yield
        return
    with _lock:
        _limits.append(_controller("torch" in sys.modules).limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()
