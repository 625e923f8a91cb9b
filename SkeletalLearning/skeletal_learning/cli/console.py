"""What the commands say: lines for people, or events for the Slicer panel."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable
from typing import Any, Literal

from ..errors import InputError, Mistakes, WouldOverwrite, describe
from ..findings import Finding
from ..options import as_flag

Level = Literal["result", "note", "warning", "error"]


def duration(seconds: float) -> str:
    """A rough length of time."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Console:
    """Results go to standard output; progress, warnings and errors to standard error."""

    interval = 2.0  # seconds between reports of progress

    def __init__(self) -> None:
        self._stages: dict[str, tuple[int, float]] = {}  # each one's first count and time
        self._reported = time.monotonic()

    def say(self, text: str, level: Level = "result", option: str | None = None) -> None:
        """One message, and the option that would mend it."""
        hint = f" ({as_flag(option)})" if option else ""
        if level == "result":
            print(text, flush=True)
        else:
            print(f"{level}: {text}{hint}", file=sys.stderr, flush=True)

    def findings(self, findings: Iterable[Finding], subject: object = None) -> None:
        """Say each finding, as a note or a warning."""
        for finding in findings:
            text = f"{subject}: {finding.message}" if subject else finding.message
            self.say(text, "note" if finding.severity == "note" else "warning")

    def error(self, error: BaseException, subject: object = None) -> None:
        """Say what went wrong."""
        lines = error.lines if isinstance(error, Mistakes) else [describe(error)]
        option = error.option if isinstance(error, InputError) else None
        for line in lines:
            self.say(f"{subject}: {line}" if subject else line, "error", option)

    def finished(self, **outcome: Any) -> None:
        """The command has written its results, whatever its exit code will be."""

    def progress(self, stage: str, done: int, total: int, remark: str) -> None:
        """Report a stage every few seconds, and at its end."""
        now = time.monotonic()
        is_new = stage not in self._stages
        first, started = self._stages.setdefault(stage, (done, now))
        if not total:
            if is_new and remark:
                self.say(f"{stage}: {remark}", "note")
            return
        if done < total and (now - self._reported < self.interval or done <= first):
            return
        self._reported = now
        text = f"{stage}: {done}/{total}"
        if done < total:
            text += f", {duration((now - started) * (total - done) / (done - first))} left"
        self._show_progress(f"{text}  {remark}".rstrip(), done / total)

    def _show_progress(self, text: str, share: float) -> None:
        print(text, file=sys.stderr, flush=True)


class EventConsole(Console):
    """One JSON object a line, on standard output. Its "event" says which kind."""

    interval = 0.2

    def _emit(self, event: str, **content: Any) -> None:
        print(json.dumps({"event": event, **content}), flush=True)

    def say(self, text: str, level: Level = "result", option: str | None = None) -> None:
        """One message, and the option that would mend it."""
        self._emit("message", text=text, level=level, option=option)

    def error(self, error: BaseException, subject: object = None) -> None:
        """Say what went wrong. A refusal to overwrite is an event of its own, to ask about."""
        if isinstance(error, WouldOverwrite):
            self._emit("would overwrite", text=error.loss)
        else:
            super().error(error, subject)

    def finished(self, **outcome: Any) -> None:
        """The command has written its results, whatever its exit code will be."""
        self._emit("finished", **outcome)

    def _show_progress(self, text: str, share: float) -> None:
        self._emit("progress", text=text, share=share)
