"""A study's tables. Each has a row for every case, failed ones included."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...srep.measures import TITLES
from ..change import changes
from ..model import CaseResult, Study

TABLE_NAMES = ("measures.csv", "thickness.csv", "transforms.csv", "profiles.csv", "change.csv")
QUALITY = (
    "surface_volume_mm3",
    "mean_distance_mm",
    "max_distance_mm",
    "spoke_angle_deg",
    "asymmetry",
    "crossed_cells",
    "sheet_points_outside",
    "thickness_ratio",
)
Rows = list[list[Any]]


def table_names(study: Study) -> list[str]:
    """Those that this study has."""
    has_visits = any(result.fit and result.fit.shares_a_sheet for result in study.results)
    optional = {"change.csv": has_visits, "profiles.csv": study.format_version != 1}
    return [name for name in TABLE_NAMES if optional.get(name, True)]


def study_tables(study: Study) -> dict[str, Rows]:
    """Each table by its file's name, with its header first."""
    makers = dict(zip(TABLE_NAMES, (_measures, _thickness, _transforms, _profiles, _change)))
    return {name: makers[name](study) for name in table_names(study)}


def _profiles(study: Study) -> Rows:
    rows: Rows = [["id", "spine_point", "position_mm", "thickness_mm", "width_mm"]]
    for result in study.results:
        native = result.native
        if native and result.included:
            columns = zip(*native.profiles().values())
            rows += [[result.case.id, point, *values] for point, values in enumerate(columns)]
    return rows


def _change(study: Study) -> Rows:
    measures = [f"{name}_{kind}" for name in TITLES for kind in ("change", "rate")]
    places = [f"{name}_rate" for name in study.grid.sheet_names]
    rows: Rows = [["subject", "side", "group", "visits", "span", *measures, *places]]
    for change in changes(study):
        case = change.visits[0].case
        values = [kind[name] for name in TITLES for kind in (change.differences, change.rates)]
        known = [case.subject, case.side, case.group, len(change.visits), change.span]
        rows.append([*known, *values, *change.thickness_rates.tolist()])
    return rows


def _measures(study: Study) -> Rows:
    cases = [result.case for result in study.results]
    given: dict[str, list[str]] = {
        "id": [case.id for case in cases],
        "side": [case.side for case in cases],
        "group": [case.group for case in cases],
        "exclude": [case.exclude for case in cases],
        "labelling": [case.labelling for case in cases],
    }
    columns = {name: cells for name, cells in given.items() if any(cells)}
    measures = dict.fromkeys(
        [*TITLES, *(name for result in study.results for name in result.measures)]
    )
    outcomes = [_outcome(result, measures) for result in study.results]
    taken = {*outcomes[0], *study.grid.sheet_names}
    for name in dict.fromkeys(name for case in cases for name in case.covariates):
        heading = f"input_{name}" if name.casefold() in taken else name
        columns[heading] = [case.covariates.get(name, "") for case in cases]
    rows = [[*cells, *outcome.values()] for *cells, outcome in zip(*columns.values(), outcomes)]
    return [[*columns, *outcomes[0]], *rows]


def _outcome(result: CaseResult, measures: Iterable[str]) -> dict[str, Any]:
    figures = result.fit.quality.figures() if result.fit else {}
    return {
        "verdict": result.verdict,
        **{name: result.measures.get(name) for name in measures},
        **{name: figures.get(name) for name in QUALITY},
        "distance_to_mean_mm": result.distance_to_mean_mm,
        "outlier": result.outlier,
        "mirrored": result.mirrored,
        "included": result.included,
        "reason": result.reason,
        "notes": "; ".join(result.fit.quality.notes) if result.fit else "",
        "name": result.case.name,
        "path": str(result.case.path),
        "object": result.case.selection.describe(),
    }


def _thickness(study: Study) -> Rows:
    measured = {}
    if study.mean is not None:
        measured = dict(zip(study.data.ids, study.data.thickness.values.tolist()))
    blank = [None] * study.grid.sheet_size
    rows = [[result.case.id, *measured.get(result.case.id, blank)] for result in study.results]
    return [["id", *study.grid.sheet_names], *rows]


def _transforms(study: Study) -> Rows:
    entries = [f"m{row}{column}" for row in range(3) for column in range(4)]
    rows = [
        [result.case.id, *([None] * 12 if result.matrix is None else result.matrix[:3].flat)]
        for result in study.results
    ]
    return [["id", *entries], *rows]
