"""The panel's input, and Apply."""

from __future__ import annotations

from collections.abc import Callable
from html import escape
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _

from skeletal_learning.errors import InputError
from skeletal_learning.results import KINDS, Kind

from .. import dependencies
from ..logic import SkeletalLearningLogic
from ..record import Record
from ..source import Source
from ..summary import error_words
from .advanced import fit_options
from .feedback import centre_views, sentence, working


class ShapeSection:
    """Chooses an object and fits it. `on_record` hears of the chosen object's results."""

    def __init__(
        self, ui: Any, logic: SkeletalLearningLogic, on_record: Callable[[Record | None], None]
    ) -> None:
        self.ui = ui
        self.logic = logic
        self._on_record = on_record
        self._node: Any = None
        self._labels: list[int] = []
        for selector in (ui.inputSelector, ui.segmentSelector):
            selector.setMRMLScene(slicer.mrmlScene)
        ui.inputSelector.connect("currentNodeChanged(vtkMRMLNode*)", self._input_changed)
        ui.segmentSelector.connect("currentSegmentChanged(QString)", self._object_changed)
        ui.labelSelector.connect("currentIndexChanged(int)", self._object_changed)
        ui.sampleButton.connect("clicked()", self._load_sample)
        ui.applyButton.connect("clicked()", self._apply)

    def load(self, node: Any) -> None:
        """Show the input that this parameter node names, and keep changes in it from now on."""
        self._node = None
        if node is not None:
            if node.GetNodeReference("Input"):
                self.ui.inputSelector.setCurrentNode(node.GetNodeReference("Input"))
            self._input_changed()
            key = node.GetParameter("Object")
            if key and not self.ui.segmentSelector.isHidden():
                self.ui.segmentSelector.setCurrentSegmentID(key)
            elif key in map(str, self._labels):
                self.ui.labelSelector.currentIndex = self._labels.index(int(key))
            self._node = node
            self._remember()
        self.refresh()

    def refresh(self) -> None:
        """Enable Apply, or say why not."""
        try:
            self._source()
            hindrance = "" if self._kinds() else _("Tick at least one result to compute.")
        except InputError as error:
            hindrance = sentence(error.message)
        self.ui.applyButton.enabled = not hindrance
        self.ui.applyButton.toolTip = (
            f"<p>{escape(hindrance or _('Compute the ticked results.'))}</p>"
        )
        self.ui.hindranceLabel.text = hindrance
        self.ui.hindranceLabel.visible = bool(hindrance)

    def _source(self) -> Source:
        node = self.ui.inputSelector.currentNode()
        index = self.ui.labelSelector.currentIndex
        if node is None:
            raise InputError(_("Choose an input, or load the sample."))
        label = self._labels[index] if 0 <= index < len(self._labels) else None
        return Source.of(node, self.ui.segmentSelector.currentSegmentID() or None, label)

    def _kinds(self) -> list[Kind]:
        return [kind for kind in KINDS if getattr(self.ui, f"{kind}CheckBox").checked]

    def _input_changed(self, node: Any = None) -> None:
        ui = self.ui
        node = self.ui.inputSelector.currentNode()
        segmented, labelled = (
            bool(node and node.IsA(kind))
            for kind in ("vtkMRMLSegmentationNode", "vtkMRMLLabelMapVolumeNode")
        )
        ui.segmentSelector.visible = ui.segmentTitle.visible = segmented
        ui.labelSelector.visible = ui.labelTitle.visible = labelled
        ui.segmentSelector.setCurrentNode(node if segmented else None)
        if (
            segmented
            and node.GetSegmentation().GetNumberOfSegments()
            and not ui.segmentSelector.currentSegmentID()
        ):
            ui.segmentSelector.setCurrentSegmentID(node.GetSegmentation().GetNthSegmentID(0))
        self._labels = []
        ui.labelSelector.clear()
        if labelled and node.GetImageData():
            voxels = slicer.util.arrayFromVolume(node)
            self._labels = [int(label) for label in np.unique(voxels[voxels != 0])]
            ui.labelSelector.addItems([str(label) for label in self._labels])
        self._object_changed()

    def _object_changed(self, value: Any = None) -> None:
        self.refresh()
        if self._node is not None and not slicer.mrmlScene.IsBatchProcessing():
            source = self._remember()
            if source:
                self._on_record(Record.find(source))

    def _remember(self) -> Source | None:
        try:
            source = self._source()
        except InputError:
            return None
        self._node.SetNodeReferenceID("Input", source.node.GetID())
        self._node.SetParameter("Object", source.key)
        return source

    def _load_sample(self) -> None:
        with working():
            node = self.logic.load_sample()
            self.ui.inputSelector.setCurrentNode(node)
            centre_views(node)

    def _apply(self) -> None:
        with working():
            source = self._source()
            needs = {name: None for kind in self._kinds() for name in dependencies.TO_FIT[kind]}
            dependencies.ensure(tuple(needs))
            faults = []
            for kind in self._kinds():
                try:
                    self.logic.fit(kind, source, **fit_options(self.ui, kind))
                except InputError as error:
                    faults.append(error_words(error))
            self._on_record(Record.find(source))
            if faults:
                raise InputError("; ".join(dict.fromkeys(faults)))
