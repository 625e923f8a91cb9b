"""Plots of cases, of modes and of a classifier."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...analysis.expressions import Expression
from ...analysis.model import Model
from ...analysis.results import Analysis, Classification
from ...analysis.sample import Sample
from ...analysis.wording import spoken
from ...geometry.arrays import Array, Indices, Scalars
from ...measures import title
from ...stats.clusters import Clusters
from ...stats.roc import roc_curve
from ...study.finished.modes import Modes
from .surface_figures import PAGE_WIDTH

HEIGHT = 2.4  # inches
MOST_LEVELS = 12
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.8, "linestyle": ":"}


def case_plots(analysis: Analysis) -> Figure:
    """Volume, and each map in its largest significant region, against the tested columns."""
    model = analysis.model
    frame = model.frame
    numbers = frame.select_dtypes("number")
    groups = groups_of(frame[[name for name in model.variables if name not in numbers]])
    along = _along(model)

    tallest = max(len(_label(name, rows).splitlines()) for name, rows in groups.items())
    figure = Figure((PAGE_WIDTH, HEIGHT + 0.13 * tallest), layout="constrained")
    panels = figure.subplots(1, 1 + len(analysis.maps))
    for axes, (label, values) in zip(panels, _plotted(analysis)):
        if along:
            _against(axes, along, values, groups)
        else:
            _by_group(axes, values, groups)
        axes.set_ylabel(label)
    if along and len(groups) <= MOST_LEVELS:
        names = [legend_label(name, rows) for name, rows in groups.items()]
        figure.legend(
            panels[0].collections, names, frameon=False, loc="outside upper center", ncols=3
        )
    return figure


class _Along(NamedTuple):
    """What cases are plotted against, the model's columns of it, and any series to follow."""

    title: str
    places: Scalars
    columns: Array
    series: Indices | None


def _along(model: Model) -> _Along | None:
    """The tested term's first factor of numbers, or else any clock."""
    sample, numbers = model.sample, model.frame.select_dtypes("number")
    factors = [
        own for own in model.factors if own.subject.columns()[0] in numbers and not own.levels
    ]
    if not (factors or model.clock):
        return None
    subject = factors[0].subject if factors else Expression.column(model.clock)
    name, *others = subject.columns()
    is_followed = sample.has_series and not subject.calls("first")
    is_followed &= model.is_change or name == model.clock
    places = numbers[name].to_numpy()
    places = sample.since_first_scan(places) if is_followed else places
    columns = factors[0].columns if factors else places[:, None]
    shown = Expression.column(name)
    # A curve can be drawn only if each place on the axis has one value in the model.
    if not Clusters(places).are_constant(columns.round(9)).all() or others:
        shown, places = subject, columns[:, 0]
    if is_followed:
        return _Along(
            f"{spoken(shown)}, since the first scan", places, columns, sample.series.of_row
        )
    return _Along(spoken(shown), places, columns, None)


def legend_label(name: str, rows: Indices) -> str:
    """A group's name and size."""
    return fill(f"{name or 'all'} (n = {len(rows):,})", 38)


def _label(name: str, rows: Indices) -> str:
    return f"{fill(name, 16, max_lines=5, placeholder='…')}\nn = {len(rows):,}".strip()


def groups_of(categories: pd.DataFrame) -> dict[str, Indices]:
    """The rows of each combination of levels, in the levels' order."""
    if not len(categories.columns):
        return {"": np.arange(len(categories))}
    combinations = categories.groupby(list(categories), observed=True)
    return {", ".join(levels): rows.index.to_numpy() for levels, rows in combinations}


def axis_title(measure: str, width: int = 34) -> str:
    """A measure's title, on lines of at most so many letters."""
    return fill(title(measure).replace("mm3", "mm³").replace("mm2", "mm²"), width)


def _plotted(analysis: Analysis) -> Iterator[tuple[str, Scalars]]:
    sample = analysis.sample
    yield axis_title(sample.size_measure), sample.measures[sample.size_measure]
    for name in analysis.maps:
        mesh, vertices, _ = sample.study.data.surface_of(name)
        areas = np.bincount(vertices, mesh.vertex_areas, len(analysis.maps[name].p))
        of_map = [
            (number, region)
            for number, region in enumerate(analysis.regions, 1)
            if region.map == name
        ]
        where = f"region {of_map[0][0]}" if of_map else "whole surface"
        weights = areas * np.isin(np.arange(len(areas)), of_map[0][1].vertices) if of_map else areas
        yield (
            fill(f"{sample.title(name).capitalize()}, {where} (mm)", 34),
            sample.map(name).mean(weights),
        )


def _by_group(axes: Axes, values: Scalars, groups: dict[str, Indices]) -> None:
    jitter = np.random.default_rng(0).uniform(-0.18, 0.18, len(values))
    for place, rows in enumerate(groups.values()):
        axes.scatter(place + jitter[rows], values[rows], **_dots(len(values)))
    line = {"color": "0.15", "linewidth": 0.8}
    boxes = [values[rows] for rows in groups.values()]
    axes.boxplot(
        boxes,
        positions=range(len(groups)),
        widths=0.55,
        showfliers=False,
        showcaps=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line,
    )
    labels = [_label(name, rows) for name, rows in groups.items()]
    is_crowded = len(labels) * max(len(line) for own in labels for line in own.splitlines()) > 32
    axes.set_xticks(range(len(groups)), labels, rotation=90 * is_crowded)


def _against(axes: Axes, along: _Along, values: Scalars, groups: dict[str, Indices]) -> None:
    """Dots, each series' trajectory, and the model's own kind of curve through each group."""
    for number, rows in enumerate(groups.values()):
        colour = f"C{number}"
        rows = rows[np.argsort(along.places[rows], kind="stable")]
        x, y, columns = along.places[rows], values[rows], along.columns[rows]
        axes.scatter(x, y, color=colour, **_dots(len(values)))
        series = Clusters(np.zeros(len(rows), int) if along.series is None else along.series[rows])
        if along.series is not None:
            for block in series.blocks():
                axes.plot(x[block].T, y[block].T, color=colour, linewidth=0.5, alpha=0.4)
        slopes = np.linalg.lstsq(columns - series.means(columns), y - series.means(y), rcond=1e-9)[
            0
        ]
        axes.plot(x, y.mean() + (columns - columns.mean(0)) @ slopes, color=colour, linewidth=2)
    axes.set_xlabel(fill(along.title, 34))


def _dots(count: int) -> dict[str, Any]:
    return {"s": float(np.clip(1000 / count, 1, 12)), "alpha": 0.65, "linewidths": 0}


def scree_plot(modes: Modes) -> Figure:
    """The variance that each mode explains, and their running total."""
    figure = Figure((PAGE_WIDTH / 2, HEIGHT), layout="constrained")
    axes = figure.subplots()
    numbers = np.arange(len(modes)) + 1
    axes.bar(numbers, modes.explained, label="Each mode")
    axes.plot(numbers, modes.explained.cumsum(), ".-", color="C1", label="Cumulative")
    axes.set(
        xlabel="Mode", ylabel="Variance explained", title=f"n = {len(modes.ids):,}", ylim=(0, 1.02)
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False, loc="center right")
    return figure


def roc_plot(classified: Classification) -> Figure:
    """The held-out curves of shape and of volume alone."""
    figure = Figure((PAGE_WIDTH / 2, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], **GUIDE)
    for name, classifier in (
        ("Shape", classified.shape),
        (classified.size.capitalize(), classified.volume),
    ):
        low, high = classifier.interval
        label = f"{name}: AUC {classifier.auc:.2f} ({low:.2f} to {high:.2f})"
        axes.plot(*roc_curve(classifier.scores, classified.labels), label=label, clip_on=False)
    axes.set(
        xlabel="1 - specificity",
        ylabel=fill(f"Sensitivity for {classified.classes[1]}", 44),
        title=f"n = {classified.labels.sum():,} against {(~classified.labels).sum():,}",
        xlim=(0, 1),
        ylim=(0, 1),
        aspect=1,
    )
    axes.legend(frameon=False, loc="lower right")
    return figure


def site_plot(classified: Classification) -> Figure:
    """Each held-out site's AUCs and their mean, with their intervals."""
    rows = {
        fill(f"{name} ({site.counts})", 30): (site.shape, site.volume)
        for name, site in classified.sites.items()
    }
    rows["Weighted mean"] = classified.shape, classified.volume
    figure = Figure((0.7 * PAGE_WIDTH, 0.9 + 0.35 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for kind, name in enumerate(("shape", classified.size)):
        places = np.arange(len(rows)) + 0.24 * kind - 0.12
        classifiers = [pair[kind] for pair in rows.values()]
        lows, highs = np.transpose([each.interval for each in classifiers])
        axes.hlines(places, lows, highs, f"C{kind}")
        areas = [each.auc for each in classifiers]
        axes.plot(areas, places, f"C{kind}o", label=name.capitalize(), clip_on=False)
    axes.axvline(0.5, **GUIDE)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xlabel="Held-out AUC", xlim=(None, 1), ylim=(len(rows) - 0.5, -0.5))
    figure.legend(frameon=False, loc="outside upper center", ncols=2)
    return figure


def asymmetry_plot(sample: Sample) -> Figure:
    """Each pair's index of each measure."""
    figure = Figure((0.7 * PAGE_WIDTH, 0.8 + 0.35 * len(sample.measures)), layout="constrained")
    axes = figure.subplots()
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(sample.ids))
    for place, values in enumerate(sample.measures.values()):
        axes.scatter(values, place + jitter, color="C0", **_dots(len(values)))
        axes.vlines(np.median(values), place - 0.35, place + 0.35, color="0.15")
    axes.axvline(0, **GUIDE)
    names = [title(name).rpartition(",")[0] for name in sample.measures]
    axes.set_yticks(range(len(names)), names)
    axes.set(
        xlabel=f"Left less right (% of their mean; n = {len(sample.ids):,})",
        ylim=(len(names) - 0.5, -0.5),
    )
    return figure
