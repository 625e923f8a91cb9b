"""A section's figures, with their captions, as files for print."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Union

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure

from ...analysis.results import Analysis, Classification
from ...analysis.sample import Sample
from ...study.finished.modes import LEAST_CASES
from ..maps import SurfaceMap, about_zero
from .lettering import make_legible
from .options import FigureOptions
from .plots import asymmetry_plot, case_plots, roc_plot, scree_plot, site_plot
from .power_plots import power_plots
from .profile_plots import MOST_CARRIED, MOST_CONTRASTS, carried_plot, profile_plots
from .sections import Section
from .surface_figures import PAGE_WIDTH, SurfacePainter

FIGURE_FORMATS = ("png", "pdf")
FIGURES = {  # and the kind of answer that each needs
    "effects": "model",
    "cases": "model",
    "profiles": "model",
    "carried": "model",
    "power": "model",
    "asymmetry": None,
    "roc": "classification",
    "sites": "classification",
    "pattern": "classification",
    "reliability": "reliability",
    "scree": None,
}
OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=OKABE_ITO),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 8,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 300,
    "text.parse_math": False,  # a user's $ is a dollar
}
MOST_NUMBERED = 12  # regions of one map
Drawing = Union[Figure, list[SurfaceMap]]
Captioned = tuple[str, Drawing, str]  # a name, what to draw, and its caption


@dataclass(frozen=True)
class Printed:
    """A figure's caption, its share of a page's width, its content in each format, and its maps."""

    caption: str
    width: float
    files: dict[str, bytes]
    maps: list[SurfaceMap]


def printed_figures(section: Section, options: FigureOptions) -> dict[str, Printed]:
    """Each of a section's figures, by its name."""
    printed = {}
    with matplotlib.style.context(STYLE, after_reset=True):
        painter = SurfacePainter(section.study, options.views)
        for name, drawing, caption in _figures(section, options):
            maps = drawing if isinstance(drawing, list) else []
            figure = drawing if isinstance(drawing, Figure) else painter.figure(maps)
            if any(section.study.data.surface_of(shown.name).is_inner for shown in maps):
                caption += " Thickness is drawn on the sheet, where it is measured."
            caption += make_legible(figure)
            files = {kind: _saved(figure, kind) for kind in FIGURE_FORMATS}
            printed[name] = Printed(caption, figure.get_figwidth() / PAGE_WIDTH, files, maps)
    return printed


def _saved(figure: Figure, kind: str) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=kind)
    figure.set_layout_engine("none")  # it is laid out now
    return buffer.getvalue()


def _of_model(analysis: Analysis, options: FigureOptions) -> Iterator[Captioned]:
    alpha = analysis.options.alpha
    yield "effects", list(_effect_maps(analysis, options)), _effects_caption(analysis)
    caption = "Each case's values, not adjusted for other terms."
    if analysis.regions:
        caption += (
            " A region was chosen by this same test, so its plot describes the effect and "
            "overstates its size."
        )
    yield "cases", case_plots(analysis), caption
    caption = (
        "Above are the means along the shape, not adjusted for other terms. Below is the effect "
        f"with its corrected 95 % interval, and a dot wherever corrected p ≤ {alpha:g}."
    )
    yield "profiles", profile_plots(analysis), caption
    if analysis.carried:
        caption = (
            "The effects on the carried measures, with their corrected 95 % intervals. A filled "
            f"dot has corrected p ≤ {alpha:g}. At most the {MOST_CARRIED} strongest are shown."
        )
        yield "carried", carried_plot(analysis), caption
    if share := analysis.options.power:
        caption = (
            f"The power of a new study to detect {100 * share:g} % of the effect. Plan "
            "by the solid line, which allows for this study's having overstated it."
        )
        yield "power", power_plots(analysis), caption


def _of_classification(classified: Classification) -> Iterator[Captioned]:
    baseline, other = classified.classes
    telling = f"Telling {other} from {baseline}"
    if classified.sites:
        caption = f"{telling}, with each {classified.options.validate_by} held out in turn."
        yield "sites", site_plot(classified), f"{caption} The lines are 95 % intervals."
    else:
        yield "roc", roc_plot(classified), f"{telling}, on held-out subjects."
    rows = [
        SurfaceMap(
            name,
            _title(classified.sample, name, f"towards {other}"),
            "mm per SD",
            values,
            about_zero(values),
        )
        for name, values in classified.patterns.items()
    ]
    caption = (
        "What tells them apart: how the shape changes with one standard deviation of the "
        "held-out score."
    )
    yield "pattern", rows, caption


def _figures(section: Section, options: FigureOptions) -> Iterator[Captioned]:
    if section.analysis:
        yield from _of_model(section.analysis, options)
    if section.classification:
        yield from _of_classification(section.classification)
    if section.pairs:
        caption = (
            "Each pair's asymmetry index, and the median. A positive one is larger on the left."
        )
        yield "asymmetry", asymmetry_plot(section.pairs), caption
    if section.reliability:
        rows = [
            SurfaceMap(
                name,
                _title(section.reliability.sample, name, "reliability"),
                "ICC",
                own.icc,
                (0, 1),
            )
            for name, own in section.reliability.maps.items()
        ]
        yield "reliability", rows, "The intraclass correlation of repeated scans."
    if len(section.study.data.ids) >= LEAST_CASES:
        yield (
            "scree",
            scree_plot(section.study.modes),
            "The study's modes of variation. Its own report shows their shapes.",
        )


def _title(sample: Sample, name: str, words: str) -> str:
    return f"{sample.title(name).capitalize()}: {words} (n = {len(sample.ids):,})"


def _effects_caption(analysis: Analysis) -> str:
    thinner = ", and negative thickness is thinner" if "thickness" in analysis.maps else ""
    on_the_left = ", on the left against the right" if analysis.sample.is_paired else ""
    is_tfce = analysis.options.correction == "tfce"
    level = f"corrected p ≤ {analysis.options.alpha:g}{' by TFCE' * is_tfce}"
    sentences = [
        f"The effect of {analysis.model.title} on the mean shape.",
        f"Negative displacement is inward{thinner}{on_the_left}.",
        f"Points with {level} are outlined and in full colour, and the rest are faded. The "
        "numbers are those of the table of regions."
        if analysis.regions
        else f"No point has {level}, so all are faded.",
    ]
    if analysis.regions and is_tfce:
        sentences.append("TFCE says that a region holds an effect, but not where in it.")
    if len(analysis.model.contrasts) > MOST_CONTRASTS:
        sentences[1] = "This is the overall test. Each contrast's map is in vertices.csv."
    elif analysis.has_several_contrasts:
        sentences.append(
            "The overall test says only that some contrast is not zero. Each contrast has its own "
            "p, corrected over all of them, and they share one colour scale."
        )
    return " ".join(sentences)


def _effect_maps(analysis: Analysis, options: FigureOptions) -> Iterator[SurfaceMap]:
    """The F of any overall test, and each contrast's effect unless there are too many."""
    model, alpha = analysis.model, analysis.options.alpha
    for name, of_term in analysis.maps.items():
        measured = analysis.sample.study.data.surface_of(name).vertices
        for contrast, effects in analysis.tests(of_term).items():
            numbered = [
                (number, region.vertices)
                for number, region in enumerate(analysis.regions, 1)
                if (region.map, region.contrast) == (name, contrast)
            ]
            tested = effects.p, alpha, dict(numbered[:MOST_NUMBERED])
            if effects.contrasts:
                title = _title(model.sample, name, f"the overall test of {model.title}")
                limits = 0.0, about_zero(effects.robust_f[measured])[1]
                yield SurfaceMap(name, title, "F", effects.robust_f, limits, *tested)
            elif len(of_term.contrasts) <= MOST_CONTRASTS:
                title = _title(model.sample, name, model.meanings[contrast].title)
                limits = about_zero(of_term.effect[..., measured], options.reach(name))
                yield SurfaceMap(name, title, "mm", effects.effect, limits, *tested)
