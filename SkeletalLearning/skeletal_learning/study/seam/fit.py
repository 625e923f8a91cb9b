"""One case's fit, in any representation: its points, thickness, measures and findings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ...findings import Finding, Verdict
from ...geometry.arrays import Affine, Array, Points, Scalars
from ...geometry.mesh import Mesh
from ...geometry.spaces import Space

Self = TypeVar("Self")


class Shape(Protocol):
    """One shape of a study: an `SRep` or a `FittedSurface`."""

    @property
    def boundary(self) -> Mesh:
        """Its surface. In the aligned space, a vertex is the same place in every shape."""

    @property
    def thickness(self) -> Array | None:
        """Its thickness at each place, in mm, if it has one."""

    @property
    def boundary_thickness(self) -> Scalars | None:
        """The same at each vertex of its surface."""

    def to_space(self: Self, space: Space) -> Self:
        """The same in "LPS" or "RAS" coordinates."""

    def transformed(self: Self, matrix: Affine) -> Self:
        """The same under a 4 x 4 matrix."""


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
    rebuild: Callable[[Fit], Shape]

    @property
    def native(self) -> Shape:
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
    def missed(self) -> Array:
        """Places where it and its input lie apart, in the space of `points`, and how far.

        Releases before 0.2.3 kept none.
        """
        return self.arrays.get("missed", np.zeros((0, 4)))

    @property
    def doubts(self) -> list[Finding]:
        """The findings that keep it out of the statistics."""
        return [finding for finding in self.quality.findings if finding.excludes]

    @property
    def shares_a_sheet(self) -> bool:
        """Whether it was fitted together with its subject's other visits."""
        return any(finding.code == "case.shared_sheet" for finding in self.quality.findings)
