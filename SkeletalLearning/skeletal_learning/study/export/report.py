"""The report of a study, and that of several structures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...errors import counted
from ..model import CaseResult, Studies, Study
from .mode_files import shown_modes
from .pages import page, page_pieces
from .panels import MeanPanels, ModePanels

PICTURED = 500  # cases; more would make the page too large to open
LISTED = 10_000  # cases in the table; more would make it slow


def report_html(study: Study, lists: Sequence[str], remarks: Sequence[str]) -> Iterator[str]:
    """The page, in pieces. `lists` and `remarks` are about SlicerSALT's files."""
    results = study.results
    return page_pieces(
        "study.html",
        study=study,
        mean=_mean_panels(study),
        modes=shown_modes(study) and ModePanels(study, shown_modes(study)),
        left_out=left_out(study),
        outliers=[
            f"{result.case.id}: {result.distance_to_mean_mm:.3g} mm from the mean"
            for result in results
            if result.outlier
        ],
        cleaned=[
            f"{result.case.id}: {note}"
            for result in results
            if result.fit
            for note in result.fit.quality.notes
        ],
        salt=[*(f"slicersalt/{name}" for name in lists), *remarks],
        method=method(study),
        included=sum(result.included for result in results),
        columns=[
            name
            for name in ("subject", "side", "group")
            if any(getattr(result.case, name) for result in results)
        ],
        pictured=PICTURED,
        listed=LISTED,
        remarks=_remarks,
    )


def overview_html(studies: Studies) -> str:
    """The page above the structures' own."""
    structures = [
        {
            "name": name,
            "link": f"{study.folder.name}/report.html",
            "study": study,
            "mean": _mean_panels(study),
            "left_out": left_out(study),
        }
        for name, study in studies.items()
    ]
    return page("overview.html", studies=studies, structures=structures)


def left_out(study: Study) -> list[str]:
    """Each case that does not count in the statistics, and why."""
    return [
        f"{result.case.id}: {result.why_left_out}"
        for result in study.results
        if not result.included
    ]


def method(study: Study) -> str:
    """How the s-reps were made, for a paper."""
    settings = study.settings
    mirrored = sum(result.mirrored for result in study.results)
    size = "removed" if settings.scale else "kept"
    version = study.provenance.get("SkeletalLearning", "")
    sentences = [
        f"S-reps of {settings.lines} lines and {settings.steps} steps were predicted by a network"
        + (" and refined against each surface" if settings.refine else "")
        + f" (SkeletalLearning {version}).",
        "Each grid was labelled to match the cohort's mean"
        + (", and fitted again starting from it." if settings.refit and settings.refine else "."),
        f"Mirror images were used for {counted(mirrored, 'case')}." if mirrored else "",
        "The left and the right cases already had the same hand."
        if study.template and study.template.sides_are_alike
        else "",
        f"The s-reps were aligned by Procrustes analysis, with size {size}.",
        "A subject's visits shared one sheet and one set of spoke directions, and were aligned "
        + (
            "and scaled as one, so a change of size between them remains."
            if settings.scale
            else "as one."
        )
        if study.has_visits
        else "",
        "Thickness is the sum of the up and down spokes' lengths.",
    ]
    return " ".join(filter(None, sentences))


def _mean_panels(study: Study) -> MeanPanels | None:
    mean = study.mean_srep
    return MeanPanels(study, mean) if mean else None


def _remarks(result: CaseResult) -> str:
    remarks = [
        f"excluded: {result.case.exclude}" if result.case.exclude else "",
        result.reason if result.verdict != "good" else "",
        "outlier in shape" if result.outlier else "",
        "mirrored" if result.mirrored and not result.case.side else "",
    ]
    return "; ".join(filter(None, remarks))
