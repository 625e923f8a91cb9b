"""New people against norms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Union

import numpy as np
from scipy import special

from ..analysis.pairs import Pairs, paired, partner_rows
from ..analysis.sample import Sample
from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Scalars
from ..io.folders import Inputs, as_paths
from ..io.storage import PathLike
from ..options import takes
from ..progress import Progress, silent
from ..roster.options import CaseOptions
from ..study.finished.model import CaseResult, Study
from ..surface.selection import Selection
from .file import read_norms
from .model import ASYMMETRY, Norms, Reference
from .options import AssessOptions
from .results import Assessed, Assessment, Centile
from .scans import fitted, listed_cases, reference_name

NormsLike = Union[Norms, PathLike]
USUAL_RANGE = np.array([0.05, 0.95])
UNSIDED = Finding("norms.side", "check", "the norms do not say which side of the body they are of")


@takes(Selection, CaseOptions, AssessOptions)
def assess(
    inputs: Inputs, norms: NormsLike, *, progress: Progress = silent, **options: Any
) -> Assessment:
    """Compare new scans with norms. No one's result depends on who else is assessed.

    A case that cannot be assessed is a result, and not an error.

    Args:
        inputs: Meshes, images, folders and patterns, or one table, as for `fit_cohort`.
        norms: What `make_norms` gave, or its file.
        progress: Called with the stage, the cases done, the cases in all, and a remark.
        **options: Those below.

    Raises:
        InputError: The inputs lack a column that the norms need, or the table has mistakes.
    """
    norms = opened(norms)
    paths = as_paths(inputs)
    cases, findings = listed_cases(paths, norms, options, progress)
    study = fitted(cases, norms, AssessOptions.of(options), progress)
    assessed = {result.case.id: _assessed(norms, study, result) for result in study.results}
    if ASYMMETRY in norms.references:
        for pair in pairs_of(
            study, [each.result for each in assessed.values() if not each.why_not]
        ):
            centiles, doubts = _of_asymmetry(norms.references[ASYMMETRY], pair)
            for case_id in (*pair.ids, *pair.rights.ids):
                own = assessed[case_id]
                assessed[case_id] = replace(
                    own, centiles=own.centiles | centiles, findings=(*own.findings, *doubts)
                )
    given = [*paths, *filter(None, [CaseOptions.of(options).table])]
    return Assessment(norms, study, assessed, tuple(findings), [str(path) for path in given])


def opened(norms: NormsLike) -> Norms:
    """Norms, from themselves or from their file."""
    return norms if isinstance(norms, Norms) else read_norms(norms)


def pairs_of(study: Study, results: Sequence[CaseResult]) -> Iterator[Pairs]:
    """Each scan that has both sides, as a sample of one."""
    for rows in partner_rows([result.case for result in results]).items():
        yield paired(Sample.of(study, [results[row] for row in rows]))


def _assessed(norms: Norms, study: Study, result: CaseResult) -> Assessed:
    person = Sample.of(study, [result])
    try:
        reference = norms.references[reference_name(norms, result)]
        row, findings = reference.predictors.row(person)
    except InputError as error:
        return Assessed(result, error.message)
    values, odds = reference.values(person), reference.odds
    t = reference.normal.t(row, values)[: -len(reference.measures)]
    maps = np.nan_to_num(t).reshape(len(reference.maps), -1)
    boundary = norms.frame.data.mean.boundary
    if result.verdict != "good":
        findings.append(Finding("norms.fit", "check", f"look at the fit, since {result.reason}"))
    return Assessed(
        result=result,
        reference=reference,
        centiles=_centiles(reference, row, values),
        z=dict(zip(reference.maps, reference.normal.z(maps))),
        p=dict(zip(reference.maps, reference.scores.map_p(maps))),
        loss_p=reference.scores.loss_p(maps, boundary.vertex_areas / boundary.area),
        probability=odds.probability(next(person.features()), row) if odds else None,
        findings=(*findings, *[UNSIDED] * bool(result.case.side and not norms.has_sides)),
    )


def _of_asymmetry(reference: Reference, pair: Sample) -> tuple[dict[str, Centile], list[Finding]]:
    try:
        row = reference.predictors.row(pair)[0]
    except InputError as error:
        return {}, [
            Finding("norms.side", "note", f"its asymmetry is not assessed: {error.message}")
        ]
    return _centiles(reference, row, reference.values(pair)), []


def _centiles(reference: Reference, row: Scalars, values: Scalars) -> dict[str, Centile]:
    """Those of the measures, which are the last of the values."""
    normal, own = reference.normal, slice(-len(reference.measures), None)
    centiles = 100 * special.stdtr(normal.degrees_of_freedom, normal.t(row, values)[own])
    expected = normal.expected(row)[own]
    reach = (
        special.stdtrit(normal.degrees_of_freedom, USUAL_RANGE)[:, None] * normal.spreads(row)[own]
    )
    table = np.column_stack([values[own], centiles, expected, *(expected + reach)])
    return {
        name: Centile(*figures.tolist())
        for name, figures in zip(reference.measures, table)
        if np.isfinite(figures).all()
    }
