"""The options of the statistics' figures."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from ...options import Check, Options, names, option

MAPS = ("", "displacement", "thickness")  # a limit with no name is for both
MOST_VIEWS = 6


def _limits(given: Any) -> tuple[str, ...]:
    if isinstance(given, dict):
        given = [f"{name}={reach}" for name, reach in given.items()]
    limits: tuple[str, ...] = names("MM").convert(
        given if isinstance(given, (list, tuple)) else str(given)
    )
    for name, _, reach in (limit.rpartition("=") for limit in limits):
        if name not in MAPS or not 0 < float(reach) < math.inf:
            raise ValueError
    return limits


def _views(given: Any) -> tuple[str, ...]:
    views: tuple[str, ...] = names("VIEW").convert(given)
    if len(views) > MOST_VIEWS:
        raise ValueError
    return views


@dataclass(frozen=True)
class FigureOptions(Options):
    """How the maps are drawn."""

    views: tuple[str, ...] = option(
        "views",
        (),
        Check(_views, f"at most {MOST_VIEWS} names", "VIEW[,VIEW]"),
        "where the maps are seen from, such as superior,lateral; 1 to 4 are the usual views",
    )
    limits: tuple[str, ...] = option(
        "limits",
        (),
        Check(_limits, "positive numbers, such as 1 or thickness=1,displacement=0.5", "[MAP=]MM"),
        "the effect that gets the strongest colour; if not given, each map's largest",
    )

    def reach(self, name: str) -> float | None:
        """That of one map's colours, if it was given."""
        given = {
            own: float(reach) for own, _, reach in (each.rpartition("=") for each in self.limits)
        }
        return given.get(name, given.get(""))
