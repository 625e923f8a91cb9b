"""Each subject's change over their visits."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ...geometry.arrays import Scalars
from .model import CaseResult, Study


@dataclass(frozen=True, eq=False)
class Change:
    """Over the visits of one subject and side that were fitted together.

    Attributes:
        visits: In the order of their times.
        differences: Each measure that every visit has: at the last, less that at the first.
        rates: Each measure's least-squares slope over time.
        thickness_rates: The same for the thickness at each named place, if there is one.
    """

    visits: list[CaseResult]
    differences: dict[str, float]
    rates: dict[str, float]
    thickness_rates: Scalars

    @property
    def span(self) -> float:
        """The time from the first visit to the last. Dates give years."""
        return float(np.ptp(_times(self.visits)))


def changes(study: Study) -> list[Change]:
    """The change of each subject and side that has visits at two or more times."""
    series = defaultdict(list)
    for result in study.results:
        case = result.case
        if result.included and result.fit and result.fit.shares_a_sheet and case.time is not None:
            series[result.series].append(result)
    each_series = []
    for visits in series.values():
        visits.sort(key=lambda visit: visit.case.time or 0)
        offsets = _times(visits) - _times(visits).mean()
        if not offsets.any():
            continue
        slope = offsets / (offsets @ offsets)
        thickness = [visit.fit.arrays.get("thickness", ()) for visit in visits if visit.fit]
        measures = {
            name: np.array([visit.measures[name] for visit in visits])
            for name in visits[0].measures
            if all(name in visit.measures for visit in visits)
        }
        differences = {name: float(values[-1] - values[0]) for name, values in measures.items()}
        rates = {name: float(slope @ values) for name, values in measures.items()}
        each_series.append(Change(visits, differences, rates, slope @ np.array(thickness)))
    return each_series


def _times(visits: list[CaseResult]) -> Scalars:
    return np.array([visit.case.time for visit in visits], dtype=float)
