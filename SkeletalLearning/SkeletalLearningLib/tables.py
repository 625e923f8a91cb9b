"""Measures in table nodes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Union

import slicer
import vtk

Row = Mapping[str, Union[str, float]]
DIGITS = 3
MEASURED = "SkeletalLearning.Measured"


def rounded(value: float) -> float:
    """To the digits that mean something, but never coarser than a whole number."""
    if not value or not math.isfinite(value):
        return value
    return round(value, max(0, DIGITS - 1 - math.floor(math.log10(abs(value)))))


def fill(node: Any, rows: Sequence[Row]) -> None:
    """Replace a table's content. A row may lack some columns."""
    table = vtk.vtkTable()
    for title in dict.fromkeys(title for row in rows for title in row):
        is_text = any(isinstance(row.get(title), str) for row in rows)
        column = vtk.vtkStringArray() if is_text else vtk.vtkDoubleArray()
        column.SetName(title)
        for row in rows:
            column.InsertNextValue(row.get(title, "" if is_text else math.nan))
        table.AddColumn(column)
    node.SetAndObserveTable(table)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)


def table_of(node: Any) -> Any:
    """The table of all this node's segments or labels, or None."""
    tables = slicer.util.getNodesByClass("vtkMRMLTableNode", node.GetScene())
    return next((table for table in tables if table.GetNodeReference(MEASURED) is node), None)


def new_table_of(node: Any) -> Any:
    """An empty one."""
    table = node.GetScene().AddNewNodeByClass("vtkMRMLTableNode", f"{node.GetName()} measures")
    table.SetNodeReferenceID(MEASURED, node.GetID())
    return table
