"""What a run keeps of earlier ones: of the study in its own folder, and of a reference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...errors import InputError, counted, listed
from ...findings import Finding
from ...geometry.arrays import Points
from ...io.overwriting import Protection
from ...roster.cases import Case
from ...roster.gathering import Request
from ...version import __version__
from ..finished.model import CaseResult, Study
from ..folder.manifest import read_study
from ..options import StudyOptions
from ..seam.protocols import Fitter
from ..seam.template import Template
from .inputs import Inputs

LARGE_STUDY = 200  # cases


@dataclass
class Inheritance:
    """Results that stand without being fitted again, and what holds the others to them.

    Attributes:
        kept: Those results, by ID.
        template: The one to refit from, if the run is not to find its own.
        mean: The study's, if the run is not to find its own.
        target: What to align to: always if there is a `mean`, and otherwise while it is near.
        findings: What the user should hear of it.
    """

    kept: dict[str, CaseResult] = field(default_factory=dict)
    template: Template | None = None
    mean: Points | None = None
    target: Points | None = None
    findings: list[Finding] = field(default_factory=list)


def from_reference(
    path: Path, options: StudyOptions, fitter: Fitter, inputs: Inputs, protection: Protection
) -> Inheritance:
    """A finished study's mean and the cases that are not given again, or an s-rep as the mean."""
    if not path.is_dir():
        template = fitter.read_template(path)
        return Inheritance(template=template, mean=template.points, target=template.points)
    study = read_study(path)
    changed = ", ".join(options.differences(study.settings))
    if changed:
        raise InputError(f"the reference study used other settings ({changed}); give the same ones")
    if study.mean is None:
        raise InputError("the reference study has no fitted case")
    inheritance = Inheritance({}, study.template, study.mean, study.target)
    for result in study.results:
        case = inputs.successor(result)
        if case is None and result.case.id not in inputs.by_id:
            inheritance.kept[result.case.id] = result
        elif not result.finished:
            continue
        elif case is not None and case.path in inputs.errors:
            _keep_without_input(inheritance, result, case, inputs)
        elif case is not None and inputs.is_unchanged(result, case):
            if case.is_placed_like(result.case) and not _has_other_visits(case, study, inputs):
                inheritance.kept[case.id] = replace(result, case=case)
        elif case is not None:
            protection.require_consent(
                f"the reference study's case {result.case.id!r} is from a file that has changed"
            )
        else:
            raise InputError(
                f"the reference study already has the id {result.case.id!r}, for another object; "
                "give ids in a table"
            )
    release = study.provenance.get("SkeletalLearning")
    if inheritance.kept and release != __version__:
        origin = f"the reference's cases keep the fits of release {release}"
        message = f"{origin}, which differ a little from this one's; adjust for that in statistics"
        inheritance.findings.append(Finding("run.release", "check", message))
    return inheritance


def continue_study(
    last: Study,
    request: Request,
    options: StudyOptions,
    inputs: Inputs,
    inheritance: Inheritance,
    protection: Protection,
) -> None:
    """Account for each finished case of the folder's last study, or refuse to lose any.

    One whose input has gone joins the `inheritance`, and the study then keeps its template. So
    does a large study, until it has doubled, which spares fitting its cases again. That one also
    keeps its target, which spares writing their files again.
    """
    can_keep = not options.differences(last.settings) and _is_the_same(
        inheritance.template, last.template
    )
    lost = []
    changed = False
    for result in last.results:
        if result.matrix is None or _is_kept(result, inheritance):
            continue
        case = inputs.successor(result)
        if case is not None and case.path in inputs.contents:
            changed |= case.side != result.case.side
            if result.content and not inputs.is_unchanged(result, case):
                message = f"{case.id}: its file has changed, so it was fitted again"
                inheritance.findings.append(Finding("run.changed", "note", message))
            continue
        if case is None and not protection.overwrite:
            case = _gone_from_its_folder(result.case, request, inputs)
        if case is not None and can_keep and result.fit and case.is_placed_like(result.case):
            _keep_without_input(inheritance, result, case, inputs)
            inheritance.template = last.template
        else:
            lost.append(result.case.id)
    require_no_loss(last, lost, "drop or replace", protection)
    is_settled = last.template and LARGE_STUDY <= last.template.cases >= len(inputs.by_id) / 2
    if can_keep and is_settled and not (lost or changed):
        inheritance.template = last.template
        if inheritance.mean is None:
            inheritance.target = last.target


def require_still_finished(
    last: Study, results: Sequence[CaseResult], inputs: Inputs, protection: Protection
) -> None:
    """Refuse to replace a finished case by a failure."""
    failed = {result.case.id: result for result in results if not result.finished}
    successors = [inputs.successor(result) for result in last.results if result.matrix is not None]
    lost = [
        f"{case.id}: {failed[case.id].reason}" for case in successors if case and case.id in failed
    ]
    require_no_loss(last, lost, "leave no result for", protection)


def require_no_loss(last: Study, lost: Sequence[str], verb: str, protection: Protection) -> None:
    """Refuse to lose any finished case, unless the user allows it."""
    if lost:
        cases = counted(len(lost), "finished case")
        protection.require_consent(f"this would {verb} {cases} in {last.folder}: {listed(lost, 5)}")


def _is_the_same(wanted: Template | None, last: Template | None) -> bool:
    return wanted is None or (last is not None and np.array_equal(wanted.points, last.points))


def _has_other_visits(case: Case, study: Study, inputs: Inputs) -> bool:
    """Whether the visits that the case would now share a sheet with are not the study's."""
    if case.time is None:
        return False
    visits = inputs.visits[case.subject]
    excluded = {name for name in visits if inputs.by_id[name].exclude}
    return not visits <= study.ids or excluded != visits & study.excluded_ids


def _is_kept(result: CaseResult, inheritance: Inheritance) -> bool:
    kept = inheritance.kept.get(result.case.id)
    return kept is not None and kept.key == result.key


def _gone_from_its_folder(case: Case, request: Request, inputs: Inputs) -> Case | None:
    """The case, if the run would have had it again but that its file is no longer there."""
    is_meant = bool(set(case.path.parents) & set(request.folders)) and case.id not in inputs.by_id
    chosen = request.selection
    same_object = chosen is None or chosen.suited_to(case.path).means_the_same(case.selection)
    return case if is_meant and same_object and not case.path.exists() else None


def _keep_without_input(
    inheritance: Inheritance, result: CaseResult, case: Case, inputs: Inputs
) -> None:
    inheritance.kept[case.id] = replace(result, case=case)
    error = inputs.errors.get(case.path)
    cause = error.message if error else "there is no such file"
    message = f"{case.id} keeps its earlier result, since {case.path} cannot be read: {cause}"
    inheritance.findings.append(Finding("run.missing", "check", message))
