"""Opening a result that is dropped on Slicer."""

from __future__ import annotations

from typing import Any

import vtk
from slicer.i18n import tr as _

from skeletal_learning.errors import USER_ERRORS, describe
from skeletal_learning.io.names import RBF_SUFFIX, SREP_SUFFIX

from .logic import SkeletalLearningLogic, in_slicersalt


class FileReader:
    """Slicer's scripted reader interface. In SlicerSALT, s-reps are left to its own reader."""

    def __init__(self, parent: Any) -> None:
        self.parent = parent

    def description(self) -> str:
        """The name in the Add Data dialog."""
        return str(_("S-rep or RBF model"))

    def fileType(self) -> str:
        """The name for `slicer.util.loadNodeFromFile`."""
        return "SkeletalLearningFile"

    def extensions(self) -> list[str]:
        """The dialog's filters."""
        return [f"{_('S-rep')} (*{SREP_SUFFIX})", f"{_('RBF model')} (*{RBF_SUFFIX})"]

    def canLoadFileConfidence(self, path: str) -> float:
        """Above the 0.5 or so with which the markups reader claims any JSON file."""
        return (
            0.9
            if path.lower().endswith(RBF_SUFFIX if in_slicersalt() else (SREP_SUFFIX, RBF_SUFFIX))
            else 0.0
        )

    def load(self, properties: dict[str, Any]) -> bool:
        """Show the file, or tell Slicer why not."""
        try:
            shown = SkeletalLearningLogic().load(properties["fileName"])
        except USER_ERRORS as error:
            self.parent.userMessages().AddMessage(vtk.vtkCommand.ErrorEvent, describe(error))
            return False
        self.parent.loadedNodes = [node.GetID() for node in shown.nodes.values()]
        return True
