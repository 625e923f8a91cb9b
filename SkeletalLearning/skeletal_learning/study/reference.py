"""Adding cases to a finished study."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from ..srep.grid import Grid
from ..srep.interpolation import resample_control_points
from ..srep.model import SRep
from .cases import Case
from .model import CaseResult, Study
from .options import Settings


def earlier_study(reference: Path, settings: Settings) -> Study:
    """The study to join, or one with no cases whose mean is an s-rep."""
    if not reference.is_dir():
        srep = SRep.load(reference)
        control_points = resample_control_points(
            srep.control_points, srep.grid, Grid(settings.lines, settings.steps)
        )
        return Study(reference, settings, [], control_points, control_points)
    study = Study.load(reference)
    changed = [
        name
        for name, value in vars(settings).items()
        if name != "device" and getattr(study.settings, name) != value
    ]
    if changed:
        raise InputError(
            f"the reference study used other settings ({', '.join(changed)}); give the same ones"
        )
    if study.mean is None:
        raise InputError("the reference study has no fitted case")
    return study


def kept_results(earlier: Study | None, cases: Sequence[Case]) -> list[CaseResult]:
    """The reference study's cases that are not given again."""
    given = {case.id: case for case in cases}
    objects = {(case.path, case.selection) for case in cases}
    kept = []
    for result in earlier.results if earlier else ():
        namesake = given.get(result.case.id)
        if namesake and namesake.path != result.case.path and result.case.path.exists():
            raise InputError(
                f"the reference study already has the id {namesake.id!r}, for another file; give ids in a table"
            )
        if not namesake and (result.case.path, result.case.selection) not in objects:
            kept.append(result)
    return kept
