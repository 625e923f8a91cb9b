"""From a study and its controls to norms."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..analysis.formula import terms_of
from ..analysis.pairs import paired, partner_rows
from ..analysis.sample import Sample, samples
from ..analysis.subsets import chosen
from ..errors import InputError, counted
from ..findings import Finding
from ..io.storage import digest, file_digest
from ..options import takes
from ..roster.options import TableOptions
from ..stats.fields import Field
from ..stats.normative import Normal, Scores
from ..study.finished.model import Study, releases_of
from ..study.folder.manifest import StudyLike, one_study
from .classifier import trained_odds, two_classes
from .model import ASYMMETRY, Norms, Reference, side_of
from .options import ControlOptions, NormsOptions
from .predictors import Predictors

EVERYONE = ("all",)
LEAST_IN_A_TEMPLATE = 5  # cases; the mean of fewer is too like one of them to be shared
OWN_TEMPLATE = Finding(
    "norms.private",
    "check",
    "the file holds the template that you gave the study, so do not share it if that is one "
    "person's shape",
)


@takes(NormsOptions, TableOptions)
def make_norms(study: StudyLike, **options: Any) -> Norms:
    """Find what is usual among a study's controls, for `assess` to compare new people with.

    Each side has its own norms, from one scan of each subject or family.

    Args:
        study: A study of one structure, or its folder.
        **options: Those below. `controls` is needed.

    Raises:
        InputError: There are too few controls, or the formula cannot be estimated.
    """
    settings, table = NormsOptions.of(options), TableOptions.of(options)
    conditions = control_conditions(settings)
    whole = samples(one_study(study), table)[0]
    study = whole.study
    frame = _frame(study)
    everyone = chosen(whole, settings.where, "where").included
    columns = [name for term in terms_of(settings.formula) for name in term.columns]
    controls = chosen(everyone, conditions, "controls")
    classes, labels = (
        two_classes(everyone, controls, settings.classify) if settings.classify else ([], {})
    )

    references: dict[str, Reference] = {}
    findings = [
        *whole.findings,
        *[OWN_TEMPLATE] * (study.template is not None and not study.template.cases),
    ]
    refusals = []
    for side in _sides(controls):
        try:
            own = _one_each(_of_side(controls, side).complete_in(columns))
            reference = _reference(own, settings.formula)
            if settings.classify and side != ASYMMETRY:
                training = _one_each(
                    _of_side(everyone, side).complete_in([*columns, settings.classify])
                )
                odds, notes = trained_odds(training, labels, reference.predictors)
                reference = replace(reference, odds=odds)
                findings += notes
        except InputError as error:
            refusals.append(error.about(side) if side else error)
        else:
            references[side] = reference
            findings += _left_out(own, side)
    if not references.keys() - {ASYMMETRY}:
        raise refusals[0]
    findings += map(side_without_norms, refusals)
    tuned = study.weights if study.settings.model else ""
    table_digest = table.table and file_digest(Path(table.table))
    source = digest([study.fits_digest, settings.record(), table_digest])
    methods = study.representation.fitting_methods(
        f"SkeletalLearning {releases_of(study.included)}"
    )
    return Norms(
        frame, study.structure or "", tuned, references, classes, source, methods, tuple(findings)
    )


def control_conditions(options: ControlOptions) -> tuple[str, ...]:
    """There is no default, since patients among the controls would hide what is looked for."""
    if not options.controls:
        raise InputError("say who the controls are, as group=control or as all", "controls")
    return () if options.controls == EVERYONE else options.controls


def side_without_norms(refusal: InputError) -> Finding:
    """The finding for a side that was refused, while another has norms."""
    return Finding("model.too_few", "check", f"there are no norms for {refusal.message}")


def _frame(study: Study) -> Study:
    """All that a new case is fitted by, without any trace of the study's own cases or files."""
    template = study.template
    if template is None or study.mean is None:
        raise InputError("the study has no fitted case")
    if 0 < template.cases < LEAST_IN_A_TEMPLATE:
        raise InputError(
            f"the study's template is the mean of only {counted(template.cases, 'case')}, whose "
            "shapes the norms would give away; run the study again without its reference"
        )
    return Study(
        folder=Path(),
        settings=replace(study.settings, model=None, device="cpu"),
        results=[],
        mean=study.mean,
        template=replace(template, sources=(), cases=template.cases or len(study.included)),
        provenance={"SkeletalLearning": releases_of(study.included)},
        target=study.mean if study.target is None else study.target,
    )


def _sides(controls: Sample) -> list[str]:
    has_pairs = bool(partner_rows([result.case for result in controls.results]))
    return [*sorted(set(map(side_of, controls.results))), *[ASYMMETRY] * has_pairs]


def _of_side(sample: Sample, side: str) -> Sample:
    """With nobody yet left out."""
    sample = replace(sample, left_out={})
    if side == ASYMMETRY:
        return paired(sample)
    return sample.only([row for row, own in enumerate(sample.results) if side_of(own) == side])


def _one_each(sample: Sample) -> Sample:
    """The earliest scan of each subject or family, so that the rows are independent."""
    in_time = np.argsort(sample.scan_times, kind="stable")
    firsts = set(in_time[np.unique(sample.cluster_numbers[in_time], return_index=True)[1]].tolist())
    reason = f"another scan of its {sample.cluster_names[0]} is used"
    return sample.without(["" if row in firsts else reason for row in range(len(in_time))])


def _reference(controls: Sample, formula: str) -> Reference:
    predictors, basis = Predictors.of(controls, formula)
    data = controls.study.data
    names = [] if controls.is_paired else list(data.maps)
    maps = list(map(controls.map, names))
    normal = Normal.of(basis, [*maps, Field(np.column_stack(list(controls.measures.values())))])
    boundary = data.mean.boundary
    scores = Scores.of(basis, maps, boundary.vertex_areas / boundary.area)
    return Reference(predictors, names, list(controls.measures), normal, scores)


def _left_out(used: Sample, side: str) -> list[Finding]:
    norms = f"the {side} norms" if side else "the norms"
    return [
        Finding("model.too_few", "note", f"{counted(count, 'case')} left out of {norms}: {reason}")
        for reason, count in Counter(used.left_out.values()).items()
    ]
