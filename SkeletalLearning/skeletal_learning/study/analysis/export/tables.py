"""The tables of a study's statistics. Each has the rows of every structure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....io.tables import record_rows
from ....stats.flipping import Effects
from ..results import Analysis
from .arrays import point_arrays
from .sections import Section

Record = dict[str, Any]


def tables(sections: Sequence[Section]) -> dict[str, list[list[Any]]]:
    """Each by its file's name, with its header first."""
    makers = {
        "measures.csv": measure_records,
        "regions.csv": region_records,
        "classification.csv": classifier_records,
        "reliability.csv": reliability_records,
        "vertices.csv": _vertex_records,
        "cases.csv": _case_records,
    }
    found: dict[str, list[list[Any]]] = {}
    for name, make in makers.items():
        records = [
            {"structure": section.structure, **record} if section.structure else record
            for section in sections
            for record in make(section)
        ]
        if records:
            found[name] = list(record_rows(records))
    return found


def _contrasts(analysis: Analysis, effects: Effects) -> Iterator[Record]:
    """One point's results, with a record for each of the term's contrasts."""
    contrasts = analysis.model.contrasts
    columns = {key: np.broadcast_to(value, len(contrasts)) for key, value in vars(effects).items()}
    for index, contrast in enumerate(contrasts):
        yield {"contrast": contrast, **{key: values[index] for key, values in columns.items()}}


def measure_records(section: Section) -> Iterator[Record]:
    """The model's test of each measure."""
    analysis = section.analysis
    if analysis:
        for name, effects in analysis.measures.items():
            yield from ({"measure": name, **record} for record in _contrasts(analysis, effects))


def region_records(section: Section) -> Iterator[Record]:
    """Each significant region, with the results at its peak."""
    analysis = section.analysis
    if analysis:
        for number, region in enumerate(analysis.regions, 1):
            known = {
                "region": number,
                "map": region.map,
                "area_mm2": region.area_mm2,
                "share": region.share,
                "place": region.place,
                "grid_point": region.grid_point,
                "peak_vertex": region.peak,
            }
            yield from (known | record for record in _contrasts(analysis, region.effects))


def classifier_records(section: Section) -> Iterator[Record]:
    """How well shape, and volume alone, tell the classes apart."""
    told = section.classification
    if told:
        for features, classifier in (("shape", told.shape), ("volume", told.volume)):
            low, high = classifier.interval
            yield {
                "features": features,
                "auc": classifier.auc,
                "low": low,
                "high": high,
                "p": classifier.p,
            }


def reliability_records(section: Section) -> Iterator[Record]:
    """Each measure's agreement."""
    if section.reliability:
        yield from (
            {"measure": name, **vars(agreement)}
            for name, agreement in section.reliability.measures.items()
        )


def _vertex_records(section: Section) -> Iterator[Record]:
    boundary = section.study.data.mean.boundary
    columns = {
        **dict(zip("xyz", boundary.vertices.T)),
        "area_mm2": boundary.vertex_areas,
        **point_arrays(section),
    }
    for vertex, values in enumerate(np.column_stack(list(columns.values())).tolist()):
        yield {"vertex": vertex, **dict(zip(columns, values))}


def _case_records(section: Section) -> Iterator[Record]:
    records: dict[str, Record] = {
        result.case.id: {"id": result.case.id} for result in section.study.results
    }
    for kind, answer in section.answers.items():
        for case_id, record in records.items():
            record[f"left_out_of_{kind}"] = answer.sample.left_out.get(case_id, "")
    columns: dict[str, dict[str, Any]] = {}
    if section.analysis:
        ids = section.analysis.sample.ids
        columns.update(
            (f"model_{name}", dict(zip(ids, values)))
            for name, values in section.analysis.model.frame.items()
        )
    told = section.classification
    if told:
        columns["class"] = dict(zip(told.sample.ids, np.take(told.classes, told.labels).tolist()))
        columns["held_out_score"] = dict(zip(told.sample.ids, told.shape.scores))
    for case_id, record in records.items():
        yield record | {name: values.get(case_id) for name, values in columns.items()}
