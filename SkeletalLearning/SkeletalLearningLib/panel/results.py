"""The panel's results: the verdict, the measures, and what can be done with them."""

from __future__ import annotations

from typing import Any

import slicer
from slicer.i18n import tr as _

from skeletal_learning.errors import WouldOverwrite
from skeletal_learning.results import KINDS

from ..logic import SkeletalLearningLogic, in_slicersalt
from ..record import Record
from ..roles import SURFACES
from ..tables import table_of
from .feedback import may_overwrite, offer_items, working


class ResultsSection:
    """Shows one object's results. They can still be chosen and exported when its input has gone."""

    def __init__(self, ui: Any, logic: SkeletalLearningLogic) -> None:
        self.ui = ui
        self.logic = logic
        self._node: Any = None
        self._roles: list[str] = []
        self._records: list[Record] = []
        ui.recordSelector.connect("activated(int)", self._record_chosen)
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
        self._records = Record.all(slicer.mrmlScene) if self._node else []
        nodes = [listed.node for listed in self._records]
        offer_items(ui.recordSelector, [listed.name for listed in self._records])
        ui.recordSelector.currentIndex = nodes.index(record.node) if record else -1
        table = self._table(record)
        ui.resultsSection.visible = bool(self._records or table)
        ui.measuresView.setMRMLTableNode(table)
        roles = [role for role in SURFACES if record and record.get(role)]
        if roles != self._roles:
            self._roles = roles
            ui.surfaceSelector.clear()
            ui.surfaceSelector.addItems(roles)
        words = [record.take(f"{kind}Words") for kind in KINDS] if record else []
        ui.verdictLabel.text = "\n".join(filter(None, words))
        kinds = record.kinds if record else []
        ui.exportButton.enabled = bool(kinds and ui.exportPath.currentPath)
        ui.saltButton.visible = in_slicersalt() and "srep" in kinds
        self._show_surface()

    def _table(self, record: Record | None) -> Any:
        """That of all the input's segments, while All is ticked and there is one."""
        node = self.ui.inputSelector.currentNode() if self._node else None
        is_wanted = node and node.GetScene() and self.ui.allCheckBox.checked
        return (table_of(node) if is_wanted else None) or (record and record.get("measures"))

    def _record_chosen(self, index: int) -> None:
        self.show(self._records[index])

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
