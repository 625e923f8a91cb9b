"""Plots of cases, of modes and of a classifier."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...analysis.results import Analysis, Classification
from ...analysis.sample import Sample
from ...geometry.arrays import Scalars
from ...measures import title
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
    times = [model.clock] if model.clock else []
    numeric = [name for name in [*model.variables, *times] if name in frame.select_dtypes("number")]
    groups = groups_of(frame[[name for name in model.variables if name not in numeric]])

    figure = Figure((PAGE_WIDTH, HEIGHT), layout="constrained")
    panels = figure.subplots(1, 1 + len(analysis.maps))
    for axes, (label, values) in zip(panels, _plotted(analysis)):
        if numeric:
            is_followed = model.is_change or numeric[0] in times
            series = analysis.sample.series.of_row if is_followed else None
            column = frame[numeric[0]]
            if is_followed and analysis.sample.has_series:
                change = analysis.sample.since_first_scan(column.to_numpy())
                column = pd.Series(change, name=f"{column.name}, since the first scan")
            _against(axes, column, values, groups, series)
        else:
            _by_group(axes, values, groups)
        axes.set_ylabel(label)
    if numeric and 1 < len(groups) <= MOST_LEVELS:
        figure.legend(
            panels[0].collections, list(groups), frameon=False, loc="outside upper center", ncols=6
        )
    return figure


def groups_of(categories: pd.DataFrame) -> dict[str, Scalars]:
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
    areas = sample.study.data.mean.boundary.vertex_areas
    for name in analysis.maps:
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


def _by_group(axes: Axes, values: Scalars, groups: dict[str, Scalars]) -> None:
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
    is_crowded = sum(map(len, groups)) > 22
    slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(groups)), list(groups), **slant)


def _against(
    axes: Axes,
    column: pd.Series,
    values: Scalars,
    groups: dict[str, Scalars],
    series: Scalars | None,
) -> None:
    """Dots, each series' trajectory, and a line through each group."""
    x = column.to_numpy()
    for number, rows in enumerate(groups.values()):
        colour = f"C{number}"
        axes.scatter(x[rows], values[rows], color=colour, **_dots(len(values)))
        points = pd.DataFrame(
            {"x": x[rows], "y": values[rows], "series": 0 if series is None else series[rows]}
        )
        if series is not None:
            breaks = pd.DataFrame({"series": points["series"].unique()})
            path = pd.concat([points, breaks]).sort_values(["series", "x"])
            axes.plot(path["x"], path["y"], color=colour, linewidth=0.5, alpha=0.4)
        offsets = points[["x", "y"]] - points.groupby("series")[["x", "y"]].transform("mean")
        if offsets["x"].any():
            slope = offsets["x"] @ offsets["y"] / (offsets["x"] @ offsets["x"])
            ends = np.array([x[rows].min(), x[rows].max()])
            axes.plot(
                ends,
                values[rows].mean() + slope * (ends - x[rows].mean()),
                color=colour,
                linewidth=2,
            )
    axes.set_xlabel(str(column.name))


def _dots(count: int) -> dict[str, Any]:
    return {"s": float(np.clip(1000 / count, 1, 12)), "alpha": 0.65, "linewidths": 0}


def scree_plot(modes: Modes) -> Figure:
    """The variance that each mode explains, and their running total."""
    figure = Figure((PAGE_WIDTH / 2, HEIGHT), layout="constrained")
    axes = figure.subplots()
    numbers = np.arange(len(modes)) + 1
    axes.bar(numbers, modes.explained, label="Each mode")
    axes.plot(numbers, modes.explained.cumsum(), ".-", color="C1", label="Cumulative")
    axes.set(xlabel="Mode", ylabel="Variance explained", ylim=(0, 1.02))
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
        ylabel=f"Sensitivity for {classified.classes[1]}",
        xlim=(0, 1),
        ylim=(0, 1),
        aspect=1,
    )
    axes.legend(frameon=False, loc="lower right")
    return figure


def site_plot(classified: Classification) -> Figure:
    """Each held-out site's AUCs and their mean, with their intervals."""
    rows = {
        f"{name} ({site.counts})": (site.shape, site.volume)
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
    axes.set(xlabel="Left less right (% of their mean)", ylim=(len(names) - 0.5, -0.5))
    return figure
