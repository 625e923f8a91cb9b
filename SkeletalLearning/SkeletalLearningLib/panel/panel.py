"""The whole panel: its sections, its settings, and the scene's comings and goings."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ctk
import slicer
import vtk
from slicer.util import VTKObservationMixin

from .. import placement
from ..colouring import share_scales
from ..logic import SkeletalLearningLogic
from ..record import Record
from .advanced import show_defaults
from .cases import CasesSection
from .person import PersonSection
from .results import ResultsSection
from .runner import Runner
from .settings import Settings
from .shape import ShapeSection
from .statistics import StatisticsSection
from .study import StudySection
from .tuning import TuningSection
from .variation import VariationSection

if TYPE_CHECKING:
    from ..study.review import Review

FILE_FILTERS = {
    "referencePath": "*.json",  # CTK cannot match a suffix with two dots
    "normsPath": "*.npz",
    "srepWeightsPath": "*.npz",
    "pointsWeightsPath": "*.npz",
}
FOLDERS = ("carriedPath", "exportPath", "studyOutputPath", "tuneInputPath", "tuneOutputPath")
BEFORE_THE_SELECTORS = 100.0  # an observer's priority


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
        show_defaults(self.ui)
        self.settings = Settings(self.ui, self._refresh)
        self.results = ResultsSection(self.ui, logic)
        self.runner = Runner(self.ui, self._refresh)
        self.shape = ShapeSection(self.ui, logic, self.results.show)
        self.person = PersonSection(self.ui, self.runner, self.shape.source)
        self.study = StudySection(self.ui, logic, self.runner, self._study_opened)
        self.cases = CasesSection(self.ui)
        self.variation = VariationSection(self.ui, logic)
        self.statistics = StatisticsSection(self.ui, logic, self.runner, self.variation.open)
        self.tuning = TuningSection(self.ui, self.runner)
        scene = slicer.mrmlScene
        self.addObserver(scene, scene.StartCloseEvent, self._closing)
        self.addObserver(scene, scene.StartImportEvent, self._detach)
        self.addObserver(scene, scene.EndCloseEvent, self.attach)
        self.addObserver(scene, scene.EndImportEvent, self.attach)
        self.addObserver(scene, scene.NodeRemovedEvent, self._node_removed)
        self.addObserver(
            scene, scene.NodeAboutToBeRemovedEvent, self._removing, priority=BEFORE_THE_SELECTORS
        )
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
        for section in (
            self.shape,
            self.person,
            self.results,
            self.runner,
            self.study,
            self.statistics,
            self.tuning,
        ):
            section.refresh()

    def attach(self, *event: Any) -> None:
        """Show the current scene's settings, input and results."""
        self._load(self._parameter_node())
        for record in Record.all(slicer.mrmlScene):
            placement.watch(record)

    def _detach(self, *event: Any) -> None:
        self._load(None)

    def _closing(self, *event: Any) -> None:
        self.runner.cancel()
        self.shape.stop()
        self.person.show(None)
        self._study_opened(None, None)
        self._detach()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _removing(self, scene: Any, event: str, node: Any) -> None:
        if not scene.IsBatchProcessing():
            self.shape.release(node)

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _node_removed(self, scene: Any, event: str, node: Any) -> None:
        if not scene.IsBatchProcessing() and not node.IsA("vtkMRMLDisplayNode"):
            self.results.refresh()
            if node.IsA("vtkMRMLModelNode"):
                share_scales(scene)

    def _study_opened(self, review: Review | None, statistics: Path | None) -> None:
        self.cases.open(review)
        self.statistics.open(review, statistics)
