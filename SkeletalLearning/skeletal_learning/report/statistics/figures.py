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

from ...analysis.results import Analysis
from ...study.finished.modes import LEAST_CASES
from .plots import case_plots, roc_plot, scree_plot
from .sections import Section
from .surface_figures import PAGE_WIDTH, SurfaceMap, SurfacePainter

FIGURE_FORMATS = ("png", "pdf")
FIGURES = {  # and the kind of answer that each needs
    "effects": "model",
    "cases": "model",
    "roc": "classification",
    "pattern": "classification",
    "reliability": "reliability",
    "scree": None,
}
MOST_CONTRASTS = 6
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


def _figures(section: Section) -> Iterator[tuple[str, Figure, str]]:
    painter = SurfacePainter(section.study)
    analysis = section.analysis
    if analysis:
        yield "effects", painter.figure(list(_effect_maps(analysis))), _effects_caption(analysis)
        yield (
            "cases",
            case_plots(analysis),
            (
                "Each case's values, not adjusted for other terms. "
                "A region was chosen by this same test, "
                "so its plot describes the effect and overstates its size."
            ),
        )
    classified = section.classification
    if classified:
        yield (
            "roc",
            roc_plot(classified),
            f"Telling {classified.classes[1]} from {classified.classes[0]}, on held-out subjects.",
        )
        rows = [
            SurfaceMap(f"{name.capitalize()}, towards {classified.classes[1]}", "mm per SD", values)
            for name, values in classified.patterns.items()
        ]
        yield (
            "pattern",
            painter.figure(rows),
            "What tells them apart: how the shape changes with one standard deviation of the "
            "held-out score.",
        )
    if section.reliability:
        maps = section.reliability.maps
        rows = [
            SurfaceMap(f"Reliability of {name}", "ICC", maps[name].icc, limits=(0, 1))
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
    sentences = [
        f"The effect of {analysis.model.title} on the mean shape.",
        f"Negative displacement is inward{thinner}.",
        f"The outline holds the points with corrected p ≤ {analysis.options.alpha:g}.",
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
        reach = max(float(np.abs(of_term.effect).max()), 1e-9)
        for contrast, effects in analysis.tests(of_term).items():
            outline = np.log(analysis.options.alpha / effects.p) + 1e-9
            if effects.contrasts:
                title = f"{name.capitalize()}: the overall test of {analysis.model.title}"
                limits = 0, max(float(effects.robust_f.max()), 1e-9)
                yield SurfaceMap(title, "F", effects.robust_f, outline, limits)
            elif len(of_term.contrasts) <= MOST_CONTRASTS:
                title = f"{name.capitalize()}: {contrast}"
                yield SurfaceMap(title, "mm", effects.effect, outline, (-reach, reach))
