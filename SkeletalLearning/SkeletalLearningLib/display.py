"""Showing results as model and table nodes."""

from __future__ import annotations

from typing import Any, NamedTuple

import slicer
import vtk

from skeletal_learning.results import KINDS, Kind, Result

from .record import Record
from .summary import in_words


class Look(NamedTuple):
    """The kind of result that a part belongs to, and how it is first shown."""

    kind: Kind
    colour: tuple[float, float, float]
    opacity: float = 1.0


LOOKS = {
    "sheet": Look("srep", (1.0, 0.97, 0.86)),
    "up spokes": Look("srep", (0.9, 0.3, 0.2)),
    "down spokes": Look("srep", (0.2, 0.7, 0.9)),
    "crest spokes": Look("srep", (1.0, 0.8, 0.1)),
    "boundary": Look("srep", (0.6, 0.8, 0.6), 0.15),
    "points": Look("points", (1.0, 1.0, 1.0)),
    "point spokes": Look("points", (0.9, 0.4, 0.9)),
    "spheres": Look("points", (0.7, 0.6, 0.9), 0.15),
    "RBF surface": Look("rbf", (0.95, 0.65, 0.4), 0.2),
}
SURFACES = ("boundary", "RBF surface", "spheres")
# Slicer reads Viridis from a file at start-up; the second is built into its libraries.
COLOUR_TABLES = ("vtkMRMLColorTableNodeFileViridis.txt", "vtkMRMLColorTableNodeRainbow")


def show(record: Record, result: Result) -> dict[str, Any]:
    """Keep a result in RAS in the record, and show it. Returns its nodes by role."""
    record.store(result)
    record.put(f"{result.kind}Words", in_words(result))
    record.put(f"{result.kind}Measures", list(result.titled_measures().items()))
    nodes = {role: _show_model(record, role, part) for role, part in result.parts().items()}
    return {**nodes, "measures": _show_table(record)}


def withdraw(record: Record, kind: Kind, words: str) -> None:
    """Remove a result that no longer holds, and say why."""
    record.discard(kind, [role for role, look in LOOKS.items() if look.kind == kind])
    record.put(f"{kind}Words", words)
    if record.get("measures"):
        _show_table(record)


def _show_model(record: Record, role: str, polydata: Any) -> Any:
    """A node that exists keeps the look that the user gave it."""
    node, is_new = record.ensure(role, "vtkMRMLModelNode")
    node.SetAndObservePolyData(polydata)
    node.SetAndObserveTransformNodeID(None)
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
        if role == "sheet":
            colour_by(node, "Thickness")
    elif node.GetDisplayNode() and not polydata.GetPointData().HasArray(
        node.GetDisplayNode().GetActiveScalarName() or ""
    ):
        colour_plainly(node, role)
    return node


def _show_table(record: Record) -> Any:
    node = record.ensure("measures", "vtkMRMLTableNode")[0]
    table = vtk.vtkTable()
    names = vtk.vtkStringArray()
    values = vtk.vtkDoubleArray()
    for kind in KINDS:
        for name, value in record.take(f"{kind}Measures") or ():
            names.InsertNextValue(name)
            values.InsertNextValue(value)
    for column, title in ((names, "Measure"), (values, "Value")):
        column.SetName(title)
        table.AddColumn(column)
    node.SetAndObserveTable(table)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    return node


def colour_by(model: Any, array: str) -> None:
    """Colour a model by a point array in mm, with a legend."""
    display = model.GetDisplayNode()
    scene = model.GetScene()
    display.SetActiveScalar(array, vtk.vtkAssignAttribute.POINT_DATA)
    display.SetAndObserveColorNodeID(next(filter(scene.GetNodeByID, COLOUR_TABLES), None))
    display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseDataScalarRange)
    display.SetScalarVisibility(True)
    display.SetOpacity(1)
    display.SetAmbient(0.4)
    display.SetDiffuse(0.6)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model)
    legend.SetTitleText(f"{array} (mm)")
    legend.SetLabelFormat("%.2f" if array == "Distance" else "%.1f")
    legend.SetSize(0.07, 0.4)
    legend.SetPosition(0.95, 0.03 if array == "Distance" else 0.7)
    legend.SetVisibility(True)


def colour_plainly(model: Any, role: str) -> None:
    """Undo `colour_by`."""
    if model.GetDisplayNode().GetScalarVisibility():
        model.GetDisplayNode().SetScalarVisibility(False)
        model.GetDisplayNode().SetOpacity(LOOKS[role].opacity)
        slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model).SetVisibility(False)
