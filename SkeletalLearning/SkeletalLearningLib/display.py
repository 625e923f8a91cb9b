"""Showing results as model and table nodes."""

from __future__ import annotations

from typing import Any

import slicer
import vtk

from .record import KINDS, Record
from .summary import in_words, measure_rows

# For each kind of result, each model's role, colour and opacity.
LOOKS = {
    "srep": {
        "sheet": ((1.0, 0.97, 0.86), 1.0),
        "up spokes": ((0.9, 0.3, 0.2), 1.0),
        "down spokes": ((0.2, 0.7, 0.9), 1.0),
        "crest spokes": ((1.0, 0.8, 0.1), 1.0),
        "boundary": ((0.6, 0.8, 0.6), 0.15),
    },
    "points": {
        "points": ((1.0, 1.0, 1.0), 1.0),
        "point spokes": ((0.9, 0.4, 0.9), 1.0),
        "spheres": ((0.7, 0.6, 0.9), 0.15),
    },
    "rbf": {"RBF surface": ((0.95, 0.65, 0.4), 0.2)},
}
SURFACES = ("boundary", "RBF surface", "spheres")
# Slicer reads Viridis from a file at start-up; the second is built into its libraries.
COLOUR_TABLES = ("vtkMRMLColorTableNodeFileViridis.txt", "vtkMRMLColorTableNodeRainbow")


def _meshes(kind: str, result: Any) -> list[Any]:
    """The polydata of each role in `LOOKS`."""
    if kind == "srep":
        return [
            result.sheet_polydata(),
            *map(result.spokes_polydata, ("up", "down", "crest")),
            result.boundary_polydata(),
        ]
    if kind == "rbf":
        return [result.to_polydata()]
    ball, balls = vtk.vtkSphereSource(), vtk.vtkGlyph3D()
    ball.SetRadius(0.12 * result.radii.mean())
    balls.SetSourceConnection(ball.GetOutputPort())
    balls.SetInputData(result.to_polydata())
    balls.ScalingOff()
    balls.Update()
    return [balls.GetOutput(), result.spokes_polydata(), result.spheres_polydata()]


def show(record: Record, kind: str, result: Any) -> dict[str, Any]:
    """Keep a result in RAS in the record, and show it. Returns its nodes by role, the table of measures among them."""
    record.store(kind, result)
    record.put(f"{kind}Words", in_words(kind, result))
    record.put(
        f"{kind}Measures", [(name, float(value)) for name, value in measure_rows(kind, result)]
    )
    nodes = {
        role: _show_model(record, role, mesh, *look)
        for (role, look), mesh in zip(LOOKS[kind].items(), _meshes(kind, result))
    }
    return {**nodes, "measures": _show_table(record)}


def withdraw(record: Record, kind: str, words: str) -> None:
    """Remove a result that no longer holds, and say why."""
    record.discard(kind, LOOKS[kind])
    record.put(f"{kind}Words", words)
    if record.get("measures"):
        _show_table(record)


def _show_model(
    record: Record, role: str, polydata: Any, colour: tuple[float, ...], opacity: float
) -> Any:
    """A node that exists keeps the look that the user gave it."""
    node, is_new = record.ensure(role, "vtkMRMLModelNode")
    node.SetAndObservePolyData(polydata)
    node.SetAndObserveTransformNodeID(None)
    if is_new:
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetColor(*colour)
        display.SetOpacity(opacity)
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
    node, table = record.ensure("measures", "vtkMRMLTableNode")[0], vtk.vtkTable()
    names, values = vtk.vtkStringArray(), vtk.vtkDoubleArray()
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
    display, scene = model.GetDisplayNode(), model.GetScene()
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
        model.GetDisplayNode().SetOpacity(
            next(looks[role][1] for looks in LOOKS.values() if role in looks)
        )
        slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model).SetVisibility(False)
