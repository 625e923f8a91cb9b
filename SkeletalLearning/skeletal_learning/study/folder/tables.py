"""A study's tables, each with its header first. Rows are made as they are read."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import chain
from typing import Any

from ..finished.change import changes
from ..finished.model import CaseResult, Study
from ..seam.protocols import Rows

HEADINGS = {"asymmetry": "spoke_imbalance"}  # in a study, asymmetry is between left and right


def measure_names(study: Study) -> list[str]:
    """The measures that every fit has, and then any case's regional ones."""
    regional = (name for result in study.results for name in result.measures)
    return list(dict.fromkeys(chain(study.representation.measure_names, regional)))


def profiles(study: Study) -> Rows:
    """A row for each point along each included case."""
    yield ["id", "spine_point", "position_mm", "thickness_mm", "width_mm"]
    for result in study.results:
        if result.fit and result.included:
            for point, values in enumerate(result.fit.profiles.tolist()):
                yield [result.case.id, point, *values]


def change(study: Study) -> Rows:
    """A row for each subject and side that has visits."""
    names = measure_names(study)
    headings = [f"{name}_{kind}" for name in names for kind in ("change", "rate")]
    representation = study.representation
    places = [f"{name}_rate" for name in representation.point_names if representation.is_closed]
    yield ["subject", "side", "group", "visits", "span", *headings, *places]
    for series in changes(study):
        case = series.visits[0].case
        values = [kind.get(name) for name in names for kind in (series.differences, series.rates)]
        about = [case.subject, case.side, case.group, len(series.visits), series.span]
        yield [*about, *values, *series.thickness_rates.tolist()]


def measures(study: Study) -> Rows:
    """A row for every case, failed ones too."""
    cases = [result.case for result in study.results]
    given: dict[str, list[str]] = {
        "id": [case.id for case in cases],
        "side": [case.side for case in cases],
        "group": [case.group for case in cases],
        "exclude": [case.exclude for case in cases],
        "labelling": [case.labelling for case in cases],
    }
    columns = {name: cells for name, cells in given.items() if any(cells)}
    outcome = partial(_outcome, measure_names(study), study.representation.quality_names)
    outcomes = list(outcome(study.results[0]))
    taken = {*outcomes, *study.representation.point_names}
    for name in dict.fromkeys(name for case in cases for name in case.covariates):
        heading = f"input_{name}" if name.casefold() in taken else name
        columns[heading] = [case.covariates.get(name, "") for case in cases]
    yield [*columns, *outcomes]
    for result, *cells in zip(study.results, *columns.values()):
        yield [*cells, *outcome(result).values()]


def _outcome(names: Iterable[str], quality: Iterable[str], result: CaseResult) -> dict[str, Any]:
    figures = result.figures
    return {
        "verdict": result.verdict,
        **{name: result.measures.get(name) for name in names},
        **{HEADINGS.get(name, name): figures.get(name) for name in quality},
        "distance_to_mean_mm": result.distance_to_mean_mm,
        "outlier": result.outlier,
        "mirrored": result.mirrored,
        "included": result.included,
        "reason": result.reason,
        "notes": "; ".join(result.notes),
        "release": result.release,
        "name": result.case.name,
        "path": str(result.case.path),
        "object": result.case.selection.describe(),
    }


def thickness(study: Study) -> Rows:
    """A row for every case, which is blank if the case is left out."""
    yield ["id", *study.representation.point_names]
    blank = [None] * len(study.representation.point_names)
    for result in study.results:
        is_counted = result.fit and result.included
        yield [
            result.case.id,
            *(result.fit.thickness.tolist() if result.fit and is_counted else blank),
        ]


def transforms(study: Study) -> Rows:
    """The top three rows of each case's matrix to the aligned space."""
    yield ["id", *(f"m{row}{column}" for row in range(3) for column in range(4))]
    for result in study.results:
        entries = [None] * 12 if result.matrix is None else result.matrix[:3].ravel().tolist()
        yield [result.case.id, *entries]


def mode_scores(study: Study) -> Rows:
    """Each included case's place along each mode."""
    modes = study.modes
    yield ["id", *(f"mode{mode + 1}_mm" for mode in range(len(modes)))]
    yield from ([case_id, *row.tolist()] for case_id, row in zip(modes.ids, modes.scores))


def mode_variance(study: Study) -> Rows:
    """A row for each mode."""
    modes = study.modes
    yield ["mode", "sd_mm", "explained", "cumulative"]
    figures = zip(modes.deviations, modes.explained, modes.explained.cumsum())
    yield from ([mode, *row] for mode, row in enumerate(figures, 1))
