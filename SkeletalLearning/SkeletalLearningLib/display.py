"""Showing results as model and table nodes."""

from __future__ import annotations

from typing import Any

import slicer

from skeletal_learning.results import KINDS, Kind, Result

from . import placement
from .colouring import colour_by, colour_plainly, share_scales
from .record import Record
from .roles import LOOKS, roles_of
from .summary import in_words
from .tables import fill, rounded


def show(record: Record, result: Result) -> dict[str, Any]:
    """Keep a result in RAS in the record, and show it. Returns its nodes by role."""
    record.store(result)
    record.put(f"{result.kind}Words", in_words(result))
    record.put(f"{result.kind}Measures", list(result.titled_measures().items()))
    nodes = {role: show_model(record, role, part) for role, part in result.parts().items()}
    placement.attach(record, result.kind)
    share_scales(record.scene)
    return {**nodes, "measures": _show_table(record)}


def withdraw(record: Record, kind: Kind, words: str) -> None:
    """Remove a result that no longer holds, and say why."""
    record.discard(kind, roles_of(kind))
    share_scales(record.scene)
    record.put(f"{kind}Words", words)
    if record.get("measures"):
        _show_table(record)


def show_model(record: Record, role: str, polydata: Any) -> Any:
    """A node that exists keeps the look that the user gave it."""
    node, is_new = record.ensure(role, "vtkMRMLModelNode")
    node.SetAndObservePolyData(polydata)
    if is_new:
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetColor(*LOOKS[role].colour)
        display.SetOpacity(LOOKS[role].opacity)
        display.SetScalarVisibility(False)
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(2)
        display.SetBackfaceCulling(False)
        if polydata.GetNumberOfLines():
            display.SetLineWidth(2)
            display.SetLighting(False)
        if role in ("sheet", "thickness map"):
            colour_by(node, "Thickness")
        if role == "thickness map" and len(record.kinds) > 1:
            display.SetOpacity(0.5)  # or it would hide the other results
    elif node.GetDisplayNode() and not polydata.GetPointData().HasArray(
        node.GetDisplayNode().GetActiveScalarName() or ""
    ):
        colour_plainly(node, role)
    return node


def _show_table(record: Record) -> Any:
    node = record.ensure("measures", "vtkMRMLTableNode")[0]
    measures = [pair for kind in KINDS for pair in record.take(f"{kind}Measures") or ()]
    fill(node, [{"Measure": name, "Value": rounded(value)} for name, value in measures])
    return node


def add_model(polydata: Any, name: str) -> Any:
    """A model node for an input."""
    scene = slicer.mrmlScene
    node = scene.AddNewNodeByClass("vtkMRMLModelNode", scene.GenerateUniqueName(name))
    node.SetAndObservePolyData(polydata)
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().SetColor(0.9, 0.9, 0.95)
    node.GetDisplayNode().SetVisibility2D(True)
    return node
