"""Norms moved to where a site's own controls lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..analysis.families import cluster_keys
from ..analysis.sample import Sample
from ..analysis.subsets import chosen
from ..errors import InputError, counted
from ..findings import Finding
from ..grouping import grouped
from ..io.folders import Inputs, as_paths
from ..io.storage import digest
from ..options import takes
from ..progress import Progress, silent
from ..roster.options import CaseOptions
from ..study.finished.model import CaseResult
from ..surface.selection import Selection
from .assessing import NormsLike, opened, pairs_of
from .making import control_conditions, side_without_norms
from .model import ASYMMETRY, Norms, Reference
from .options import AssessOptions, ControlOptions
from .scans import fitted, listed_cases, reference_name

LEAST_LOCAL = 5  # controls


@takes(ControlOptions, Selection, CaseOptions, AssessOptions)
def recalibrate(
    norms: NormsLike, inputs: Inputs, *, progress: Progress = silent, **options: Any
) -> Norms:
    """Norms for a site that scans or segments a little differently, from a few of its controls.

    Args:
        norms: What `make_norms` gave, or its file.
        inputs: The site's scans, as for `assess`.
        progress: Called with the stage, the cases done, the cases in all, and a remark.
        **options: Those below. `controls` is needed.

    Raises:
        InputError: Too few of the local controls can be used.
    """
    norms = opened(norms)
    conditions = control_conditions(ControlOptions.of(options))
    cases, findings = listed_cases(as_paths(inputs), norms, options, progress)
    controls = chosen(Sample.of(norms.frame, list(map(CaseResult, cases))), conditions, "controls")
    cases = [result.case for result in controls.results]
    study = fitted(cases, norms, AssessOptions.of(options), progress)

    people: dict[str, list[Sample]] = {side: [] for side in norms.references}
    for result in study.results:
        try:
            people[reference_name(norms, result)].append(Sample.of(study, [result]))
        except InputError as error:
            findings.append(_unused(result.case.id, error))
    if ASYMMETRY in people:
        people[ASYMMETRY] += pairs_of(study, study.included)
    references = {}
    refusals = []
    for side, reference in norms.references.items():
        try:
            references[side] = _recalibrated(reference, people[side], findings)
        except InputError as error:
            refusals.append(error.about(side) if side else error)
    if not references.keys() - {ASYMMETRY}:
        causes = [finding.message for finding in findings if finding.code == "model.too_few"]
        raise InputError("; ".join([refusals[0].message, *causes[:3]]))
    findings += map(side_without_norms, refusals)
    source = digest([norms.source, study.fits_digest])
    return replace(norms, references=references, source=source, findings=tuple(findings))


def _unused(case_id: str, error: InputError) -> Finding:
    return Finding("model.too_few", "check", f"{case_id} is not used: {error.message}")


def _recalibrated(
    reference: Reference, people: Sequence[Sample], findings: list[Finding]
) -> Reference:
    """By one scan of each subject or family. Any that cannot be used is added to the findings."""
    predictors = reference.predictors.for_site(people)
    usable = []
    for person in people:
        try:
            usable.append((person, predictors.row(person)[0]))
        except InputError as error:
            findings.append(_unused(person.ids[0], error))
    clusters = cluster_keys([person.results[0].case for person, _ in usable])
    usable = [
        usable[rows[0]] for rows in grouped(range(len(usable)), clusters.__getitem__).values()
    ]
    if len(usable) < LEAST_LOCAL:
        raise InputError(
            f"{counted(len(usable), 'local control')} can be used, and {LEAST_LOCAL} are needed"
        )
    rows = np.array([row for _, row in usable])
    values = np.array([reference.values(person) for person, _ in usable])
    odds = reference.odds
    if odds:
        local = odds.log_odds(np.array([next(person.features()) for person, _ in usable]), rows)
        odds = replace(odds, intercept=float(odds.intercept + odds.usual - local.mean()))
    normal = reference.normal.recalibrated(rows, values)
    return replace(reference, predictors=predictors, normal=normal, odds=odds)
