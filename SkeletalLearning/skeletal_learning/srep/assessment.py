"""Measuring an s-rep against its surface."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Scalars, Vector, dot, norm, unit
from ..geometry.branches import longest_side_branch
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.rays import contains
from ..local_thickness.diameters import clean_samples, local_thickness
from ..surface.model import PosedSurface
from .crossing import crossed_cells
from .grid import distinct
from .model import SRep
from .quality import Quality
from .verdicts import excess_findings, hollow_findings, sheet_findings

ROUGHEST = 1.35  # roughness alone makes a ball in the surface at most this many times smaller
SUSPECT_RATIO = 1.3  # past this thickness ratio, the local thickness is measured to compare with
LOCAL_SAMPLES = 20_000
HOLLOW_DEPTH = 0.04  # of the size: a hollow is at least so far from the boundary,
HOLLOW_THICKNESS = 0.1  # and this share of the mean thickness


def assessed(srep: SRep, posed: PosedSurface) -> SRep:
    """The s-rep with its `quality` and `distances`."""
    surface = posed.surface.mesh
    boundary = srep.boundary
    on_surface = ClosestPoints(surface)
    on_boundary = ClosestPoints(boundary)
    coarse = posed.samples.thinned(3)

    feet, faces = on_surface(boundary.vertices)
    to_surface = norm(feet - boundary.vertices)
    to_surface_mean = float(to_surface @ boundary.vertex_areas / boundary.area)
    probes = np.concatenate(
        [posed.pose.to_world(coarse.points), on_boundary.farthest(surface.vertices)]
    )
    from_surface = on_boundary.distances(probes)
    from_surface_mean = float(from_surface[: len(coarse.weights)] @ coarse.weights)
    distances = np.concatenate([to_surface, from_surface])
    sheet = distinct(srep.sheet, srep.grid.sheet_index)
    diameters = _balls(srep, on_surface)

    quality = Quality(
        mean_distance_mm=(to_surface_mean + from_surface_mean) / 2,
        max_distance_mm=float(distances.max()),
        to_surface_mean_mm=to_surface_mean,
        to_surface_max_mm=float(to_surface.max()),
        from_surface_mean_mm=from_surface_mean,
        from_surface_max_mm=float(from_surface.max()),
        spoke_angle_deg=_spoke_angle(srep, surface, on_surface),
        asymmetry=_asymmetry(srep),
        crossed_cells=int(crossed_cells(srep.bases, srep.tips).sum()),
        sheet_points_outside=int(np.sum(~contains(surface, sheet))),
        surface_volume_mm3=surface.volume,
        handles=posed.handles,
        side_branch=longest_side_branch(coarse.points),
        thickness_ratio=_thickness_ratio(srep, diameters, on_boundary),
    )
    if posed.closed_samples is not posed.samples:  # how deep a pinhole goes is no fault of the fit
        probes = on_boundary.farthest(posed.pose.to_world(posed.closed_samples.points))
        distances = np.concatenate([to_surface, on_boundary.distances(probes)])
    judged = replace(quality, max_distance_mm=float(distances.max()))
    worst_place = _place(srep, np.concatenate([boundary.vertices, probes])[distances.argmax()])
    flatness = srep.width / srep.mean_thickness
    findings = sheet_findings(
        judged, srep.grid, srep.volume, posed.pose.scale, worst_place, flatness
    )
    findings += _excess_findings(srep, diameters, on_boundary)
    if not any(finding.code == "sheet.thickness" for finding in findings):
        reach = max(HOLLOW_DEPTH * posed.pose.scale, HOLLOW_THICKNESS * srep.mean_thickness)
        bridged = float((from_surface[: len(coarse.weights)] > reach) @ coarse.weights)
        findings += hollow_findings(bridged, srep.mean_thickness, _local_thickness(posed, quality))
    quality = quality.with_findings([*findings, *posed.findings])
    regions = posed.surface.regions and posed.surface.regions.at(surface.faces[faces, 0])
    regional = regions.means(srep.boundary_thickness, boundary.vertex_areas) if regions else {}
    return replace(srep, quality=quality, distances=to_surface, regional_thickness=regional)


def _local_thickness(posed: PosedSurface, quality: Quality) -> float | None:
    """The surface's mean local thickness in mm, if the fit's thickness is suspect."""
    if (quality.thickness_ratio or 1) < SUSPECT_RATIO:
        return None
    mesh = posed.mesh
    depth = mesh.volume / mesh.area
    try:
        values = local_thickness(mesh, depth, clean_samples(mesh, depth, LOCAL_SAMPLES)[0], mesh)
    except InputError:
        return None  # it is too thin to have a hollow
    return posed.pose.scale * float(values @ mesh.vertex_areas / mesh.area)


def _thickness_ratio(srep: SRep, diameters: Scalars, on_boundary: ClosestPoints) -> float:
    """The median of thickness over the diameter of the largest ball about the same sheet point."""

    def over(balls: Scalars) -> float:
        return float(np.median(srep.thickness / np.maximum(balls[srep.grid.sheet_index], 1e-300)))

    ratio = over(diameters)
    return ratio if ratio < ROUGHEST else min(ratio, ROUGHEST * over(_balls(srep, on_boundary)))


def _excess_findings(srep: SRep, diameters: Scalars, on_boundary: ClosestPoints) -> list[Finding]:
    """A pinhole or a sulcus makes a ball small too, so the ball in the boundary has a say."""
    thickness = distinct(srep.thickness, srep.grid.sheet_index)
    if not excess_findings(thickness, diameters):
        return []
    return excess_findings(thickness, np.maximum(diameters, _balls(srep, on_boundary)))


def _balls(srep: SRep, closest: ClosestPoints) -> Scalars:
    """The diameter of the largest ball about each distinct sheet point."""
    return 2 * closest.distances(distinct(srep.sheet, srep.grid.sheet_index))


def _place(srep: SRep, point: Vector) -> str:
    """Where a point is, in words that hold in any pose and however the grid is labelled."""
    gaps = norm(srep.tips - point)
    line, column = np.unravel_index(gaps.argmin(), gaps.shape)
    towards_line_0 = -np.cos(srep.grid.angles)
    if abs(towards_line_0[line]) < 0.8:
        return "along an edge" if abs(column - srep.grid.crest) <= 1 else "on a face"
    is_thicker = towards_line_0[line] * (towards_line_0 @ srep.thickness.mean(1)) > 0
    return f"at the {'thicker' if is_thicker else 'thinner'} end"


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
