"""Fitting an object again whenever it is edited."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import qt
import slicer

PAUSE_MS = 100


class LiveUpdate:
    """Calls `update` once a node's edits pause. However many there were, it calls it once."""

    def __init__(self, node: Any, update: Callable[[], None]) -> None:
        self._node = node
        self._update = update
        self._timer = qt.QTimer()
        self._timer.setSingleShot(True)
        self._timer.setInterval(PAUSE_MS)
        self._timer.connect("timeout()", self._paused)
        self._observers = [node.AddObserver(event, self._edited) for event in _edit_events(node)]

    def stop(self) -> None:
        """Stop watching, and drop an update that is due."""
        self._timer.stop()
        while self._observers:
            self._node.RemoveObserver(self._observers.pop())

    def _edited(self, node: Any, event: str) -> None:
        self._timer.start()

    def _paused(self) -> None:
        if self._node.GetScene() is None:
            self.stop()
        else:
            self._update()


def _edit_events(node: Any) -> list[int]:
    if node.IsA("vtkMRMLSegmentationNode"):
        events = slicer.vtkSegmentation  # clearing a segment gives only the second
        return [events.SourceRepresentationModified, events.RepresentationModified]
    if node.IsA("vtkMRMLModelNode"):
        return [slicer.vtkMRMLModelNode.MeshModifiedEvent]
    return [slicer.vtkMRMLVolumeNode.ImageDataModifiedEvent]
