"""What is asked of a study, and which files its answers may be saved in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....io.names import safe_name

FIGURE_FORMATS = ("png", "pdf")
MESHES = ("boundary", "sheet")


@dataclass(frozen=True)
class Asked:
    """The questions to one study. They are known before any is answered.

    Attributes:
        structure: Empty if the study stands alone.
        study: Its folder.
        formula: The model's, if one is asked for.
        term: The one that is tested, or its two levels that are.
        classified: The column whose classes are told apart, if any.
        adjusted: The covariates of that classification, if any.
        reliability: Whether that is asked for.
        tables: Each question's further table.
    """

    structure: str
    study: Path
    formula: str | None
    term: str | None
    classified: str | None
    adjusted: str | None
    reliability: bool
    tables: list[str | None]

    def record(self) -> dict[str, Any]:
        """What tells these results from those that a user would not expect them to replace."""
        return {
            "study": os.path.abspath(self.study),
            "formula": self.formula,
            "term": self.term,
            "classified": self.classified,
            **({"adjusted": self.adjusted} if self.adjusted else {}),
            "reliability": self.reliability,
            "tables": self.tables,
        }

    def file_names(self) -> Iterator[str]:
        """Every table, mesh and figure that the answers may have."""
        tables = ["vertices", "cases"]
        figures = ["scree"]
        if self.formula:
            tables += ["measures", "overall", "regions"]
            figures += ["effects", "cases"]
        if self.classified:
            tables += ["classification"]
            figures += ["roc", "pattern"]
        if self.reliability:
            tables += ["reliability"]
            figures += ["reliability"]
        yield from (f"{name}.csv" for name in tables)
        yield from map(self.mesh_name, MESHES)
        yield from (self.figure_name(name, kind) for name in figures for kind in FIGURE_FORMATS)

    def mesh_name(self, mesh: str) -> str:
        """The file of one of `MESHES`."""
        return self._own(f"maps.{mesh}.vtk")

    def figure_name(self, figure: str, kind: str) -> str:
        """The file of a figure in one of `FIGURE_FORMATS`."""
        return f"figures/{self._own(figure)}.{kind}"

    def _own(self, name: str) -> str:
        return f"{safe_name(self.structure)}.{name}" if self.structure else name
