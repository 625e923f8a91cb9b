"""Where a study's jobs run: this machine's cores, or a Dask cluster. Both are a `concurrent.futures.Executor`."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, describe
from .isolation import run_isolated, stop_children


@dataclass(frozen=True)
class Workers:
    """Runs jobs on an executor, each in a child process and under a time limit."""

    executor: Executor
    owner: str
    limit: float

    def run(
        self, job: Callable[..., Any], arguments: Mapping[str, tuple[Any, ...]]
    ) -> Iterator[tuple[str, Any, str]]:
        """Each key, as its job ends, with the result or else the reason for none."""
        keys = {
            self.executor.submit(run_isolated, self.owner, self.limit, job, *args): key
            for key, args in arguments.items()
        }
        for future in as_completed(keys):
            error = future.exception()
            yield (
                keys.pop(future),
                None if error else future.result(),
                describe(error) if error else "",
            )


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(jobs: int, scheduler: str | None, limit: float) -> Iterator[Workers]:
    """`jobs` local processes, or the cluster of a Dask scheduler. Leaving the block stops all that was started."""
    owner = uuid.uuid4().hex
    with _cluster(scheduler, owner) if scheduler else _pool(jobs, owner) as executor:
        yield Workers(executor, owner, limit)


@contextmanager
def _pool(jobs: int, owner: str) -> Iterator[Executor]:
    executor = ThreadPoolExecutor(jobs)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        stop_children(owner)


@contextmanager
def _cluster(address: str, owner: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('a scheduler needs Dask: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}") from error
    with client:
        executor = client.get_executor(pure=False)
        try:
            yield executor
        finally:
            executor.shutdown(wait=False)
            with suppress(OSError):
                client.run(stop_children, owner, on_error="ignore")
