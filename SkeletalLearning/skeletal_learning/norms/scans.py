"""New scans, each fitted alone in the frame of some norms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.sample import Sample
from ..analysis.subsets import conditions
from ..errors import InputError, listed
from ..findings import Finding
from ..io.storage import file_digest
from ..progress import Progress
from ..roster.cases import Case, named
from ..roster.cells import comparable
from ..roster.contents import Contents
from ..roster.gathering import gather
from ..roster.options import CaseOptions
from ..sides import SIDE_WORDS
from ..study.finished.model import CaseResult, Study
from ..study.run.placing import placed_alone
from ..surface.selection import Selection
from ..version import __version__
from .model import Norms, side_of
from .options import AssessOptions


def listed_cases(
    paths: Sequence[Path], norms: Norms, options: Mapping[str, Any], progress: Progress
) -> tuple[list[Case], list[Finding]]:
    """The cases of these inputs, found as a study's are. Nothing is fitted."""
    choosing = CaseOptions.of(options)
    roster = gather(paths, Selection.of(options), choosing).completed([], choosing, Contents())
    structures = {name.casefold() for name in [*roster.structures, norms.structure] if name}
    if len(structures) > 1:
        raise InputError(
            f"norms are of one structure, and here there are {listed(sorted(structures))}"
        )
    cases = _of_one_person(named(roster.cases), AssessOptions.of(options).person)
    progress("roster", 0, 0, replace(roster, cases=cases).summary())
    described = Sample.of(norms.frame, list(map(CaseResult, cases)))
    reference = next(iter(norms.references.values()))
    needed = [name for name in reference.predictors.columns if name not in reference.measures]
    lacking = [
        name for name in [*needed, *["side"] * norms.has_sides] if not described.has_value(name)
    ]
    if lacking:
        needs = f"these norms need each scan's {' and '.join(lacking)}"
        raise InputError(f"{needs}; give a table, or one person's values", "person")
    return cases, [*roster.findings, *_release_findings(norms)]


def fitted(
    cases: Sequence[Case], norms: Norms, options: AssessOptions, progress: Progress
) -> Study:
    """A study of the cases, in which none has had any effect on another."""
    weights = file_digest(Path(options.model)) if options.model else ""
    if not (weights.startswith(norms.tuned_weights) and bool(weights) == bool(norms.tuned_weights)):
        made_with = f"fine-tuned weights whose SHA-256 starts {norms.tuned_weights}"
        raise InputError(
            f"these norms need {made_with if norms.tuned_weights else 'the shipped weights'}",
            "model",
        )
    frame = replace(norms.frame, settings=replace(norms.frame.settings, model=options.model))
    # Visits would share a sheet, and a side would give one to a template that has none.
    bare = [
        replace(case, covariates={}, side=case.side if norms.has_sides else "") for case in cases
    ]
    study = placed_alone(bare, frame, options.jobs, progress)
    results = [replace(result, case=case) for result, case in zip(study.results, cases)]
    return replace(study, results=results)


def reference_name(norms: Norms, result: CaseResult) -> str:
    """The side whose norms a fitted case is compared with."""
    if result.why_left_out:
        raise InputError(result.why_left_out.replace("left out of the statistics", "held back"))
    if norms.has_sides and not result.case.side:
        raise InputError("it has no value for side")
    side = (
        result.case.side
        if norms.has_sides
        else side_of(replace(result, case=replace(result.case, side="")))
    )
    if side not in norms.references:
        raise InputError(
            f"there are no norms for the {side} side"
            if norms.has_sides
            else "it looks like a mirror image of the controls, so it may be of the other side"
        )
    return side


def _of_one_person(cases: list[Case], person: Sequence[str]) -> list[Case]:
    """The cases, with the values that were given in place of a table."""
    if not person:
        return cases
    values = {}
    for name, given in conditions(person, "person").items():
        if len(given) > 1:
            raise InputError(f"{name} has several values: {listed(given)}", "person")
        values[name] = given[0]
    word = next((values.pop(name) for name in list(values) if name.casefold() == "side"), "")
    if word and word.casefold() not in SIDE_WORDS:
        raise InputError(f"the side must be left or right, not {word!r}", "person")
    side = SIDE_WORDS.get(word.casefold(), "")
    for case in cases:
        for name, value in {**values, "side": side}.items():
            if (
                value
                and case.cell(name)
                and comparable(name, case.cell(name)) != comparable(name, value)
            ):
                raise InputError(
                    f"the {name} of {case.id} is already {case.cell(name)!r}", "person"
                )
    sides = [case.side or side for case in cases]
    if (
        len(set(sides)) < len(cases)
        or len({case.subject for case in cases if case.has_subject}) > 1
    ):
        raise InputError("one person's values were given for several scans; use a table", "person")
    subject = {"subject": cases[0].subject or cases[0].scan_name}
    return [
        replace(case, side=own, covariates=subject | case.covariates | values)
        for case, own in zip(cases, sides)
    ]


def _release_findings(norms: Norms) -> list[Finding]:
    release = norms.frame.provenance["SkeletalLearning"]
    message = (
        f"the controls were fitted by release {release}, whose fits may differ a little from this "
        "one's; local controls would allow for that"
    )
    return [Finding("run.release", "check", message)] if release != __version__ else []
