"""Showing results as model nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import slicer

from .record import Record

if TYPE_CHECKING:
    from skeletal_learning import SRep

Colour = tuple[float, float, float]

SPOKE_COLOURS: dict[str, Colour] = {"up": (0.9, 0.3, 0.2), "down": (0.2, 0.7, 0.9), "crest": (1.0, 0.8, 0.1)}
# Slicer reads Viridis from a file at start-up; the second is built into its libraries.
COLOUR_TABLES = ("vtkMRMLColorTableNodeFileViridis.txt", "vtkMRMLColorTableNodeRainbow")


def show_model(record: Record, role: str, polydata: Any, colour: Colour, opacity: float = 1.0, visible: bool = True) -> Any:
    """Put world-space polydata into the role's model node. A node that exists keeps the look that the user gave it."""
    node, is_new = record.ensure(role, "vtkMRMLModelNode", role)
    node.SetAndObservePolyData(polydata)
    node.SetAndObserveTransformNodeID(None)
    if is_new:
        node.CreateDefaultDisplayNodes()
        display = node.GetDisplayNode()
        display.SetColor(*colour)
        display.SetScalarVisibility(False)
        display.SetOpacity(opacity)
        display.SetVisibility(visible)
        display.SetVisibility2D(True)
        display.SetSliceIntersectionThickness(2)
        display.SetBackfaceCulling(False)
        if polydata.GetNumberOfLines():
            display.SetLineWidth(2)
            display.SetLighting(False)
    return node


def colour_by(model: Any, array: str) -> None:
    """Colour a model by a point array in mm, with a legend."""
    display, scene = model.GetDisplayNode(), model.GetScene()
    display.SetActiveScalar(array, 0)
    display.SetAndObserveColorNodeID(next(filter(scene.GetNodeByID, COLOUR_TABLES), None))
    display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseDataScalarRange)
    display.SetScalarVisibility(True)
    display.SetAmbient(0.4)
    display.SetDiffuse(0.6)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model)
    legend.SetTitleText(f"{array} (mm)")
    legend.SetLabelFormat("%.2g" if array == "Distance" else "%.1f")
    legend.SetSize(0.07, 0.4)
    legend.SetVisibility(True)


def show_srep(record: Record, srep: SRep) -> dict[str, Any]:
    """The sheet, spokes and boundary of an s-rep in RAS, as model nodes by role."""
    is_new = record.get("sheet") is None
    nodes = {"sheet": show_model(record, "sheet", srep.sheet_polydata(), (1.0, 0.97, 0.86))}
    if is_new:
        colour_by(nodes["sheet"], "Thickness")
    for side, colour in SPOKE_COLOURS.items():
        nodes[f"{side} spokes"] = show_model(record, f"{side} spokes", srep.spokes_polydata(side), colour)
    nodes["boundary"] = show_model(record, "boundary", srep.boundary_polydata(), (0.6, 0.8, 0.6), opacity=0.15)
    return nodes
