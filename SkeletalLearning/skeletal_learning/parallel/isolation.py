"""Running a job in a child process, so that a crash or a hang costs that job alone.

Each thread that calls `run_isolated` keeps one child. The local pool's threads and a Dask worker's
use it alike. Run as a module, this is the child: it answers pickled calls from its parent until the
parent goes away.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ..errors import InputError, as_input_error

ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "VTK_SMP_MAX_THREADS",
)
ENGINE_HOME = Path(__file__).resolve().parents[2]
_children: dict[tuple[str, int], _Child] = {}


class _Child:
    def __init__(self, preload: str) -> None:
        # `-m` looks in the working folder first. In the user's, a script of theirs could pass for
        # a library, so the child starts in the engine's, and searches the parent's path last.
        search = [os.path.abspath(entry) for entry in sys.path]
        self.process: Any = subprocess.Popen(
            [sys.executable, "-m", __name__, preload, *search],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=ENGINE_HOME,
            env={**os.environ, **dict.fromkeys(ONE_THREAD, "1")},
        )
        self.pid = 0
        self.timed_out = False

    def call(self, job: Callable[..., Any], args: tuple[Any, ...], limit: float) -> Any:
        # The child's first word is its own ID, since `sys.executable` may be a launcher.
        # Starting up is not on the clock.
        self.pid = self.pid or pickle.load(self.process.stdout)
        timer = threading.Timer(min(limit, threading.TIMEOUT_MAX / 2), self._time_out)
        timer.start()
        try:
            pickle.dump((job, args), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        finally:
            timer.cancel()

    def _time_out(self) -> None:
        self.timed_out = True
        self.kill()

    def kill(self) -> None:
        if self.pid and self.process.poll() is None:
            with suppress(OSError):
                os.kill(self.pid, signal.SIGTERM)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self.process.__exit__(None, None, None)


def run_isolated(owner: str, limit: float, job: Callable[..., Any], *args: Any) -> Any:
    """The result of `job(*args)` within `limit` seconds, or else an `InputError` that says why not.

    The error is returned, not raised. `owner` names the run.
    """
    key = owner, threading.get_ident()
    if key not in _children or _children[key].process.poll() is not None:
        _children[key] = _Child(job.__module__)
    child = _children[key]
    try:
        return child.call(job, args, limit)
    except (EOFError, OSError, ValueError, pickle.UnpicklingError):
        child.close()
        if child.timed_out:
            return InputError(f"it was stopped at the time limit of {limit:g} s", "time_limit")
        return InputError("its worker process crashed, or ran out of memory")


def stop_children(owner: str) -> None:
    """End the children that this process keeps for a run."""
    for key in [key for key in list(_children) if key[0] == owner]:
        _children.pop(key).close()


def _serve(preload: str, *search: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    sys.path.extend(search)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not get among the answers
    import_module(preload)
    answer: Any = os.getpid()
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            job, args = pickle.load(sys.stdin.buffer)
            try:
                answer = job(*args)
            except Exception as error:  # noqa: BLE001  (it is the case's to report)
                answer = as_input_error(error)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
