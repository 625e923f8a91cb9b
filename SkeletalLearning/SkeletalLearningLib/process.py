"""One engine command in a child process, without blocking the application."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import qt

from .command import engine_command

PROGRESS = re.compile(r"[a-z ]+: (\d+)/(\d+)")


class Job:
    """Reports each line of output, with the share done if it is a progress line, and then the exit code or None."""

    def __init__(
        self,
        arguments: Sequence[str],
        on_line: Callable[[str, float | None], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        self._on_line, self._on_end, self._rest, self.running = on_line, on_end, b"", True
        self._command, variables = engine_command(arguments)
        environment = qt.QProcessEnvironment.systemEnvironment()
        for name, value in variables.items():
            environment.insert(name, value)
        self._process = qt.QProcess()
        self._process.setProcessEnvironment(environment)
        self._process.setProcessChannelMode(qt.QProcess.MergedChannels)
        self._process.connect("readyRead()", self._read)
        self._process.connect("finished(int,QProcess::ExitStatus)", self._finished)
        self._process.connect("errorOccurred(QProcess::ProcessError)", self._failed)

    def start(self) -> None:
        """Start it. A failure to start is reported like any other end."""
        self._process.start(self._command[0], self._command[1:])

    def cancel(self) -> None:
        """Stop it and all its descendants: PythonSlicer is only a launcher, and a study has workers. No end is reported."""
        import psutil

        if not self.running:
            return
        self.running = False
        family: list[psutil.Process] = []
        self._process.waitForStarted(5000)
        with suppress(psutil.Error):
            family = (
                psutil.Process(self._process.processId()).children(recursive=True)
                if self._process.processId()
                else []
            )
        self._process.kill()
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self._process.waitForFinished(5000)

    def _read(self) -> None:
        *lines, self._rest = (self._rest + self._process.readAll().data()).split(b"\n")
        for line in (each.decode(errors="replace").rstrip() for each in lines if self.running):
            counts = PROGRESS.match(line)
            self._on_line(line, int(counts[1]) / max(int(counts[2]), 1) if counts else None)

    def _finished(self, code: int, status: int) -> None:
        self._read()
        self._end(code if status == qt.QProcess.NormalExit else None)

    def _failed(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:
            self._on_line(f"error: {self._command[0]} could not be started", None)
            self._end(None)

    def _end(self, code: int | None) -> None:
        if self.running:
            self.running = False
            self._on_end(code)
