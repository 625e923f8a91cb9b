"""A study's tables. Each has a row for every case, failed ones included."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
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
Rows = Iterator[list[Any]]


def table_names(study: Study) -> list[str]:
    """Those that this study has."""
    optional = {"change.csv": study.has_visits, "profiles.csv": study.format_version != 1}
    return [name for name in TABLE_NAMES if optional.get(name, True)]


def study_tables(study: Study) -> dict[str, Rows]:
    """Each table by its file's name, with its header first. Rows are made as they are read."""
    makers = dict(zip(TABLE_NAMES, (_measures, _thickness, _transforms, _profiles, _change)))
    return {name: makers[name](study) for name in table_names(study)}


def measure_names(study: Study) -> list[str]:
    """Those that every s-rep has, and then any case's regional ones."""
    own = (name for result in study.results for name in result.measures)
    return list(dict.fromkeys(chain(TITLES, own)))


def _profiles(study: Study) -> Rows:
    yield ["id", "spine_point", "position_mm", "thickness_mm", "width_mm"]
    for result in study.results:
        if result.fit and result.included:
            for point, values in enumerate(result.fit.profiles.tolist()):
                yield [result.case.id, point, *values]


def _change(study: Study) -> Rows:
    names = measure_names(study)
    measures = [f"{name}_{kind}" for name in names for kind in ("change", "rate")]
    places = [f"{name}_rate" for name in study.grid.sheet_names]
    yield ["subject", "side", "group", "visits", "span", *measures, *places]
    for change in changes(study):
        case = change.visits[0].case
        values = [kind.get(name) for name in names for kind in (change.differences, change.rates)]
        known = [case.subject, case.side, case.group, len(change.visits), change.span]
        yield [*known, *values, *change.thickness_rates.tolist()]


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
    measures = measure_names(study)
    outcomes = list(_outcome(study.results[0], measures))
    taken = {*outcomes, *study.grid.sheet_names}
    for name in dict.fromkeys(name for case in cases for name in case.covariates):
        heading = f"input_{name}" if name.casefold() in taken else name
        columns[heading] = [case.covariates.get(name, "") for case in cases]
    yield [*columns, *outcomes]
    for result, *cells in zip(study.results, *columns.values()):
        yield [*cells, *_outcome(result, measures).values()]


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
    yield ["id", *study.grid.sheet_names]
    rows = {} if study.mean is None else study.data.rows
    blank = [None] * study.grid.sheet_size
    for result in study.results:
        row = rows.get(result.case.id)
        values = blank if row is None else study.data.thickness.values[row].tolist()
        yield [result.case.id, *values]


def _transforms(study: Study) -> Rows:
    yield ["id", *(f"m{row}{column}" for row in range(3) for column in range(4))]
    for result in study.results:
        entries = [None] * 12 if result.matrix is None else result.matrix[:3].ravel().tolist()
        yield [result.case.id, *entries]
