"""Power against the size of a new study."""

from __future__ import annotations

from textwrap import fill

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from ...analysis.results import USUAL_POWER, Analysis
from .plots import GUIDE, HEIGHT
from .profile_plots import MOST_CONTRASTS
from .surface_figures import PAGE_WIDTH

SIZES = (10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 300, 400, 500, 750, 1000, 2000, 5000)


def power_plots(analysis: Analysis) -> Figure:
    """For the volume and for each map: solid for the cautious effect, and dashed for that seen."""
    sample = analysis.sample
    sizes = np.geomspace(SIZES[0], SIZES[-1], 50)
    figure = Figure((PAGE_WIDTH, HEIGHT + 0.3), layout="constrained")
    panels = figure.subplots(1, len(analysis.main_outcomes), sharey=True)
    for axes, (outcome, title) in zip(panels, analysis.main_outcomes.items()):
        plans = [plan for plan in analysis.plans if plan.outcome == outcome][:MOST_CONTRASTS]
        for number, plan in enumerate(plans):
            for curve, kind, line in zip(plan[2:], ("as seen", "cautious"), ("--", "-")):
                powers = list(map(curve.power, sizes))
                axes.plot(
                    sizes,
                    powers,
                    f"C{number}{line}",
                    label=fill(f"{analysis.model.meanings[plan.contrast].title}, {kind}", 55),
                )
        axes.axhline(USUAL_POWER, **GUIDE)
        axes.set(title=fill(title.capitalize(), 28), xscale="log", ylim=(0, 1.02))
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.set_xlabel(f"{sample.cluster_names[1].capitalize()} in all")
    panels[0].set_ylabel("Power")
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        *panels[0].get_legend_handles_labels(), frameon=False, loc="outside upper center", ncols=2
    )
    return figure
