"""The panel's long jobs: a study, and fine-tuning. One runs at a time, in a child process."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

from skeletal_learning.network.options import NetworkKind
from skeletal_learning.options import OutputOptions
from skeletal_learning.study.options import RunOptions, StudyOptions
from skeletal_learning.training.options import FinetuneOptions, Schedule

from .. import dependencies
from ..logic import SkeletalLearningLogic
from ..process import Event, Job
from ..record import Record
from ..summary import with_control
from .advanced import advanced, selection
from .feedback import centre_views, may_overwrite, working

NETWORKS: tuple[NetworkKind, ...] = ("srep", "points")


class JobsSection:
    """Runs the engine's commands. `on_record` hears of a case that the user opens."""

    def __init__(
        self, ui: Any, logic: SkeletalLearningLogic, on_record: Callable[[Record], None]
    ) -> None:
        self.ui = ui
        self.logic = logic
        self.job: Job | None = None
        self._on_record = on_record
        self._cases: list[Any] = []
        self._events: dict[str, Event] = {}  # the job's last of each kind
        ui.studyButton.connect("clicked()", self._run_study)
        ui.openStudyButton.connect("clicked()", self._open_study)
        ui.tuneButton.connect("clicked()", self._run_tuning)
        ui.cancelButton.connect("clicked()", self.cancel)
        ui.casesTable.connect("cellClicked(int,int)", self._open_case)
        ui.jobFrame.visible = False
        ui.casesTable.visible = False

    def refresh(self) -> None:
        """Enable each button, or say in its tooltip why not."""
        ui = self.ui
        busy = _("Another job is running.") if self.job and self.job.running else ""
        needs = [
            (ui.studyButton, [ui.studyInputPath, ui.studyOutputPath]),
            (ui.tuneButton, [ui.tuneInputPath, ui.tuneOutputPath]),
            (ui.openStudyButton, [ui.studyOutputPath]),
        ]
        for button, paths in needs:
            chosen = all(path.currentPath for path in paths)
            hindrance = busy or (
                "" if chosen else _("Choose the input and the output folder first.")
            )
            button.enabled = not hindrance
            button.toolTip = hindrance
        ui.cancelButton.enabled = bool(busy)

    def cancel(self) -> None:
        """Stop any job. What it had finished is kept, and running it again goes on from there."""
        if self.job and self.job.running:
            self.job.cancel()
            self.ui.jobLabel.text = _("Cancelled. Run it again to go on from where it stopped.")
            self.refresh()

    def _start(self, arguments: list[str], then: Callable[[Event], None]) -> None:
        dependencies.ensure(dependencies.COMMANDS)
        self.ui.log.clear()
        self.ui.progressBar.value = 0
        self.ui.jobLabel.text = _("Starting...")
        self.ui.jobFrame.visible = True
        self._events = {}
        self.job = Job(arguments, self._heard, lambda code: self._ended(code, arguments, then))
        self.job.start()
        self.refresh()

    def _heard(self, event: Event) -> None:
        self._events[event["event"]] = event
        if event["event"] == "progress":
            self.ui.progressBar.value = round(100 * event["share"])
            self.ui.jobLabel.text = event["text"]
        elif event["event"] == "message":
            text = with_control(event["text"], event["option"])
            level = event["level"]
            self.ui.log.appendPlainText(text if level == "result" else f"{level}: {text}")

    def _ended(self, code: int | None, arguments: list[str], then: Callable[[Event], None]) -> None:
        self.refresh()
        if "would overwrite" in self._events:
            self.ui.jobLabel.text = _("Nothing was replaced.")
            if may_overwrite(self._events["would overwrite"]["text"]):
                with working():
                    self._start(arguments + OutputOptions(overwrite=True).arguments(), then)
        elif "finished" in self._events:
            with_errors = _("Finished with errors: see the log.")
            self.ui.jobLabel.text = _("Finished.") if code == 0 else with_errors
            with working():
                then(self._events["finished"])
        else:
            self.ui.jobLabel.text = _("Stopped: see the log.")

    def _run_study(self) -> None:
        ui = self.ui
        with working():
            options = StudyOptions.of(advanced(ui))
            arguments = _command("cohort", ui.studyInputPath, ui.studyOutputPath)
            for group in (
                selection(ui, ui.studyObjectText.text),
                options,
                RunOptions.of(advanced(ui)),
            ):
                arguments += group.arguments()
            self._start(arguments, lambda outcome: self._show_study(outcome["folder"]))

    def _open_study(self) -> None:
        with working():
            self._show_study(self.ui.studyOutputPath.currentPath)

    def _show_study(self, folder: str) -> None:
        from skeletal_learning.study.manifest import read_folder
        from skeletal_learning.study.model import by_structure

        studies = by_structure(read_folder(Path(folder)))
        self._cases = [result for study in studies.values() for result in study.worst_first()]
        table = self.ui.casesTable
        table.rowCount = len(self._cases)
        table.visible = True
        for row, result in enumerate(self._cases):
            error = f"{result.fit.quality.mean_distance_mm:.3f}" if result.fit else ""
            name = f"{result.case.structure} {result.case.id}".strip()
            for column, text in enumerate((name, result.verdict, error, result.reason)):
                table.setItem(row, column, qt.QTableWidgetItem(text))
        table.resizeColumnsToContents()

    def _open_case(self, row: int, column: int) -> None:
        with working():
            record = self.logic.load_case(self._cases[row])
            self._on_record(record)
            centre_views(record.node.GetNodeReference("Input"))

    def _run_tuning(self) -> None:
        ui = self.ui
        network = NETWORKS[ui.networkChoice.currentIndex]
        with working():
            options = FinetuneOptions.of({**advanced(ui, network), "network": network})
            schedule = Schedule(steps=ui.tuneStepsSpinBox.value)
            arguments = _command("finetune", ui.tuneInputPath, ui.tuneOutputPath)
            for group in (selection(ui, ui.tuneObjectText.text), options, schedule):
                arguments += group.arguments()
            self._start(arguments, lambda report: self._use_weights(report, network))

    def _use_weights(self, report: Event, network: NetworkKind) -> None:
        if report["improved"]:
            getattr(self.ui, f"{network}WeightsPath").currentPath = report["weights"]
            text = _(
                "The error fell from {before:.2f} to {after:.2f} mm. "
                "The new weights are now chosen under Advanced."
            )
        else:
            text = _(
                "Fine-tuning made things worse, from {before:.2f} to {after:.2f} mm, "
                "so the weights were not changed."
            )
        errors = {"before": report["error_before_mm"], "after": report["error_after_mm"]}
        self.ui.jobLabel.text = text.format(**errors)


def _command(name: str, source: Any, output: Any) -> list[str]:
    """A command on the paths in these two controls."""
    folder = os.path.abspath(output.currentPath)
    return [name, os.path.abspath(source.currentPath), f"--output={folder}"]
