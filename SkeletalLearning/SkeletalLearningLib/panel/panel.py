"""The whole panel: its sections, its settings, and the scene's comings and goings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import ctk
import slicer
from slicer.util import VTKObservationMixin

from ..logic import SkeletalLearningLogic
from ..record import Record
from .advanced import show_defaults
from .jobs import JobsSection
from .results import ResultsSection
from .settings import Settings
from .shape import ShapeSection

FILE_FILTERS = {
    "referencePath": "*.srep.json",
    "srepWeightsPath": "*.npz",
    "pointsWeightsPath": "*.npz",
}
FOLDERS = ("exportPath", "studyOutputPath", "tuneInputPath", "tuneOutputPath")


class Panel(VTKObservationMixin):
    """Brings a loaded Designer file to life. `parameter_node` gives the current scene's."""

    def __init__(
        self, widget: Any, logic: SkeletalLearningLogic, parameter_node: Callable[[], Any]
    ) -> None:
        super().__init__()
        self.ui = slicer.util.childWidgetVariables(widget)
        self._parameter_node = parameter_node
        for name, pattern in FILE_FILTERS.items():
            getattr(self.ui, name).filters = ctk.ctkPathLineEdit.Files
            getattr(self.ui, name).nameFilters = [pattern]
        for name in FOLDERS:
            getattr(self.ui, name).filters = ctk.ctkPathLineEdit.Dirs
        self.ui.studyInputPath.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Dirs
        show_defaults(self.ui)
        self.settings = Settings(self.ui, self._refresh)
        self.results = ResultsSection(self.ui, logic)
        self.shape = ShapeSection(self.ui, logic, self.results.show)
        self.jobs = JobsSection(self.ui, logic, self._case_opened)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._closing)
        self.addObserver(scene, scene.StartImportEvent, self._detach)
        self.addObserver(scene, scene.EndCloseEvent, self.attach)
        self.addObserver(scene, scene.EndImportEvent, self.attach)
        self.addObserver(scene, scene.NodeRemovedEvent, self._node_removed)
        self.attach()

    def cleanup(self) -> None:
        """Stop any job, and let go of the scene."""
        self._closing()
        self.removeObservers()

    def _load(self, node: Any) -> None:
        for part in (self.settings, self.results, self.shape):
            part.load(node)
        self._refresh()

    def _refresh(self) -> None:
        for section in (self.shape, self.results, self.jobs):
            section.refresh()

    def attach(self, *event: Any) -> None:
        """Show the current scene's settings, input and results."""
        self._load(self._parameter_node())

    def _detach(self, *event: Any) -> None:
        self._load(None)

    def _closing(self, *event: Any) -> None:
        self.jobs.cancel()
        self._detach()

    def _node_removed(self, *event: Any) -> None:
        if not slicer.mrmlScene.IsBatchProcessing():
            self.results.refresh()

    def _case_opened(self, record: Record) -> None:
        self.ui.inputSelector.setCurrentNode(record.node.GetNodeReference("Input"))
        self.results.show(record)
