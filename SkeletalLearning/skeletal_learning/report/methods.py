"""How a study's shapes were made, for a paper."""

from __future__ import annotations

from collections.abc import Sequence

from ..errors import counted
from ..grouping import grouped
from ..study.finished.model import CaseResult, Study, releases_of


def shape_methods(study: Study, used: Sequence[CaseResult]) -> str:
    """Every number in it is of the cases that are used."""
    representation = study.representation
    sides = [side for side in ("left", "right") if any(own.case.side == side for own in used)]
    structure = f"The structure was the {' and '.join(sides)}{' ' * bool(sides)}{study.structure}."
    mirrored = sum(result.mirrored for result in used)
    were = f"{mirrored:,} {'was' if mirrored == 1 else 'were'}"
    onto = f" onto the {study.side} side" if study.side else " to match the others"
    size = "removed" if study.settings.scale else "kept"
    sentences = [
        structure if study.structure else "",
        representation.fitting_methods(f"SkeletalLearning {releases_of(used)}"),
        f"Of the {counted(len(used), 'case')} used, {were} mirrored{onto}." if mirrored else "",
        "The left and the right cases already had the same hand."
        if study.template and study.template.sides_are_alike
        else "",
        f"The {representation.plural} were aligned by Procrustes analysis, with size {size}.",
        _of_visits(study, used),
        representation.thickness_methods,
    ]
    return " ".join(filter(None, sentences))


def _of_visits(study: Study, used: Sequence[CaseResult]) -> str:
    series = grouped(
        (own for own in used if own.case.time is not None), lambda own: own.case.series
    )
    visits = [result for results in series.values() if len(results) > 1 for result in results]
    alone = sum(not (result.fit and result.fit.shares_a_sheet) for result in visits)
    if alone == len(visits):
        return "Each of a subject's visits was fitted and aligned on its own." if visits else ""
    as_one = (
        "and scaled as one, so a change of size between them remains"
        if study.settings.scale
        else "as one"
    )
    exceptions = f" Of the {len(visits):,} visits, {alone:,} had no part in that."
    shared = f"A subject's visits shared {study.representation.visit_methods}"
    return f"{shared}, and were aligned {as_one}.{exceptions if alone else ''}"
