"""The tables of a study's statistics. Each has the rows of every structure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...analysis.results import OVERALL
from ...io.tables import record_rows
from .arrays import point_arrays, shown_results
from .sections import Section

Record = dict[str, Any]


def tables(sections: Sequence[Section]) -> dict[str, list[list[Any]]]:
    """Each by its file's name, with its header first."""
    filled: dict[str, list[list[Any]]] = {}
    for name, (_, make) in TABLES.items():
        records = [
            {"structure": section.structure, **record} if section.structure else record
            for section in sections
            for record in make(section)
        ]
        if records:
            filled[name] = list(record_rows(records))
    return filled


def _measure_tests(section: Section) -> Iterator[Record]:
    analysis = section.analysis
    if analysis:
        for name, of_term in analysis.measures.items():
            for contrast, effects in analysis.tests(of_term).items():
                yield {"measure": name, "contrast": contrast, **shown_results(effects)}


def measure_records(section: Section) -> list[Record]:
    """Each contrast's test of each measure."""
    return [record for record in _measure_tests(section) if record["contrast"] != OVERALL]


def overall_records(section: Section) -> list[Record]:
    """The whole term's test of each measure, if it has several contrasts."""
    return [record for record in _measure_tests(section) if record["contrast"] == OVERALL]


def region_records(section: Section) -> Iterator[Record]:
    """Each significant region, with the results at its peak. An overall test has no effect."""
    for number, region in enumerate(section.analysis.regions if section.analysis else (), 1):
        results = shown_results(region.effects)
        yield {
            "region": number,
            "map": region.map,
            "area_mm2": region.area_mm2,
            "share": region.share,
            "place": region.place,
            "grid_point": region.grid_point,
            "peak_vertex": region.peak,
            "contrast": region.contrast,
            "overstated_peak_effect": results.pop("effect", None),
            **dict.fromkeys(("low", "high", "t")),
            **results,
        }


def classifier_records(section: Section) -> Iterator[Record]:
    """How well shape, and volume alone, tell the classes apart."""
    classified = section.classification
    if classified:
        for features, classifier in (
            ("shape", classified.shape),
            (classified.size, classified.volume),
        ):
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
    classified = section.classification
    if classified:
        columns["class"] = dict(
            zip(classified.sample.ids, np.take(classified.classes, classified.labels).tolist())
        )
        columns["held_out_score"] = dict(zip(classified.sample.ids, classified.shape.scores))
    for case_id, record in records.items():
        yield record | {name: values.get(case_id) for name, values in columns.items()}


# The kind of answer that each table needs, if any, and what makes a section's records.
TABLES: dict[str, tuple[str | None, Callable[[Section], Iterable[Record]]]] = {
    "measures.csv": ("model", measure_records),
    "overall.csv": ("model", overall_records),
    "regions.csv": ("model", region_records),
    "classification.csv": ("classification", classifier_records),
    "reliability.csv": ("reliability", reliability_records),
    "vertices.csv": (None, _vertex_records),
    "cases.csv": (None, _case_records),
}
