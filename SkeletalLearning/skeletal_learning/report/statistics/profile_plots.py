"""Plots of effects along the shape, and of those on carried measures."""

from __future__ import annotations

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...analysis.results import OVERALL, Analysis
from ...geometry.arrays import Scalars
from ...stats.inference import Effects
from .plots import GUIDE, HEIGHT, MOST_LEVELS, axis_title, groups_of, legend_label
from .surface_figures import PAGE_WIDTH

MOST_CONTRASTS = 6
MOST_CARRIED = 30


def profile_plots(analysis: Analysis) -> Figure:
    """For each profile: the groups' means above, and each contrast's effect below."""
    sample = analysis.sample
    profiles = sample.study.data.profiles
    frame = analysis.model.frame[analysis.model.variables].select_dtypes("category")
    groups = groups_of(frame)
    groups = groups if len(groups) <= MOST_LEVELS else groups_of(frame[[]])
    ends = (sample.study.anatomy.name(sign * profiles.direction, most=1) for sign in (-1, 1))
    way = " to ".join(filter(None, ends))

    figure = Figure((PAGE_WIDTH, 1.7 * HEIGHT))
    panels = figure.subplots(2, len(analysis.profiles), sharex=True, squeeze=False)
    for (above, below), (name, values) in zip(panels.T, sample.named(profiles.values).items()):
        for level, rows in groups.items():
            label = legend_label(level, rows)
            above.plot(profiles.positions, values[rows].mean(0), label=label)
        for number, (contrast, effects) in enumerate(_contrasts(analysis, analysis.profiles[name])):
            colour = f"C{len(groups) + number}"
            _band(below, profiles.positions, effects, analysis.options.alpha, contrast, colour)
        above.set_ylabel(axis_title(name, 24))
        below.axhline(0, **GUIDE)
        below.set_ylabel("Effect")
        for axes in (above, below):
            axes.locator_params(nbins=4)
    figure.supxlabel(f"Position along the shape{', ' * bool(way)}{way} (mm)", fontsize="medium")
    handles = [line for axes in panels[:, 0] for line in axes.get_legend_handles_labels()[0]]
    legend = figure.legend(handles=handles, frameon=False, loc="upper center", ncols=3)
    lines = max(text.get_text().count("\n") + 1 for text in legend.get_texts()) * -(
        -len(handles) // 3
    )
    # Finding a layout for six plots would take longer than drawing them.
    figure.subplots_adjust(0.11, 0.11, 0.99, max(0.96 - 0.04 * lines, 0.4), wspace=0.48, hspace=0.1)
    return figure


def _contrasts(analysis: Analysis, of_term: Effects) -> list[tuple[str, Effects]]:
    tests = analysis.tests(of_term).items()
    titles = analysis.model.meanings
    return [(titles[name].title, own) for name, own in tests if name != OVERALL][:MOST_CONTRASTS]


def _band(axes: Axes, x: Scalars, effects: Effects, alpha: float, name: str, colour: str) -> None:
    found = effects.p <= alpha
    axes.fill_between(x, effects.low, effects.high, color=colour, alpha=0.15, linewidth=0)
    axes.plot(x, effects.effect, color=colour, linewidth=1, label=fill(name, 38))
    axes.scatter(x[found], effects.effect[found], s=14, color=colour)


def carried_plot(analysis: Analysis) -> Figure:
    """The effects with the least p, each in percent of its measure's mean if it is not one yet."""
    sample = analysis.sample
    rows = [
        (name, contrast, effects)
        for name, of_term in analysis.carried.items()
        for contrast, effects in _contrasts(analysis, of_term)
    ]
    kept = np.sort(
        np.argsort([-each.robust_f for _, _, each in rows], kind="stable")[:MOST_CARRIED]
    )
    figure = Figure((PAGE_WIDTH, 0.8 + 0.2 * len(kept)), layout="constrained")
    axes = figure.subplots()
    labels = []
    for place, (name, contrast, effects) in enumerate(rows[row] for row in kept):
        scale = 1 if sample.is_paired else 100 / max(analysis.carried_means[name], 1e-300)
        face = "C0" if effects.p <= analysis.options.alpha else "white"
        axes.plot([scale * effects.low, scale * effects.high], [place] * 2, color="C0")
        axes.plot(scale * effects.effect, place, "o", color="C0", markerfacecolor=face)
        title = axis_title(name, 60).rpartition("(")[0].strip()
        labels.append(f"{title}: {contrast}" if analysis.has_several_contrasts else title)
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    effect = "Effect" if analysis.has_several_contrasts else rows[0][1]
    unit = "asymmetry, %" if sample.is_paired else "% of the mean"
    axes.set_xlabel(fill(f"{effect} ({unit}; n = {len(sample.ids):,})", 60))
    return figure
