"""How well the mean mesh lies on a case, and the verdict. docs/surfaces.md has the rules."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...findings import Finding, Judged, Rule, broken
from ...geometry.arrays import dot, norm
from ...geometry.distance import ClosestPoints
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches, drawn

PROBES = 600  # on each surface
MISSED = 0.04  # of the root mean square radius: a point that is further from the fit is missed
STRETCHED_SHARE = 0.01  # of the mean's area: so much is stretched or squeezed more than the figure


@dataclass(frozen=True)
class SurfaceQuality(Judged):
    """The figures of one fit. docs/surfaces.md defines each."""

    mean_distance_mm: float
    max_distance_mm: float
    missed_share: float
    folded_share: float
    stretch: float
    findings: tuple[Finding, ...] = ()

    @property
    def reason(self) -> str:
        """The verdict's cause, in plain words."""
        doubts = [finding.message for finding in self.findings if finding.severity != "note"]
        return "; ".join(doubts) or (
            f"the fitted mesh is {self.mean_distance_mm:.2g} mm from the surface on average, and "
            "is neither folded nor overstretched"
        )


def judged(
    fit: Mesh,
    template: Mesh,
    carried: Mesh,
    on_surface: ClosestPoints,
    samples: Patches,
    size: float,
) -> SurfaceQuality:
    """That of a fit to a surface of unit size, whose true `size` is in mm.

    `carried` is the template under the smooth field alone, before its last steps onto the surface.
    """
    some, shares = drawn(samples.weights, PROBES)
    on_fit = ClosestPoints(fit)
    from_surface = on_fit.distances(
        np.concatenate([samples.points[some], on_fit.farthest(samples.points)])
    )
    faces, face_shares = drawn(fit.areas, PROBES // 2)
    to_surface = on_surface.distances(fit.corners_of(faces).mean(0))
    is_folded = dot(fit.area_vectors, carried.area_vectors) < 0
    quality = SurfaceQuality(
        mean_distance_mm=size
        * float(from_surface[: len(some)] @ shares + to_surface @ face_shares)
        / 2,
        max_distance_mm=size * float(max(from_surface.max(), to_surface.max())),
        missed_share=float((from_surface[: len(some)] > MISSED) @ shares),
        folded_share=float(template.areas @ is_folded / template.area),
        stretch=_stretch(template, carried),
    )
    stray_share = float((to_surface > MISSED) @ face_shares)
    return replace(quality, findings=tuple(broken(_rules(quality, stray_share, size))))


def _stretch(template: Mesh, carried: Mesh) -> float:
    """How many times larger or smaller the field makes the most changed part, at equal areas."""
    ratios = (norm(carried.area_vectors) / carried.area + 1e-30) / (
        template.areas / template.area + 1e-30
    )
    some = drawn(template.areas, len(ratios))[0]
    return float(np.exp(np.quantile(np.abs(np.log(ratios[some])), 1 - STRETCHED_SHARE)))


def _rules(quality: SurfaceQuality, stray_share: float, size: float) -> list[Rule]:
    reach = f"{MISSED * size:.2g} mm"
    return [
        Rule(
            "surface.missed",
            quality.missed_share,
            good=0.05,
            usable=0.25,
            message=f"{quality.missed_share:.0%} of the surface is over {reach} from the fitted "
            "mesh, so it has a part that the mean lacks",
        ),
        Rule(
            "surface.missed",
            stray_share,
            good=0.05,
            usable=0.25,
            message=f"{stray_share:.0%} of the fitted mesh is over {reach} from the surface, so it "
            "lacks a part that the mean has",
        ),
        Rule(
            "surface.folded",
            quality.folded_share,
            good=0.03,
            usable=0.15,
            message=f"{quality.folded_share:.0%} of the fitted mesh is folded over",
        ),
        Rule(
            "surface.stretched",
            quality.stretch,
            good=4,
            usable=np.inf,
            message=f"part of the mean had to be stretched or squeezed {quality.stretch:.2g} times "
            "in area, so its points may not be the same places as in the other cases",
        ),
    ]
