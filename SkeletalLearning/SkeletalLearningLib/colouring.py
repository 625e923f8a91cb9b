"""Colouring results by a length, with one scale and one legend for the whole scene."""

from __future__ import annotations

from typing import Any

import slicer
import vtk

from .record import Record
from .roles import LOOKS

# Slicer reads Viridis from a file at start-up; the second is built into its libraries.
COLOUR_TABLES = ("vtkMRMLColorTableNodeFileViridis.txt", "vtkMRMLColorTableNodeRainbow")
LEGENDS = {"Thickness": ("%.1f", 0.7), "Distance": ("%.2f", 0.03)}  # digits, and height in the view


def colour_by(model: Any, array: str) -> None:
    """Colour a model by a point array in mm."""
    scene = model.GetScene()
    show_scalars(model, array, next(filter(scene.GetNodeByID, COLOUR_TABLES), None))
    share_scales(scene)


def show_scalars(model: Any, array: str, colours: str | None) -> None:
    """Draw a point array through the colour node with this ID."""
    display = model.GetDisplayNode()
    display.SetActiveScalar(array, vtk.vtkAssignAttribute.POINT_DATA)
    display.SetAndObserveColorNodeID(colours)
    display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseManualScalarRange)
    display.SetScalarVisibility(True)
    display.SetOpacity(1)
    display.SetAmbient(0.4)
    display.SetDiffuse(0.6)


def colour_plainly(model: Any, role: str) -> None:
    """Undo `colour_by`."""
    if model.GetDisplayNode().GetScalarVisibility():
        model.GetDisplayNode().SetScalarVisibility(False)
        model.GetDisplayNode().SetOpacity(LOOKS[role].opacity)
        hide_legend(model)
        share_scales(model.GetScene())


def share_scales(scene: Any) -> None:
    """Give all results that show one array the same range, and one of them its legend."""
    models = [model for record in Record.all(scene) for model in map(record.get, LOOKS) if model]
    for array, (digits, height) in LEGENDS.items():
        coloured = [model for model in models if _shows(model, array)]
        if not coloured:
            continue
        arrays = [model.GetPolyData().GetPointData().GetArray(array) for model in coloured]
        low = min(values.GetRange()[0] for values in arrays)
        high = max(values.GetRange()[1] for values in arrays)
        bearer = max(coloured, key=lambda model: model.GetDisplayNode().GetVisibility())
        for model in coloured:
            display = model.GetDisplayNode()
            display.SetScalarRangeFlag(slicer.vtkMRMLDisplayNode.UseManualScalarRange)
            display.SetScalarRange(low, high)
            if model is not bearer:
                hide_legend(model)
        show_legend(bearer, f"{array} (mm)", digits, height)


def show_legend(model: Any, title: str, digits: str, height: float) -> None:
    """Show a model's legend. One that exists stays where the user put it."""
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(model)
    if legend is None:
        legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model)
        legend.SetLabelFormat(digits)
        legend.SetSize(0.07, 0.4)
        legend.SetPosition(0.95, height)
    legend.SetTitleText(title)
    legend.SetVisibility(True)


def hide_legend(model: Any) -> None:
    """Hide a model's legend, if it has one."""
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(model)
    if legend:
        legend.SetVisibility(False)


def _shows(model: Any, array: str) -> bool:
    display = model.GetDisplayNode()
    return bool(
        display
        and display.GetScalarVisibility()
        and display.GetActiveScalarName() == array
        and model.GetPolyData()
        and model.GetPolyData().GetPointData().HasArray(array)
    )
