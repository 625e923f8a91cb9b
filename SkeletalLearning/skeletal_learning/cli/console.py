"""What the commands print. Results go to standard output; progress, warnings and errors to standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterable


def complain(text: str, level: str = "error") -> None:
    """One line on standard error."""
    print(f"{level}: {text}", file=sys.stderr, flush=True)


def remark(subject: object, notes: Iterable[str]) -> None:
    """Say what was changed in an input."""
    for note in notes:
        complain(f"{subject}: {note}", "note")


def duration(seconds: float) -> str:
    """A rough length of time."""
    return (
        f"{seconds:.0f} s"
        if seconds < 90
        else f"{seconds / 60:.0f} min"
        if seconds < 5400
        else f"{seconds / 3600:.1f} h"
    )


class ProgressLines:
    """Prints `stage: done/total, time left` at most every few seconds, and when a stage ends."""

    def __init__(self, interval: float = 2.0) -> None:
        self._interval = interval
        self._stage, self._first, self._started, self._printed = "", 0, 0.0, 0.0

    def __call__(self, stage: str, done: int, total: int, remark: str) -> None:
        """Take one report."""
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._first, self._started, self._printed = stage, done, now, now
        if (done < total or not total) and (
            now - self._printed < self._interval or done == self._first
        ):
            return
        self._printed = now
        left = (
            f", {duration((now - self._started) * (total - done) / (done - self._first))} left"
            if done < total
            else ""
        )
        print(f"{stage}: {done}/{total}{left}  {remark}".rstrip(), file=sys.stderr, flush=True)
