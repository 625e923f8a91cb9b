"""The report of a study, and that of several structures."""

from __future__ import annotations

from collections.abc import Iterator

from ..errors import counted
from ..study.finished.model import CaseResult, Studies, Study, releases_of
from ..study.folder.writing import Reports
from .pages import page_pieces
from .panels import MeanPanels, ModePanels

PICTURED = 500  # cases; more would make the page too large to open
LISTED = 10_000  # cases in the table; more would make it slow
MEASURES = {
    "length_mm": "Length (mm)",
    "width_mm": "Width (mm)",
    "mean_thickness_mm": "Thickness (mm)",
    "volume_mm3": "Volume (mm³)",
    "area_mm2": "Area (mm²)",
}


def report_html(study: Study) -> Iterator[str]:
    """The page, in pieces."""
    lists, remarks = study.lists()
    results = study.results
    return page_pieces(
        "study.html",
        study=study,
        mean=_mean_panels(study),
        modes=study.shown_modes and ModePanels(study),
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
        salt=[*lists, *remarks],
        method=method(study),
        included=len(study.included),
        columns=[
            name
            for name in ("subject", "side", "group")
            if any(getattr(result.case, name) for result in results)
        ],
        measures={
            name: heading
            for name, heading in MEASURES.items()
            if name in study.representation.measure_names
        },
        pictured=PICTURED,
        listed=LISTED,
        remarks=_remarks,
    )


def overview_html(studies: Studies) -> Iterator[str]:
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
    return page_pieces("overview.html", studies=studies, structures=structures)


def left_out(study: Study) -> list[str]:
    """Each case that does not count in the statistics, and why."""
    return [
        f"{result.case.id}: {result.why_left_out}"
        for result in study.results
        if not result.included
    ]


def method(study: Study) -> str:
    """How the shapes were made, for a paper."""
    settings = study.settings
    representation = study.representation
    mirrored = sum(result.mirrored for result in study.results)
    size = "removed" if settings.scale else "kept"
    sentences = [
        representation.fitting_methods(f"SkeletalLearning {releases_of(study.included)}"),
        f"Mirror images were used for {counted(mirrored, 'case')}." if mirrored else "",
        "The left and the right cases already had the same hand."
        if study.template and study.template.sides_are_alike
        else "",
        f"The {representation.plural} were aligned by Procrustes analysis, with size {size}.",
        f"A subject's visits shared {representation.visit_methods}, and were aligned "
        + (
            "and scaled as one, so a change of size between them remains."
            if settings.scale
            else "as one."
        )
        if study.has_visits
        else "",
        representation.thickness_methods,
    ]
    return " ".join(filter(None, sentences))


def _mean_panels(study: Study) -> MeanPanels | None:
    return None if study.mean is None else MeanPanels(study)


def _remarks(result: CaseResult) -> str:
    remarks = [
        f"excluded: {result.case.exclude}" if result.case.exclude else "",
        result.reason if result.verdict != "good" else "",
        "outlier in shape" if result.outlier else "",
        "mirrored" if result.mirrored and not result.case.side else "",
    ]
    return "; ".join(filter(None, remarks))


REPORTS = Reports(report_html, overview_html)
