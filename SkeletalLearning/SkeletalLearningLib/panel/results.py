"""The panel's results: the verdict, the measures, and what can be done with them."""

from __future__ import annotations

from typing import Any

import slicer
from slicer.i18n import tr as _

from skeletal_learning.errors import WouldOverwrite
from skeletal_learning.results import KINDS

from ..display import SURFACES
from ..logic import SkeletalLearningLogic, in_slicersalt
from ..record import Record
from .feedback import may_overwrite, working


class ResultsSection:
    """Shows one object's results. They stay here, and exportable, when its input is deleted."""

    def __init__(self, ui: Any, logic: SkeletalLearningLogic) -> None:
        self.ui = ui
        self.logic = logic
        self._node: Any = None
        self._roles: list[str] = []
        ui.surfaceSelector.connect("currentIndexChanged(int)", self._show_surface)
        ui.errorToggle.connect("clicked(bool)", self._colour)
        ui.segmentButton.connect("clicked()", self._to_segment)
        ui.exportButton.connect("clicked()", self._export)
        ui.saltButton.connect("clicked()", self._to_slicersalt)

    def load(self, node: Any) -> None:
        """Show the results that this parameter node names."""
        self._node = node
        self.refresh()

    def show(self, record: Record | None) -> None:
        """Show these results, or none."""
        self._node.SetNodeReferenceID("Record", record.node.GetID() if record else None)
        self.refresh()

    @property
    def _record(self) -> Record | None:
        node = self._node.GetNodeReference("Record") if self._node else None
        return Record(node) if node and node.GetScene() else None

    @property
    def _surface(self) -> Any:
        record = self._record
        index = self.ui.surfaceSelector.currentIndex
        return record.get(self._roles[index]) if record and 0 <= index < len(self._roles) else None

    def refresh(self) -> None:
        """Bring every widget up to date."""
        ui = self.ui
        record = self._record
        ui.resultsSection.visible = record is not None
        ui.measuresView.setMRMLTableNode(record.get("measures") if record else None)
        roles = [role for role in SURFACES if record and record.get(role)]
        if roles != self._roles:
            self._roles = roles
            ui.surfaceSelector.clear()
            ui.surfaceSelector.addItems(roles)
        if record:
            ui.verdictLabel.text = "\n".join(
                [record.name, *filter(None, (record.take(f"{kind}Words") for kind in KINDS))]
            )
            ui.exportButton.enabled = bool(record.kinds and ui.exportPath.currentPath)
            ui.saltButton.visible = in_slicersalt() and "srep" in record.kinds
        self._show_surface()

    def _show_surface(self, index: int = 0) -> None:
        surface = self._surface
        self.ui.errorToggle.enabled = self.ui.segmentButton.enabled = surface is not None
        self.ui.errorToggle.checked = bool(
            surface and surface.GetDisplayNode() and surface.GetDisplayNode().GetScalarVisibility()
        )

    def _colour(self, on: bool) -> None:
        with working():
            self.logic.colour_by_error(self._surface, on)
        self._show_surface()

    def _to_segment(self) -> None:
        with working():
            self.logic.to_segment(self._surface)

    def _export(self) -> None:
        folder = self.ui.exportPath.currentPath
        with working():
            try:
                paths = self.logic.export(self._record, folder)
            except WouldOverwrite as error:
                if not may_overwrite(error.loss):
                    return
                paths = self.logic.export(self._record, folder, overwrite=True)
            slicer.util.showStatusMessage(
                _("Wrote {count} files to {folder}").format(count=len(paths), folder=folder), 5000
            )

    def _to_slicersalt(self) -> None:
        with working():
            self.logic.to_slicersalt(self._record)
