"""A study's CSV tables."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ...srep.interpolation import distinct
from ...srep.model import SRep
from ...srep.outputs import measures
from ..model import CaseResult, Study

NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
MEASURES = ("length_mm", "width_mm", "mean_thickness_mm", "max_thickness_mm", "volume_mm3")
QUALITY = (
    "surface_volume_mm3",
    "mean_distance_mm",
    "max_distance_mm",
    "spoke_angle_deg",
    "asymmetry",
    "crossed_cells",
    "sheet_points_outside",
)
PLACEMENT = ("distance_to_mean_mm", "outlier", "mirrored", "included")
TRAILING = ("reason", "notes", "name", "path", "object")


def _cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe."""
    if isinstance(value, str):
        return (
            f"'{value}"
            if value.lstrip().startswith(("=", "+", "-", "@"))
            and not NUMBER.fullmatch(value)
            and value != "-"
            else value
        )
    return (
        ""
        if value is None
        else str(int(value))
        if isinstance(value, (bool, int))
        else f"{value:.9g}"
    )


def csv_text(rows: Iterable[Sequence[Any]], for_people: bool = True) -> str:
    """CSV. For people, text that is not ASCII gets the byte-order mark without which Excel misreads it."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [_cell(value) for value in row] for row in rows
    )
    return "\ufeff" * (for_people and not buffer.getvalue().isascii()) + buffer.getvalue()


class Tables:
    """Collects one row a case, failed ones included, for measures.csv, thickness.csv and transforms.csv."""

    def __init__(self, study: Study) -> None:
        cases, self._grid = [result.case for result in study.results], study.grid
        self._own = [
            "id",
            *(name for name in ("side", "group") if any(getattr(case, name) for case in cases)),
        ]
        self._covariates = list(dict.fromkeys(name for case in cases for name in case.covariates))
        line, step = np.indices(self._grid.sheet_index.shape)
        places = [
            f"line{i:02d}_step{j}"
            for i, j in distinct(np.dstack([line, step]), self._grid.sheet_index)
        ]
        taken = {"verdict", *MEASURES, *QUALITY, *PLACEMENT, *TRAILING, *places}
        leading = [
            *self._own,
            *(f"input_{name}" if name.casefold() in taken else name for name in self._covariates),
        ]
        self.rows: dict[str, list[list[Any]]] = {
            "measures.csv": [[*leading, "verdict", *MEASURES, *QUALITY, *PLACEMENT, *TRAILING]],
            "thickness.csv": [["id", *places]],
            "transforms.csv": [
                ["id", *(f"m{row}{column}" for row in range(3) for column in range(4))]
            ],
        }

    def add(self, result: CaseResult, native: SRep | None) -> dict[str, float]:
        """Add a case's rows, and give its measures. They are in native mm, at the aligned grid's indices."""
        case, measured = result.case, measures(native) if native else {}
        quality = asdict(result.fit.quality) if result.fit else {}
        self.rows["measures.csv"].append(
            [
                *(getattr(case, name) for name in self._own),
                *(case.covariates.get(name, "") for name in self._covariates),
                result.verdict,
                *map(measured.get, MEASURES),
                *map(quality.get, QUALITY),
                *(getattr(result, name) for name in PLACEMENT),
                *(
                    result.reason,
                    "; ".join(quality.get("notes", ())),
                    case.name,
                    str(case.path),
                    case.selection.describe(),
                ),
            ]
        )
        thickness: list[Any] = [None] * self._grid.sheet_size
        if native and result.included:
            table = self._grid.relabel_table(
                native.thickness, np.array([1, -1 if result.mirrored else 1, 1])
            )
            thickness = distinct(table, self._grid.sheet_index).tolist()
        self.rows["thickness.csv"].append([case.id, *thickness])
        self.rows["transforms.csv"].append(
            [case.id, *([None] * 12 if result.matrix is None else result.matrix[:3].flat)]
        )
        return measured
