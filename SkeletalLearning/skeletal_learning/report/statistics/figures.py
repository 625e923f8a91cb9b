"""A section's figures, with their captions, as files for print."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
from cycler import cycler
from matplotlib.figure import Figure

from ...analysis.results import Analysis, Classification
from ...study.finished.modes import LEAST_CASES
from .plots import asymmetry_plot, case_plots, roc_plot, scree_plot, site_plot
from .power_plots import power_plots
from .profile_plots import MOST_CARRIED, MOST_CONTRASTS, carried_plot, profile_plots
from .sections import Section
from .surface_figures import PAGE_WIDTH, SurfaceMap, SurfacePainter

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
Captioned = tuple[str, Figure, str]  # a name, its figure and its caption


@dataclass(frozen=True)
class Printed:
    """A figure's caption, its share of a page's width, and its content in each format."""

    caption: str
    width: float
    files: dict[str, bytes]


def printed_figures(section: Section) -> dict[str, Printed]:
    """Each of a section's figures, by its name."""
    with matplotlib.style.context(STYLE, after_reset=True):
        return {
            name: Printed(
                caption,
                figure.get_figwidth() / PAGE_WIDTH,
                {kind: _saved(figure, kind) for kind in FIGURE_FORMATS},
            )
            for name, figure, caption in _figures(section)
        }


def _saved(figure: Figure, kind: str) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format=kind)
    figure.set_layout_engine("none")  # it is laid out now
    return buffer.getvalue()


def _of_model(analysis: Analysis, painter: SurfacePainter) -> Iterator[Captioned]:
    alpha = analysis.options.alpha
    yield "effects", painter.figure(list(_effect_maps(analysis))), _effects_caption(analysis)
    caption = (
        "Each case's values, not adjusted for other terms. A region was chosen by this same test, "
        "so its plot describes the effect and overstates its size."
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


def _of_classification(classified: Classification, painter: SurfacePainter) -> Iterator[Captioned]:
    baseline, other = classified.classes
    telling = f"Telling {other} from {baseline}"
    if classified.sites:
        caption = f"{telling}, with each {classified.options.validate_by} held out in turn."
        yield "sites", site_plot(classified), f"{caption} The lines are 95 % intervals."
    else:
        yield "roc", roc_plot(classified), f"{telling}, on held-out subjects."
    rows = [
        SurfaceMap(
            f"{classified.sample.title(name).capitalize()}, towards {other}", "mm per SD", values
        )
        for name, values in classified.patterns.items()
    ]
    caption = (
        "What tells them apart: how the shape changes with one standard deviation of the "
        "held-out score."
    )
    yield "pattern", painter.figure(rows), caption


def _figures(section: Section) -> Iterator[Captioned]:
    painter = SurfacePainter(section.study)
    if section.analysis:
        yield from _of_model(section.analysis, painter)
    if section.classification:
        yield from _of_classification(section.classification, painter)
    if section.pairs:
        caption = (
            "Each pair's asymmetry index, and the median. A positive one is larger on the left."
        )
        yield "asymmetry", asymmetry_plot(section.pairs), caption
    if section.reliability:
        maps = section.reliability.maps
        rows = [
            SurfaceMap(
                f"Reliability of {section.reliability.sample.title(name)}",
                "ICC",
                maps[name].icc,
                limits=(0, 1),
            )
            for name in maps
        ]
        yield "reliability", painter.figure(rows), "The intraclass correlation of repeated scans."
    if len(section.study.data.ids) >= LEAST_CASES:
        yield (
            "scree",
            scree_plot(section.study.modes),
            "The study's modes of variation. Its own report shows their shapes.",
        )


def _effects_caption(analysis: Analysis) -> str:
    thinner = ", and negative thickness is thinner" if "thickness" in analysis.maps else ""
    on_the_left = ", on the left against the right" if analysis.sample.is_paired else ""
    by_tfce = (
        " by TFCE, which says that each outlined region holds an effect but not where in it"
        if analysis.options.correction == "tfce"
        else ""
    )
    sentences = [
        f"The effect of {analysis.model.title} on the mean shape.",
        f"Negative displacement is inward{thinner}{on_the_left}.",
        f"The outline holds the points with corrected p ≤ {analysis.options.alpha:g}{by_tfce}.",
    ]
    if len(analysis.model.contrasts) > MOST_CONTRASTS:
        sentences[1] = "This is the overall test. Each contrast's map is in vertices.csv."
    elif analysis.has_several_contrasts:
        sentences.append(
            "The overall test says only that some contrast is not zero. Each contrast is outlined "
            "by its own p, corrected over all of them, and they share one colour scale."
        )
    return " ".join(sentences)


def _effect_maps(analysis: Analysis) -> Iterator[SurfaceMap]:
    """The F of any overall test, and each contrast's effect unless there are too many."""
    for name, of_term in analysis.maps.items():
        shown = analysis.sample.title(name).capitalize()
        reach = max(float(np.abs(of_term.effect).max()), 1e-9)
        for contrast, effects in analysis.tests(of_term).items():
            outline = np.log(analysis.options.alpha / effects.p) + 1e-9
            if effects.contrasts:
                title = f"{shown}: the overall test of {analysis.model.title}"
                limits = 0, max(float(effects.robust_f.max()), 1e-9)
                yield SurfaceMap(title, "F", effects.robust_f, outline, limits)
            elif len(of_term.contrasts) <= MOST_CONTRASTS:
                title = f"{shown}: {contrast}"
                yield SurfaceMap(title, "mm", effects.effect, outline, (-reach, reach))
