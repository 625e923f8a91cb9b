"""How a study's shapes vary: the groups' means, the modes, and plots."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import slicer

from skeletal_learning import Study
from skeletal_learning.errors import InputError, listed
from skeletal_learning.geometry.arrays import Points
from skeletal_learning.geometry.polydata import surface_polydata

from ..tables import fill
from .case_view import clear_case
from .columns import groups, quantities
from .stage import show_only, study_node

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = (
    (0.0, 0.45, 0.7),
    (0.9, 0.62, 0.0),
    (0.0, 0.62, 0.45),
    (0.8, 0.47, 0.65),
    (0.34, 0.71, 0.91),
    (0.84, 0.37, 0.0),
    (0.94, 0.89, 0.26),
    (0.0, 0.0, 0.0),
)


def show_group_means(study: Study, column: str) -> dict[str, Any]:
    """Show each group's mean boundary. Returns the models, by group."""
    members = groups(study, column)
    surfaces = {
        f"mean of {level}": _boundary(study, study.data.control_points[rows].mean(0))
        for level, rows in members.items()
    }
    clear_case()
    models = show_only(surfaces).values()
    for model, colour in zip(models, PALETTE):
        model.GetDisplayNode().SetColor(*colour)
        model.GetDisplayNode().SetOpacity(0.6)
    return dict(zip(members, models))


def show_modes(study: Study, deviations: Mapping[int, float]) -> Any:
    """Show the mean, moved so many standard deviations along each mode. Their moves are added."""
    mean = study.modes.points(1, 0)
    moves = [study.modes.points(*setting) - mean for setting in deviations.items()]
    clear_case()
    model = show_only({"modes": _boundary(study, mean + sum(moves))})["modes"]
    model.GetDisplayNode().SetColor(0.6, 0.8, 0.6)
    return model


def plot(study: Study, x: str, y: str, by: str | None) -> Any:
    """Plot two quantities, with a point for each case and a series for each group."""
    known = quantities(study)
    for name in (x, y):
        if name not in known:
            raise InputError(f"{name!r} cannot be plotted; these can: {listed(list(known), 40)}")
    ids = study.data.ids
    members = groups(study, by) if by else {"cases": np.ones(len(ids), bool)}
    is_known = np.isfinite(known[x]) & np.isfinite(known[y])
    chart = study_node("plot", "vtkMRMLPlotChartNode")
    chart.RemoveAllPlotSeriesNodeIDs()
    for number, (level, rows) in enumerate(members.items()):
        table = study_node(f"plot data {number + 1}", "vtkMRMLTableNode")
        shown = np.flatnonzero(rows & is_known)
        fill(table, [{"id": ids[row], x: known[x][row], y: known[y][row]} for row in shown])
        series = study_node(f"series {number + 1}", "vtkMRMLPlotSeriesNode")
        series.SetName(level)
        series.SetAndObserveTableNodeID(table.GetID())
        series.SetXColumnName(x)
        series.SetYColumnName(y)
        series.SetLabelColumnName("id")
        series.SetPlotType(series.PlotTypeScatter)
        series.SetLineStyle(series.LineStyleNone)
        series.SetMarkerStyle(series.MarkerStyleCircle)
        series.SetColor(*PALETTE[number])
        chart.AddAndObservePlotSeriesNodeID(series.GetID())
    chart.SetXAxisTitle(x)
    chart.SetYAxisTitle(y)
    slicer.modules.plots.logic().ShowChartInLayout(chart)
    return chart


def _boundary(study: Study, points: Points) -> Any:
    return surface_polydata(study.representation.shape(points).to_space("RAS").boundary)
