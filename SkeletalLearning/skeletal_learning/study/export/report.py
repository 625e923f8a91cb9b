"""A study's report: one HTML file that needs no network."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template

from ...findings import VERDICTS
from ..model import CaseResult, Study
from .pictures import THICKNESS_COLOURS, mean_picture


def _image(jpeg: bytes, text: str, attributes: str = "") -> str:
    return f'<img src="data:image/jpeg;base64,{b64encode(jpeg).decode()}" alt="{escape(text)}" {attributes}>'


def _items(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>" if items else "<p>None.</p>"


def _case(result: CaseResult) -> str:
    case = result.case
    facts = []
    measured = result.measures
    if measured:
        facts.append(
            "length {length_mm:.3g} mm, width {width_mm:.3g} mm, thickness {mean_thickness_mm:.3g} mm".format(
                **measured
            )
        )
    if result.fit:
        quality = result.fit.quality
        facts.append(
            f"boundary error {quality.mean_distance_mm:.2g} mm, at worst {quality.max_distance_mm:.2g} mm"
        )
    tags = [
        case.group,
        case.side,
        "mirrored" * result.mirrored,
        "outlier in shape" * result.outlier,
    ]
    picture = result.fit.picture if result.fit else b""
    return (
        f'<article class="{result.verdict}">'
        + (
            _image(picture, case.id, 'width="510" height="96" loading="lazy"')
            if picture
            else '<div class="blank">no fit</div>'
        )
        + f'<div><h3><span class="badge {result.verdict}">{result.verdict}</span> {escape(case.id)}'
        + "".join(f' <span class="tag">{escape(tag)}</span>' for tag in tags if tag)
        + "</h3>"
        + (f"<p>{escape(result.reason)}</p>" if result.verdict != "good" else "")
        + f'<p class="quiet">{"<br>".join(facts) or escape(str(case.path))}</p></div></article>'
    )


def _mean(study: Study) -> str:
    mean = study.mean_srep
    if mean is None:
        return "<p>No case was fitted.</p>"
    ramp = ",".join("rgb({},{},{})".format(*colour) for colour in THICKNESS_COLOURS)
    return (
        _image(mean_picture(mean), "The mean sheet, coloured by thickness", 'class="mean"')
        + f'<p>{mean.thickness.min():.3g} mm <span class="ramp" style="background:linear-gradient(90deg,{ramp})"></span> '
        + f"{mean.thickness.max():.3g} mm. Seen from the up side and edge on; line 0 leaves the left end.</p>"
    )


def _method(study: Study) -> str:
    settings = study.settings
    results = study.results
    mirrored = sum(result.mirrored for result in results)
    return (
        f"S-reps of {settings.lines} lines and {settings.steps} steps were predicted by a PointNet++ network"
        + (" and refined against each surface" if settings.refine else "")
        + ". Each grid was labelled to match the cohort's mean"
        + (", and fitted again starting from it" if settings.refit and settings.refine else "")
        + (f". {mirrored} cases were mirrored" if mirrored else "")
        + f". They were aligned by Procrustes analysis, with size {'removed' if settings.scale else 'kept'}. "
        + f"Thickness is the sum of the up and down spokes' lengths. {sum(each.included for each in results)} "
        + f"of {len(results)} cases are included in the statistics files."
    )


def report_html(study: Study, lists: Sequence[str], remarks: Sequence[str]) -> str:
    """The page. `lists` and `remarks` are about SlicerSALT's files."""
    ordered = study.worst_first()
    return Template((files(__package__) / "report.html").read_text(encoding="utf-8")).substitute(
        title=escape(study.folder.name),
        total=len(ordered),
        counts=" ".join(
            f'<span class="badge {each}">{study.count(each)} {each}</span>' for each in VERDICTS
        ),
        mean=_mean(study),
        outliers=_items(
            f"{each.case.id}: {each.distance_to_mean_mm:.3g} mm from the mean"
            for each in ordered
            if each.outlier
        ),
        cleaned=_items(
            f"{each.case.id}: {note}"
            for each in study.results
            if each.fit
            for note in each.fit.quality.notes
        ),
        method=escape(_method(study)),
        versions=escape(
            "; ".join(f"{name} {version}" for name, version in study.provenance.items())
        ),
        salt=_items([*(f"slicersalt/{name}" for name in lists), *remarks]),
        cases="\n".join(map(_case, ordered)),
    )
