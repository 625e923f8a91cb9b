"""The nodes that show a whole study. Its shapes lie in one place, so they take turns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import slicer

from ..colouring import hide_legend

ROLE = "SkeletalLearning.StudyRole"


def study_node(role: str, class_name: str) -> Any:
    """The scene's node with this role, which is made if there is none."""
    for node in _nodes(class_name):
        if node.GetAttribute(ROLE) == role:
            return node
    node = slicer.mrmlScene.AddNewNodeByClass(class_name, f"Study {role}")
    node.SetAttribute(ROLE, role)
    return node


def show_only(surfaces: Mapping[str, Any]) -> dict[str, Any]:
    """Show these surfaces, by role, and hide the study's others. Returns their model nodes."""
    for model in _nodes("vtkMRMLModelNode"):
        if model.GetAttribute(ROLE) not in surfaces:
            model.SetDisplayVisibility(False)
            hide_legend(model)
    models = {role: study_node(role, "vtkMRMLModelNode") for role in surfaces}
    for role, model in models.items():
        model.SetAndObservePolyData(surfaces[role])
        model.CreateDefaultDisplayNodes()
        model.SetDisplayVisibility(True)
        model.GetDisplayNode().SetVisibility2D(True)
    return models


def _nodes(class_name: str) -> list[Any]:
    return [node for node in slicer.util.getNodesByClass(class_name) if node.GetAttribute(ROLE)]
