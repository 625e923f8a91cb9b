"""Saving an assessment in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.sample import Sample
from ...geometry.polydata import surface_polydata
from ...io.mesh_files import write_polydata
from ...io.outputs import ANY_NAME, Output, OutputFolder, names_of
from ...io.overwriting import Protection, ResultFiles, locked
from ...io.storage import PathLike, read_json, report_header, write_text
from ...io.tables import record_rows, write_table
from ...measures import with_unit
from ...norms.predictors import cell_of
from ...norms.results import Assessed, Assessment
from ..pages import page
from .methods import methods
from .pictures import MapPainter

FORMAT_VERSION = 1
RECORD = "assessment.json"
LEDGER = ".assessment-written.json"
REPORT = "report.html"
PAGE = "pages/{}.html"
MAPS = "maps/{}.vtk"


def save_assessment(folder: PathLike, assessment: Assessment, overwrite: bool = False) -> Path:
    """Write the table, the report, and each person's page and maps.

    Args:
        folder: Where they go.
        assessment: What `assess` gave.
        overwrite: Also replace an assessment of other scans, or against other norms.

    Returns:
        The report's path.

    Raises:
        InputError: Other results are in the way. Nothing has then been written.
    """
    folder = Path(os.path.abspath(folder))
    cases = [case.result.case for case in assessment.cases.values()]
    done = [case for case in cases if not assessment.cases[case.id].why_not]
    outputs = list(_outputs([(case.id, case.name) for case in done]))
    with locked(folder):
        protection = Protection([*assessment.inputs, *(case.path for case in cases)], overwrite)
        files = OutputFolder(folder, LEDGER, names_of(_outputs([("", ANY_NAME)])))
        files.require_free(outputs, protection)
        scans = [[case.id, str(case.path), case.selection.describe(), case.side] for case in done]
        source = {"norms": assessment.norms.source, "scans": scans}
        identity = ResultFiles(list(files.paths(files.own)), folder / RECORD, source)
        replace(identity, source=_replaceable(identity)).require_free(protection)
        record = {
            **report_header("assessment", FORMAT_VERSION),
            "results": [_outcome(assessment, case) for case in assessment.cases.values()],
        }
        with identity.writing(record):
            files.write(lambda: outputs, assessment)
    return folder / REPORT


def _replaceable(identity: ResultFiles) -> Mapping[str, Any]:
    """The source of an earlier assessment that this one holds the whole of, or else its own."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        earlier = read_json(identity.report)["scans"]
        if set(map(tuple, earlier)) <= set(map(tuple, identity.source["scans"])):
            return {**identity.source, "scans": earlier}
    return identity.source


def _outcome(assessment: Assessment, case: Assessed) -> dict[str, Any]:
    given = case.result.case
    return {
        "id": given.id,
        "summary": assessment.line(case),
        "warnings": [finding.message for finding in case.findings],
        "page": None if case.why_not else PAGE.format(given.name),
        "maps": None if case.why_not else MAPS.format(given.name),
    }


def _outputs(cases: Sequence[tuple[str, str]]) -> Iterator[Output[Assessment]]:
    """For assessed cases with these IDs and names."""
    painter = cache(MapPainter)
    for case_id, name in cases:
        yield Output([PAGE.format(name)], partial(_write_page, case_id, painter))
        yield Output([MAPS.format(name)], partial(_write_maps, case_id))
    yield Output(["assessment.csv"], _write_table)
    yield Output([REPORT], _write_report)


def _write_page(case_id: str, painter: Any, assessment: Assessment, paths: list[Path]) -> None:
    case, norms = assessment.cases[case_id], assessment.norms
    assert case.reference is not None
    text = page(
        "person.html",
        assessment=assessment,
        case=case,
        covariates=_covariates(assessment, case),
        painter=painter(norms.frame),
        methods=methods(norms, case.reference),
    )
    write_text(paths[0], text)


def _write_maps(case_id: str, assessment: Assessment, paths: list[Path]) -> None:
    """On the case's own boundary, where its scan has it."""
    case = assessment.cases[case_id]
    aligned, matrix = case.result.aligned, case.result.matrix
    assert aligned is not None
    assert matrix is not None
    arrays = {f"{name}_z": z for name, z in case.z.items()}
    arrays |= {f"{name}_p": p for name, p in case.p.items()}
    boundary = aligned.boundary.transformed(np.linalg.inv(matrix))
    write_polydata(paths[0], surface_polydata(boundary, arrays))


def _write_table(assessment: Assessment, paths: list[Path]) -> None:
    measures = dict.fromkeys(
        name for own in assessment.norms.references.values() for name in own.measures
    )
    names = sorted(measures, key=lambda name: name != assessment.size_measure)
    records = [_record(assessment, case, names) for case in assessment.cases.values()]
    write_table(paths[0], record_rows(records))


def _record(assessment: Assessment, case: Assessed, measures: Sequence[str]) -> dict[str, Any]:
    given = case.result.case
    record = {
        "id": given.id,
        "side": given.side,
        "verdict": case.result.verdict,
        "not_assessed": case.why_not,
        "warnings": "; ".join(finding.message for finding in case.findings),
        "loss_p": case.loss_p,
        "map_p": case.map_p,
        "outlined_share": None if case.why_not else assessment.outlined_share(case),
        "probability": case.probability,
    }
    for name in measures:
        own = case.centiles.get(name)
        record |= {name: own and own.value, with_unit(name, "_centile"): own and own.centile}
    return record | {"path": str(given.path)}


def _covariates(assessment: Assessment, case: Assessed) -> dict[str, str]:
    assert case.reference is not None
    person = Sample.of(assessment.study, [case.result])
    return {name: cell_of(person, name) for name in case.reference.predictors.columns}


def _write_report(assessment: Assessment, paths: list[Path]) -> None:
    write_text(paths[0], page("assessment.html", assessment=assessment))
