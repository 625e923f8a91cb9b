"""The tables of a study's statistics. Each has the rows of every structure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ...analysis.results import OVERALL, USUAL_POWER, Classification, Site
from ...io.tables import record_rows
from ...stats.inference import Effects
from .arrays import point_arrays, shown_results
from .power_plots import SIZES
from .sections import Section

Record = dict[str, Any]
POWERS = (USUAL_POWER, 0.9)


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


def _tests(section: Section, kind: str) -> Iterator[Record]:
    """Of the model's "measures", or of its "carried" ones."""
    analysis = section.analysis
    if analysis:
        for name, of_term in getattr(analysis, kind).items():
            for contrast, effects in analysis.tests(of_term).items():
                yield {"measure": name, "contrast": contrast, **_with_blanks(effects)}


def _with_blanks(effects: Effects) -> Record:
    """An overall test has no effect, and its row has the same columns as any other."""
    return dict.fromkeys(("effect", "low", "high", "t")) | shown_results(effects)


def measure_records(section: Section) -> list[Record]:
    """Each contrast's test of each measure."""
    return [record for record in _tests(section, "measures") if record["contrast"] != OVERALL]


def overall_records(section: Section) -> list[Record]:
    """The whole term's test of each measure, if it has several contrasts."""
    records = (record for record in _tests(section, "measures") if record["contrast"] == OVERALL)
    return [{name: value for name, value in each.items() if value is not None} for each in records]


def carried_records(section: Section) -> list[Record]:
    """Each test of each carried measure."""
    return list(_tests(section, "carried"))


def _global_records(section: Section) -> Iterator[Record]:
    if section.analysis:
        yield {"term": section.analysis.model.title, "p": section.analysis.global_p}


def _profile_records(section: Section) -> Iterator[Record]:
    analysis = section.analysis
    if analysis:
        positions = list(enumerate(analysis.sample.study.data.profiles.positions))
        for (name, of_term), (place, position) in product(analysis.profiles.items(), positions):
            where = {"profile": name, "place": place, "position_mm": position}
            for contrast, effects in analysis.tests(of_term.at(place)).items():
                yield {**where, "contrast": contrast, **_with_blanks(effects)}


def size_records(section: Section) -> Iterator[Record]:
    """How many subjects or families each map and measure needs. It is blank if none would do."""
    for plan, power in product(section.analysis.plans if section.analysis else (), POWERS):
        yield {
            "outcome": plan.outcome,
            "contrast": plan.contrast,
            "power": power,
            "subjects": plan.cautious.needed(power),
            "subjects_if_as_seen": plan.as_seen.needed(power),
        }


def _power_records(section: Section) -> Iterator[Record]:
    for plan in section.analysis.plans if section.analysis else ():
        about = {"outcome": plan.outcome, "contrast": plan.contrast}
        for size in SIZES:
            powers = {
                "power": plan.cautious.power(size),
                "power_if_as_seen": plan.as_seen.power(size),
            }
            yield {**about, "subjects": size, **powers}


def _asymmetry_records(section: Section) -> Iterator[Record]:
    pairs = section.pairs
    if pairs:
        for row, (left, right) in enumerate(zip(pairs.results, pairs.rights.results)):
            about = {name: left.case.cell(name) for name in ("subject", "time")}
            indices = {name: values[row] for name, values in pairs.measures.items()}
            yield {"left": left.case.id, "right": right.case.id, **about, **indices}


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
            "mean_effect": region.mean_effect,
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
        yield from _contest(classified.size, classified)


def site_records(section: Section) -> Iterator[Record]:
    """The same for each site that was held out."""
    classified = section.classification
    if classified:
        for name, site in classified.sites.items():
            counts = {"cases": len(site.labels), "of_second_class": int(site.labels.sum())}
            yield from ({"site": name, **counts, **own} for own in _contest(classified.size, site))


def _contest(size: str, result: Classification | Site) -> Iterator[Record]:
    rows = {
        "shape": (result.shape.auc, *result.shape.interval, result.shape.p),
        size: (result.volume.auc, *result.volume.interval, result.volume.p),
        f"shape minus {size}": result.advantage,
    }
    for features, values in rows.items():
        yield {"features": features, **dict(zip(("auc", "low", "high", "p"), values))}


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
    "global.csv": ("model", _global_records),
    "profiles.csv": ("model", _profile_records),
    "carried.csv": ("model", carried_records),
    "sample_sizes.csv": ("model", size_records),
    "power.csv": ("model", _power_records),
    "asymmetry.csv": (None, _asymmetry_records),
    "classification.csv": ("classification", classifier_records),
    "sites.csv": ("classification", site_records),
    "reliability.csv": ("reliability", reliability_records),
    "vertices.csv": (None, _vertex_records),
    "cases.csv": (None, _case_records),
}
