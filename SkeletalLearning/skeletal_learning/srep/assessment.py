"""Measuring an s-rep against its surface, and judging it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import dot, norm, unit
from ..geometry.branches import longest_side_branch
from ..geometry.cleaning import count_handles
from ..geometry.distance import ClosestPoints
from ..geometry.rays import contains
from ..surface.posed import PosedSurface
from .crossing import crossed_cells
from .interpolation import distinct
from .model import SRep
from .quality import CHECK, ELSEWHERE, FAILED, GOOD, Quality


def assessed(srep: SRep, posed: PosedSurface) -> SRep:
    """The s-rep with its `quality` and `distances`."""
    surface, coarse = posed.surface.mesh, posed.samples.thinned(2)
    probes, weights = posed.pose.to_world(coarse.points), coarse.weights
    grid, boundary, closest = srep.grid, srep.boundary, ClosestPoints(surface)
    there = closest.distances(boundary.vertices)
    back, worst_back = ClosestPoints(boundary).from_surface(probes, surface.vertices)
    means = (
        float(there[boundary.faces].mean(1) @ boundary.areas / boundary.area),
        float(back @ weights),
    )
    tips, spokes = (
        distinct(skin, grid.spoke_index) for skin in (srep.tips, srep.tips - srep.bases)
    )
    normals = unit(surface.vertex_normals[surface.faces[closest(tips)[1]]].sum(1))
    up, down = norm(spokes[: 2 * grid.sheet_size]).reshape(2, -1)
    quality = Quality(
        mean_distance_mm=sum(means) / 2,
        max_distance_mm=max(float(there.max()), worst_back),
        to_surface_mean_mm=means[0],
        to_surface_max_mm=float(there.max()),
        from_surface_mean_mm=means[1],
        from_surface_max_mm=worst_back,
        spoke_angle_deg=float(np.degrees(np.arccos(dot(unit(spokes), normals).clip(-1, 1))).mean()),
        asymmetry=float(np.mean(2 * np.abs(up - down) / np.maximum(up + down, 1e-300))),
        crossed_cells=int(crossed_cells(srep.bases, srep.tips).sum()),
        sheet_points_outside=int(
            np.sum(~contains(surface, distinct(srep.sheet, grid.sheet_index)))
        ),
        surface_volume_mm3=surface.volume,
        handles=count_handles(surface),
        side_branch=longest_side_branch(probes),
    )
    verdict, reason = _verdict(quality, srep, posed.pose.scale)
    quality = replace(quality, verdict=verdict, reason=reason, notes=posed.surface.notes)
    return replace(srep, quality=quality, distances=there).doubted(*posed.surface.concerns)


def _verdict(quality: Quality, srep: SRep, size: float) -> tuple[str, str]:
    mean, worst = quality.mean_distance_mm, quality.max_distance_mm
    crossed, outside = quality.crossed_cells, quality.sheet_points_outside
    volume_error = abs(srep.volume / quality.surface_volume_mm3 - 1)
    # Each figure, the most that is good, the most that is usable, and what to say beyond the first.
    rules = [
        (
            quality.handles,
            0,
            np.inf,
            f"the surface has {quality.handles} handle(s) or tunnel(s), which a sheet cannot have",
        ),
        (quality.side_branch, 0.06, np.inf, "the shape branches"),
        (mean / size, 0.01, 0.03, f"the boundary is {mean:.2g} mm from the surface on average"),
        (worst / size, 0.12, 0.4, f"part of the boundary is {worst:.2g} mm from the surface"),
        (volume_error, 0.06, 0.25, f"the volume is off by {volume_error:.0%}"),
        (
            quality.spoke_angle_deg,
            20,
            40,
            f"spokes are {quality.spoke_angle_deg:.0f} degrees off the normal on average",
        ),
        (crossed / srep.tips[:, 1:, 0].size, 0, 0.1, f"spokes cross in {crossed} cell(s)"),
        (
            outside / srep.grid.sheet_size,
            0,
            0.1,
            f"{outside} sheet point(s) lie outside the surface",
        ),
    ]
    faults = [text for value, good, _, text in rules if not value <= good]
    if any(not value <= usable for value, _, usable, _ in rules):
        return FAILED, f"one sheet cannot describe this shape: {', '.join(faults)}; {ELSEWHERE}"
    if faults:
        return (
            CHECK,
            f"one sheet may not describe all of this shape: {', '.join(faults)}; {ELSEWHERE}",
        )
    return (
        GOOD,
        f"the boundary is {mean:.2g} mm from the surface on average, no spokes cross, and the sheet is inside",
    )
