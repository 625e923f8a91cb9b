"""Running a study, and opening one."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ctk
from slicer.i18n import tr as _

from skeletal_learning.study.options import RunOptions, StudyOptions

from ..logic import SkeletalLearningLogic
from .advanced import advanced, selection
from .feedback import working
from .runner import Runner, command, unless_chosen

if TYPE_CHECKING:
    from ..study.review import Review

TABLE = 1  # in the choice between a folder and a table
REPRESENTATIONS = ("auto", "srep", "surface")


class StudySection:
    """`on_open` hears of a study that is opened, and of any folder with its statistics."""

    def __init__(
        self,
        ui: Any,
        logic: SkeletalLearningLogic,
        runner: Runner,
        on_open: Callable[[Review, Path | None], None],
    ) -> None:
        self.ui = ui
        self.logic = logic
        self._runner = runner
        self._on_open = on_open
        ui.studyKindChoice.connect("currentIndexChanged(int)", self._browse_for)
        ui.studyButton.connect("clicked()", self._run)
        ui.openStudyButton.connect("clicked()", self._open)
        ui.sampleStudyButton.connect("clicked()", self._load_sample)
        self._browse_for(ui.studyKindChoice.currentIndex)

    def refresh(self) -> None:
        """Enable each button, or say why not."""
        ui = self.ui
        self._runner.offer(ui.studyButton, unless_chosen(ui.studyInputPath, ui.studyOutputPath))
        no_folder = "" if ui.studyOutputPath.currentPath else _("Choose the study's folder first.")
        self._runner.offer(ui.openStudyButton, no_folder)
        self._runner.offer(ui.sampleStudyButton)

    def _browse_for(self, kind: int) -> None:
        """CTK's dialog picks files or folders, never both."""
        edit = ctk.ctkPathLineEdit
        self.ui.studyInputPath.filters = edit.Files if kind == TABLE else edit.Dirs

    def _run(self) -> None:
        ui = self.ui
        with working():
            arguments = command("cohort", ui.studyInputPath, ui.studyOutputPath)
            arguments += selection(ui, ui.studyObjectText.text).arguments()
            arguments += self._settings().arguments()
            arguments += RunOptions.of(advanced(ui)).arguments()
            self._runner.start(arguments, lambda outcome: self._show(outcome["folder"]))

    def _settings(self) -> StudyOptions:
        """Advanced has the s-reps' options, which a study of surfaces has no use for."""
        name = REPRESENTATIONS[self.ui.representationChoice.currentIndex]
        of_sreps = {} if name == "surface" else advanced(self.ui)
        return StudyOptions.of({**of_sreps, "representation": name})

    def _open(self) -> None:
        with working():
            self._show(self.ui.studyOutputPath.currentPath)

    def _show(self, folder: str | Path, statistics: Path | None = None) -> None:
        self._on_open(self.logic.open_study(folder), statistics)
        self.ui.runSection.collapsed = True

    def _load_sample(self) -> None:
        from ..study.commands import sample_arguments, sample_folder

        folder = sample_folder()
        with working():
            self._runner.start(sample_arguments(folder), lambda outcome: self._show_sample(folder))

    def _show_sample(self, folder: Path) -> None:
        ui = self.ui
        ui.studyKindChoice.currentIndex = TABLE
        ui.studyInputPath.currentPath = str(folder / "scans" / "participants.csv")
        ui.studyObjectText.text = ""
        ui.studyOutputPath.currentPath = str(folder / "study")
        ui.formulaText.text = "group + age"
        self._show(folder / "study", folder / "finding")
