"""Measuring an s-rep against its surface."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..geometry.arrays import dot, unit
from ..geometry.branches import longest_side_branch
from ..geometry.cleaning import count_handles
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.rays import contains
from ..surface.model import PosedSurface
from .crossing import crossed_cells
from .grid import distinct
from .model import SRep
from .quality import Quality
from .verdicts import sheet_findings


def assessed(srep: SRep, posed: PosedSurface) -> SRep:
    """The s-rep with its `quality` and `distances`."""
    surface = posed.surface.mesh
    boundary = srep.boundary
    closest = ClosestPoints(surface)
    coarse = posed.samples.thinned(2)
    probes = posed.pose.to_world(coarse.points)

    to_surface = closest.distances(boundary.vertices)
    to_surface_mean = float(to_surface[boundary.faces].mean(1) @ boundary.areas / boundary.area)
    to_surface_max = float(to_surface.max())
    from_surface, from_surface_max = ClosestPoints(boundary).from_surface(probes, surface.vertices)
    from_surface_mean = float(from_surface @ coarse.weights)
    sheet = distinct(srep.sheet, srep.grid.sheet_index)

    quality = Quality(
        mean_distance_mm=(to_surface_mean + from_surface_mean) / 2,
        max_distance_mm=max(to_surface_max, from_surface_max),
        to_surface_mean_mm=to_surface_mean,
        to_surface_max_mm=to_surface_max,
        from_surface_mean_mm=from_surface_mean,
        from_surface_max_mm=from_surface_max,
        spoke_angle_deg=_spoke_angle(srep, surface, closest),
        asymmetry=_asymmetry(srep),
        crossed_cells=int(crossed_cells(srep.bases, srep.tips).sum()),
        sheet_points_outside=int(np.sum(~contains(surface, sheet))),
        surface_volume_mm3=surface.volume,
        handles=count_handles(surface),
        side_branch=longest_side_branch(probes),
    )
    findings = sheet_findings(quality, srep.grid, srep.volume, posed.pose.scale)
    quality = quality.with_findings([*findings, *posed.surface.findings])
    return replace(srep, quality=quality, distances=to_surface)


def _spoke_angle(srep: SRep, surface: Mesh, closest: ClosestPoints) -> float:
    tips = distinct(srep.tips, srep.grid.spoke_index)
    directions = distinct(srep.spoke_directions, srep.grid.spoke_index)
    corners = surface.faces[closest(tips)[1]]
    normals = unit(surface.vertex_normals[corners].sum(1))
    return float(np.degrees(np.arccos(dot(directions, normals).clip(-1, 1))).mean())


def _asymmetry(srep: SRep) -> float:
    grid = srep.grid
    up = distinct(grid.up(srep.spoke_lengths), grid.sheet_index)
    down = distinct(grid.down(srep.spoke_lengths), grid.sheet_index)
    return float(np.mean(2 * np.abs(up - down) / np.maximum(up + down, 1e-300)))
