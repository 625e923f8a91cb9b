"""The report of a study, and that of several structures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..study.finished.model import CaseResult, Studies, Study
from ..study.folder.views import VIEW
from ..study.folder.writing import Reports
from .advice import advice
from .maps import SurfaceMap
from .methods import shape_methods
from .pages import page_pieces
from .panels import MeanPanels, ModePanels
from .viewing import scene

PICTURED = 500  # cases; more would make the page too large to open
ROOM = 200  # rows of a table are on the screen until the user asks for more
LISTED = 10_000  # cases in a table; more would make it slow
MEASURES = {
    "length_mm": "Length (mm)",
    "width_mm": "Width (mm)",
    "mean_thickness_mm": "Thickness (mm)",
    "volume_mm3": "Volume (mm³)",
    "area_mm2": "Area (mm²)",
}
STANDINGS = ("failed", "left out", "check", "excluded", "good")  # in the order of sorting


def report_html(study: Study) -> Iterator[str]:
    """The page, in pieces."""
    lists, remarks = study.lists()
    results = study.results
    worst_first = sorted(study.worst_first(), key=lambda own: STANDINGS.index(standing(own)))
    return page_pieces(
        "study.html",
        has_viewer=study.mean is not None,
        study=study,
        worst_first=worst_first,
        doubtful=[result for result in worst_first if standing(result) != "good"],
        mean=_mean_panels(study),
        modes=study.shown_modes and ModePanels(study),
        scene=_scene(study),
        outliers=[
            f"{result.case.id}: {result.distance_to_mean_mm:.3g} mm from the mean"
            for result in results
            if result.outlier
        ],
        noted=[(result.case.id, note) for result in results for note in result.notes],
        salt=[*lists, *remarks],
        method=shape_methods(study, study.included),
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
        room=ROOM,
        view_file=VIEW.format,
        advice=advice,
        remarks=_remarks,
        **_STANDING,
    )


def overview_html(studies: Studies) -> Iterator[str]:
    """The page above the structures' own."""
    structures = [
        {
            "name": name,
            "link": f"{study.folder.name}/report.html",
            "study": study,
            "mean": _mean_panels(study),
            "left_out": [
                (own.case.id, own.why_left_out) for own in study.results if not own.included
            ],
        }
        for name, study in studies.items()
    ]
    everyone = [result for study in studies.values() for result in study.results]
    return page_pieces(
        "overview.html", studies=studies, structures=structures, everyone=everyone, **_STANDING
    )


def standing(result: CaseResult) -> str:
    """Its verdict, unless it is out of the statistics for another reason than failing."""
    if result.case.exclude:
        return "excluded"
    return "left out" if result.finished and not result.included else result.verdict


def _mean_panels(study: Study) -> MeanPanels | None:
    return None if study.mean is None else MeanPanels(study)


def _scene(study: Study) -> dict[str, Any] | None:
    if study.mean is None:
        return None
    thickness = study.data.mean.thickness
    if thickness is None:
        return scene(study, [], with_modes=True)
    values = study.data.mean.boundary_thickness
    assert values is not None
    limits = float(thickness.min()), float(thickness.max())
    return scene(study, [SurfaceMap("thickness", "Mean thickness", "mm", values, limits)], True)


def _remarks(result: CaseResult) -> str:
    remarks = [
        result.case.exclude,
        result.reason if result.verdict != "good" else "",
        *result.notes_of("case"),
        "outlier in shape" if result.outlier else "",
        "mirrored" if result.mirrored and not result.case.side else "",
    ]
    return "; ".join(filter(None, remarks))


_STANDING = {
    "standing": standing,
    "standings": STANDINGS,
    "each_standing": lambda results: list(map(standing, results)),
}
REPORTS = Reports(report_html, overview_html)
