"""Fine-tuning a network."""

from __future__ import annotations

from typing import Any

from slicer.i18n import tr as _

from skeletal_learning.network.options import NetworkKind
from skeletal_learning.training.options import FinetuneOptions, Schedule

from ..command import Event
from .advanced import advanced, selection
from .feedback import working
from .runner import Runner, command, unless_chosen

NETWORKS: tuple[NetworkKind, ...] = ("srep", "points")


class TuningSection:
    """Runs `finetune`, and chooses its weights if they are better."""

    def __init__(self, ui: Any, runner: Runner) -> None:
        self.ui = ui
        self._runner = runner
        ui.tuneButton.connect("clicked()", self._run)

    def refresh(self) -> None:
        """Enable the button, or say why not."""
        ui = self.ui
        self._runner.offer(ui.tuneButton, unless_chosen(ui.tuneInputPath, ui.tuneOutputPath))

    def _run(self) -> None:
        ui = self.ui
        network = NETWORKS[ui.networkChoice.currentIndex]
        with working():
            options = FinetuneOptions.of({**advanced(ui, network), "network": network})
            schedule = Schedule(steps=ui.tuneStepsSpinBox.value)
            arguments = command("finetune", ui.tuneInputPath, ui.tuneOutputPath)
            for group in (selection(ui, ui.tuneObjectText.text), options, schedule):
                arguments += group.arguments()
            self._runner.start(arguments, lambda report: self._use_weights(report, network))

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
