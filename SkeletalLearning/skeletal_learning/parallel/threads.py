"""Keeping small linear algebra on one thread."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _controller(_torch_is_loaded: bool) -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads scipy's own BLAS, so that it is found)

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """A block in which BLAS and OpenMP use one thread.

    One shape's matrices are too small to gain from more, and the result does not then depend on the number of cores.
    """
    return _controller("torch" in sys.modules).limit(limits=1)  # type: ignore[no-any-return]
