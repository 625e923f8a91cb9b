"""A fit's quality: its figures, and the verdict that follows from them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

GOOD, CHECK, FAILED = VERDICTS = ("good", "check", "failed")
ELSEWHERE = "`skeletal-learning points` and `rbf` take shapes of any form"


@dataclass(frozen=True)
class Quality:
    """How well an s-rep fits its surface. docs/reference.md defines each figure.

    Attributes:
        verdict: "good", "check" (usable, but look at it) or "failed".
        reason: The verdict's cause, in plain words.
        notes: What was changed in the input, such as specks dropped.
    """

    mean_distance_mm: float
    max_distance_mm: float
    to_surface_mean_mm: float
    to_surface_max_mm: float
    from_surface_mean_mm: float
    from_surface_max_mm: float
    spoke_angle_deg: float
    asymmetry: float
    crossed_cells: int
    sheet_points_outside: int
    surface_volume_mm3: float
    handles: int
    side_branch: float
    verdict: str = GOOD
    reason: str = ""
    notes: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> Quality:
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        return cls(**{**content, "notes": tuple(content["notes"])})

    def doubted(self, *reasons: str) -> Quality:
        """The same figures with further reasons to look at the fit."""
        if not reasons:
            return self
        if self.verdict == GOOD:
            return replace(self, verdict=CHECK, reason="; ".join(reasons))
        return replace(self, reason="; ".join([self.reason, *reasons]))
