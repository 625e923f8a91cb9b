"""The panel's input, and Apply."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from skeletal_learning.errors import InputError
from skeletal_learning.results import KINDS, Kind

from .. import dependencies
from ..live import LiveUpdate
from ..logic import SkeletalLearningLogic
from ..record import Record
from ..source import Source, labels_of
from ..summary import error_words
from .advanced import fit_options
from .feedback import centre_views, offer_items, sentence, working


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
        self._live: LiveUpdate | None = None
        self._followed: object = None  # the object and the options of the live update
        self._batch: Iterator[tuple[int, int]] | None = None
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._fit_next)
        ui.liveToggle.connect("toggled(bool)", self._follow)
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
            if key and self._input_is("vtkMRMLSegmentationNode"):
                self.ui.segmentSelector.setCurrentSegmentID(key)
            elif key in map(str, self._labels):
                self.ui.labelSelector.currentIndex = self._labels.index(int(key))
            self._node = node
            self._remember()
        self.refresh()

    def stop(self) -> None:
        """End the live update, and any fitting of all segments."""
        self.ui.liveToggle.checked = False
        self._batch = None
        self._timer.stop()

    def release(self, node: Any) -> None:
        """Let go of a node that is being removed, or the selector would take its neighbour."""
        if node is self.ui.inputSelector.currentNode():
            self.stop()
            self.ui.inputSelector.setCurrentNode(None)

    def refresh(self) -> None:
        """Enable Apply, or say why not."""
        try:
            self.source()
            hindrance = "" if self._kinds() else _("Tick at least one result to compute.")
        except InputError as error:
            hindrance = sentence(error.message)
        self.ui.applyButton.enabled = self._batch is not None or not hindrance
        self.ui.applyButton.text = _("Apply") if self._batch is None else _("Cancel")
        self.ui.applyButton.toolTip = (
            f"<p>{escape(hindrance or _('Compute the ticked results.'))}</p>"
        )
        self.ui.hindranceLabel.text = hindrance
        self.ui.hindranceLabel.visible = bool(hindrance)
        self._follow()

    def _follow(self, ticked: bool = False) -> None:
        """Keep the live update on the chosen object, with the chosen settings."""
        wanted = None
        if self.ui.liveToggle.checked:
            if self._node is None:
                return
            with suppress(InputError):
                wanted = self.source(), fit_options(self.ui, "srep")
        if wanted == self._followed:
            return
        self._followed = wanted
        if self._live:
            self._live.stop()
            self._live = None
        if wanted:
            source, options = wanted
            with working():
                self._live = self.logic.follow_edits(
                    source.node, source.segment_ids, source.labels, self._on_record, **options
                )

    def _input_is(self, class_name: str) -> bool:
        node = self.ui.inputSelector.currentNode()
        return bool(node and node.IsA(class_name))

    def source(self) -> Source:
        """The chosen object."""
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
        segmented = self._input_is("vtkMRMLSegmentationNode")
        labelled = self._input_is("vtkMRMLLabelMapVolumeNode")
        ui.segmentSelector.visible = segmented
        ui.allCheckBox.visible = segmented or labelled
        ui.labelSelector.visible = ui.labelTitle.visible = labelled
        self._labels = labels_of(node) if labelled else []
        offer_items(ui.labelSelector, [str(label) for label in self._labels])
        ui.segmentSelector.setCurrentNode(node if segmented else None)
        if (
            segmented
            and node.GetSegmentation().GetNumberOfSegments()
            and not ui.segmentSelector.currentSegmentID()
        ):
            ui.segmentSelector.setCurrentSegmentID(node.GetSegmentation().GetNthSegmentID(0))
        self._object_changed()

    def _object_changed(self, value: Any = None) -> None:
        self.refresh()
        if self._node is not None and not slicer.mrmlScene.IsBatchProcessing():
            source = self._remember()
            if source:
                self._on_record(Record.find(source))

    def _remember(self) -> Source | None:
        try:
            source = self.source()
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
        if self._batch is not None:
            self._end_batch()
            return
        with working():
            source = self.source()
            kinds = {kind: fit_options(self.ui, kind) for kind in self._kinds()}
            for options in kinds.values():
                dependencies.ensure(dependencies.for_device(options.get("device")))
            if self.ui.allCheckBox.checked and not self._input_is("vtkMRMLModelNode"):
                self._batch = self.logic.fit_each(source.node, kinds)
                self._timer.start()
                self.refresh()
            else:
                self._fit(source, kinds)

    def _fit(self, source: Source, kinds: dict[Kind, dict[str, Any]]) -> None:
        faults = []
        for kind, options in kinds.items():
            try:
                self.logic.fit(kind, source, **options)
            except InputError as error:
                faults.append(error_words(error))
        self._on_record(Record.find(source))
        if faults:
            raise InputError("; ".join(dict.fromkeys(faults)))

    def _fit_next(self) -> None:
        """One segment at each turn of the event loop, so that Slicer and Cancel stay alive."""
        progress = None
        with working():
            progress = next(self._batch or iter(()), None)
        if progress is None:
            self._end_batch()
        else:
            slicer.util.showStatusMessage(_("Fitted {} of {}").format(*progress), 3000)
            self._timer.start()

    def _end_batch(self) -> None:
        self._batch = None
        self._timer.stop()
        self._object_changed()
