"""Where a study's jobs run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from ..errors import InputError, as_input_error
from ..progress import Progress, silent
from .isolation import run_isolated, stop_children

Subject = TypeVar("Subject")
PATIENCE = 2.0  # seconds between looks at a cluster that has gone quiet
CONNECTION_SECONDS = 15


@dataclass(frozen=True)
class Task(Generic[Subject]):
    """One call of a job: what it is about, its arguments, and the fits that it makes."""

    subject: Subject
    arguments: tuple[Any, ...]
    fits: int = 1


class Workers:
    """Runs jobs on an executor, each in a child process and under a time limit."""

    def __init__(self, executor: Executor, size: int, limit: float) -> None:
        self.owner = uuid.uuid4().hex
        self._executor = executor
        self._size = size
        self._limit = limit

    def run(
        self, job: Callable[..., Any], tasks: Iterable[Task[Subject]]
    ) -> Iterator[tuple[Subject, Any]]:
        """Each task's subject, as it ends, with its result or else an `InputError`.

        Tasks are drawn only as workers come free, so their arguments are never all in memory.
        """
        waiting = iter(tasks)
        running: dict[Future[Any], Subject] = {}
        while True:
            for task in islice(waiting, max(2 * self._size + 1 - len(running), 0)):
                call: Any = self.owner, self._limit * task.fits, job, *task.arguments
                running[self._executor.submit(run_isolated, *call)] = task.subject
            if not running:
                return
            ended = wait(running, PATIENCE, FIRST_COMPLETED).done
            self._watch([future for future in ended if not future.cancelled()], len(ended))
            for future in ended:
                error = future.exception()
                yield running.pop(future), as_input_error(error) if error else future.result()

    def _watch(self, answered: list[Future[Any]], ended: int) -> None:
        """Notice trouble with the executor itself."""


class _ClusterWorkers(Workers):
    def __init__(self, client: Any, address: str, limit: float, progress: Progress) -> None:
        super().__init__(client.get_executor(pure=False), 1, limit)
        self._client = client
        self._address = address
        self._progress = progress
        self._count_threads()

    def _watch(self, answered: list[Future[Any]], ended: int) -> None:
        if len(answered) < ended:
            raise self._lost()
        self._count_threads()

    def _count_threads(self) -> None:
        if self._client.status != "running":
            raise self._lost()
        try:
            self._size = sum(self._client.nthreads().values())
        except (OSError, AttributeError) as error:  # Dask drops its scheduler as it is lost
            raise self._lost() from error
        if not self._size:
            self._progress("waiting", 0, 0, f"the scheduler at {self._address} has no workers")

    def _lost(self) -> InputError:
        return InputError(
            f"the Dask scheduler at {self._address} was lost; run it again to go on from here"
        )


def core_count() -> int:
    """The cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def local_workers(count: int, limit: float) -> Iterator[Workers]:
    """Processes on this machine. Leaving the block stops them."""
    executor = ThreadPoolExecutor(count)
    workers = Workers(executor, count, limit)
    try:
        yield workers
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        stop_children(workers.owner)


@contextmanager
def cluster_workers(address: str, limit: float, progress: Progress = silent) -> Iterator[Workers]:
    """The cluster of a Dask scheduler. Leaving the block stops all that was started on it."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('a scheduler needs Dask: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}") from error
    with client:
        workers = _ClusterWorkers(client, address, limit, progress)
        try:
            yield workers
        finally:
            if client.status == "running":
                with suppress(OSError, AttributeError):
                    client.run(stop_children, workers.owner, on_error="ignore")
