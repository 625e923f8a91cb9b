"""One engine command in a child process, without blocking the application."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

import qt

from .command import Event, engine_command, event_of, message


class Job:
    """Reports each of the command's events, and then its exit code, or None if it has none."""

    def __init__(
        self,
        arguments: Sequence[str],
        on_event: Callable[[Event], None],
        on_end: Callable[[int | None], None],
    ) -> None:
        self.running = True
        self._on_event = on_event
        self._on_end = on_end
        self._unread = b""
        self._command, variables = engine_command([*arguments, "--events"])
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
        """Stop it and its descendants: PythonSlicer is only a launcher, and a study has workers.

        No end is reported.
        """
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
        *lines, self._unread = (self._unread + self._process.readAll().data()).split(b"\n")
        for line in lines if self.running else ():
            self._on_event(event_of(line))

    def _finished(self, code: int, status: int) -> None:
        self._read()
        self._end(code if status == qt.QProcess.NormalExit else None)

    def _failed(self, error: int) -> None:
        if error == qt.QProcess.FailedToStart:
            self._on_event(message(f"{self._command[0]} could not be started", "error"))
            self._end(None)

    def _end(self, code: int | None) -> None:
        if self.running:
            self.running = False
            self._on_end(code)
