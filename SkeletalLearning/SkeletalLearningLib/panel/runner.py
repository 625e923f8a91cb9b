"""The panel's long jobs. One runs at a time, in a child process."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from slicer.i18n import tr as _

from skeletal_learning.options import OutputOptions

from .. import dependencies
from ..command import Event
from ..process import Job
from ..summary import with_control
from .feedback import may_overwrite, working


class Runner:
    """Runs the engine's commands, and shows their progress. `changed` hears of starts and ends."""

    def __init__(self, ui: Any, changed: Callable[[], None]) -> None:
        self.ui = ui
        self._changed = changed
        self._job: Job | None = None
        self._events: dict[str, Event] = {}  # the job's last of each kind
        ui.cancelButton.connect("clicked()", self.cancel)
        ui.jobFrame.visible = False

    @property
    def busy(self) -> bool:
        """Whether a job is running."""
        return self._job is not None and self._job.running

    def refresh(self) -> None:
        """Offer Cancel while there is something to cancel."""
        self.ui.cancelButton.enabled = self.busy

    def offer(self, button: Any, hindrance: str = "") -> None:
        """Enable a button that starts a job, or say in its tooltip why not."""
        hindrance = _("Another job is running.") if self.busy else hindrance
        button.enabled = not hindrance
        button.toolTip = hindrance

    def cancel(self) -> None:
        """Stop any job. What it had finished is kept, and running it again goes on from there."""
        if self._job and self.busy:
            self._job.cancel()
            self.ui.jobLabel.text = _("Cancelled. Run it again to go on from where it stopped.")
            self._changed()

    def start(self, arguments: list[str], then: Callable[[Event], None]) -> None:
        """Run a command. `then` gets its outcome, if it writes its results."""
        dependencies.ensure(dependencies.for_command(arguments))
        self.ui.log.clear()
        self.ui.log.visible = False
        self.ui.progressBar.value = 0
        self.ui.jobLabel.text = _("Running...")
        self.ui.jobFrame.visible = True
        self._events = {}
        self._job = Job(arguments, self._heard, lambda code: self._ended(code, arguments, then))
        self._job.start()
        self._changed()

    def _heard(self, event: Event) -> None:
        self._events[event["event"]] = event
        if event["event"] == "progress":
            self.ui.progressBar.value = round(100 * event["share"])
            self.ui.jobLabel.text = event["text"]
        elif event["event"] == "message":
            text = with_control(event["text"], event["option"])
            level = event["level"]
            self.ui.log.appendPlainText(text if level == "result" else f"{level}: {text}")
            self.ui.log.visible = True

    def _ended(self, code: int | None, arguments: list[str], then: Callable[[Event], None]) -> None:
        self._changed()
        if "would overwrite" in self._events:
            self.ui.jobLabel.text = _("Nothing was replaced.")
            if may_overwrite(self._events["would overwrite"]["text"]):
                with working():
                    self.start(arguments + OutputOptions(overwrite=True).arguments(), then)
        elif "finished" in self._events:
            with_errors = _("Finished with errors: see the log.")
            self.ui.jobLabel.text = _("Finished.") if code == 0 else with_errors
            self.ui.progressBar.value = 100
            with working():
                then(self._events["finished"])
        else:
            self.ui.jobLabel.text = _("Stopped: see the log.")


def command(name: str, source: Any, output: Any) -> list[str]:
    """A command on the paths in these two controls."""
    folder = os.path.abspath(output.currentPath)
    return [name, os.path.abspath(source.currentPath), f"--output={folder}"]


def unless_chosen(*paths: Any) -> str:
    """The hindrance, if any of these controls is empty."""
    is_chosen = all(path.currentPath for path in paths)
    return "" if is_chosen else _("Choose the input and the output folder first.")
