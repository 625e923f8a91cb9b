"""One case's fit, in any representation: its points, thickness, measures and findings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ...findings import Finding, Verdict
from ...geometry.arrays import Array, Points, Scalars
from ...results import Result


class FitQuality(Protocol):
    """How well a fit matches its surface."""

    @property
    def findings(self) -> tuple[Finding, ...]: ...
    @property
    def verdict(self) -> Verdict: ...
    @property
    def reason(self) -> str: ...
    @property
    def notes(self) -> tuple[str, ...]: ...

    def figures(self) -> Mapping[str, Any]:
        """By their names in tables. They include `mean_distance_mm` and `max_distance_mm`."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fit. Only its figures need be in memory.

    Attributes:
        quality: How well it matches its surface.
        measures: Its whole-shape measures, which are stored because they take long to find.
        mirrored: Whether the case is a mirror image of the template.
        arrays: All that is large: those below, and any that its representation needs.
        rebuild: The representation's function that makes the native shape from this fit.
    """

    quality: FitQuality
    measures: dict[str, float]
    mirrored: bool
    arrays: Mapping[str, Array]
    rebuild: Callable[[Fit], Result]

    @property
    def native(self) -> Result:
        """The shape on its input. It is a new object each time, so its meshes are not kept."""
        return self.rebuild(self)

    @property
    def points(self) -> Points:
        """Those that correspond to the template's, after any mirroring and before alignment."""
        return self.arrays["points"]

    @property
    def thickness(self) -> Scalars:
        """In mm, at the places that the representation's `point_names` name."""
        return self.arrays["thickness"]

    @property
    def profiles(self) -> Array:
        """The position, the thickness and the width at each point along the shape's length."""
        return self.arrays["profiles"]

    @property
    def picture(self) -> bytes:
        """A JPEG of the fit on its input."""
        return self.arrays["picture"].tobytes()

    @property
    def doubts(self) -> list[Finding]:
        """The findings that keep it out of the statistics."""
        return [finding for finding in self.quality.findings if finding.excludes]

    @property
    def shares_a_sheet(self) -> bool:
        """Whether it was fitted together with its subject's other visits."""
        return any(finding.code == "case.shared_sheet" for finding in self.quality.findings)
