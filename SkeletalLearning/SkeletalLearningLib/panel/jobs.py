"""The panel's long jobs: a study, and fine-tuning. One runs at a time, in a child process."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

import skeletal_learning

from .. import dependencies
from ..logic import SkeletalLearningLogic
from ..process import Job
from ..record import Record
from .feedback import centre_views, working
from .shape import advanced

NETWORKS = ("srep", "points")


def _object_options(text: str) -> list[str]:
    """Numbers are labels, and anything else is a segment's name."""
    labels = text.replace(" ", "")
    return (
        [f"--label={labels}"]
        if labels.replace(",", "").isdecimal()
        else [f"--segment={text.strip()}"]
        if labels
        else []
    )


class JobsSection:
    """Runs the engine's commands. `on_record` hears of a case that the user opens."""

    def __init__(
        self, ui: Any, logic: SkeletalLearningLogic, on_record: Callable[[Record], None]
    ) -> None:
        self.ui, self.logic, self._on_record = ui, logic, on_record
        self.job: Job | None = None
        self._cases: list[Any] = []
        self._finished = False
        ui.studyButton.connect("clicked()", self._run_study)
        ui.openStudyButton.connect("clicked()", self._open_study)
        ui.tuneButton.connect("clicked()", self._run_tuning)
        ui.cancelButton.connect("clicked()", self.cancel)
        ui.casesTable.connect("cellClicked(int,int)", self._open_case)
        ui.jobFrame.visible = ui.casesTable.visible = False

    def refresh(self) -> None:
        """Enable each button, or say in its tooltip why not."""
        ui, busy = self.ui, _("Another job is running.") if self.job and self.job.running else ""
        needs = {
            "studyButton": (ui.studyInputPath.currentPath, ui.studyOutputPath.currentPath),
            "tuneButton": (ui.tuneInputPath.currentPath, ui.tuneOutputPath.currentPath),
            "openStudyButton": (ui.studyOutputPath.currentPath,),
        }
        for name, paths in needs.items():
            hindrance = busy or (
                "" if all(paths) else _("Choose the input and the output folder first.")
            )
            getattr(ui, name).enabled, getattr(ui, name).toolTip = not hindrance, hindrance
        ui.cancelButton.enabled = bool(busy)

    def cancel(self) -> None:
        """Stop any job. What it had finished is kept, and running it again goes on from there."""
        if self.job and self.job.running:
            self.job.cancel()
            self.ui.jobLabel.text = _("Cancelled. Run it again to go on from where it stopped.")
            self.refresh()

    def _start(self, arguments: list[str], then: Callable[[], None]) -> None:
        def ended(code: int | None) -> None:
            failed = _("Stopped: see the log.")
            self.ui.jobLabel.text = (
                _("Finished.")
                if code == 0
                else _("Finished with errors: see the log.")
                if self._finished
                else failed
            )
            self.refresh()
            if self._finished:
                with working():
                    then()

        dependencies.ensure(dependencies.COMMANDS)
        self.ui.log.clear()
        self.ui.progressBar.value, self.ui.jobLabel.text, self.ui.jobFrame.visible = (
            0,
            _("Starting..."),
            True,
        )
        self._finished, self.job = False, Job(arguments, self._line, ended)
        self.job.start()
        self.refresh()

    def _line(self, line: str, share: float | None) -> None:
        if share is None:
            self.ui.log.appendPlainText(line)
            self._finished = self._finished or line.startswith(
                ("open ", "wrote ")
            )  # how the commands sign off
        else:
            self.ui.progressBar.value, self.ui.jobLabel.text = round(100 * share), line

    def _run_study(self) -> None:
        ui, options = self.ui, advanced(self.ui)["srep"]
        folder = Path(ui.studyOutputPath.currentPath).absolute()
        arguments = [
            "cohort",
            str(Path(ui.studyInputPath.currentPath).absolute()),
            f"--output={folder}",
        ]
        arguments += [
            f"--{name}={options[name]}"
            for name in ("lines", "steps", "reference", "model", "part")
            if options[name]
        ]
        arguments += _object_options(ui.studyObjectText.text) + (
            [] if options["refine"] else ["--no-refine"]
        )
        with working():
            self._start(arguments, lambda: self._show_study(folder))

    def _open_study(self) -> None:
        with working():
            self._show_study(Path(self.ui.studyOutputPath.currentPath))

    def _show_study(self, folder: Path) -> None:
        table = self.ui.casesTable
        self._cases = skeletal_learning.Study.load(folder).worst_first()
        table.rowCount, table.visible = len(self._cases), True
        for row, result in enumerate(self._cases):
            error = f"{result.fit.quality.mean_distance_mm:.3f}" if result.fit else ""
            for column, text in enumerate((result.case.id, result.verdict, error, result.reason)):
                table.setItem(row, column, qt.QTableWidgetItem(text))
        table.resizeColumnsToContents()

    def _open_case(self, row: int, column: int) -> None:
        with working():
            record = self.logic.load_case(self._cases[row])
            self._on_record(record)
            centre_views(record.node.GetNodeReference("Input"))

    def _run_tuning(self) -> None:
        ui, network = self.ui, NETWORKS[self.ui.networkChoice.currentIndex]
        folder, options = Path(ui.tuneOutputPath.currentPath).absolute(), advanced(ui)[network]
        arguments = [
            "finetune",
            str(Path(ui.tuneInputPath.currentPath).absolute()),
            f"--output={folder}",
        ]
        arguments += [
            f"--network={network}",
            f"--steps={ui.tuneStepsSpinBox.value}",
            f"--device={options['device']}",
        ]
        with working():
            self._start(
                arguments + _object_options(ui.tuneObjectText.text),
                lambda: self._use_weights(folder, network),
            )

    def _use_weights(self, folder: Path, network: str) -> None:
        report = json.loads((folder / f"{network}.finetune.json").read_bytes())
        if report["improved"]:
            getattr(self.ui, f"{network}WeightsPath").currentPath = report["weights"]
            text = _(
                "The error fell from {before:.2f} to {after:.2f} mm. The new weights are now chosen under Advanced."
            )
        else:
            text = _(
                "Fine-tuning made things worse, from {before:.2f} to {after:.2f} mm, so the weights were not changed."
            )
        self.ui.jobLabel.text = text.format(
            before=report["error_before_mm"], after=report["error_after_mm"]
        )
