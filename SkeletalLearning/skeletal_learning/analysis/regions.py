"""The connected regions in which a map is significant, and where on the shape they are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..geometry.arrays import Indices, Mask
from ..stats.inference import Effects
from ..study.finished.data import MapSurface
from ..study.finished.model import Study

SPECK = 0.001  # of the area; a smaller region is not listed, unless it is its map's largest
PART = 0.15  # of a region's area must lie in a third of the shape, for that third to be named
FACING = 0.6  # the length of a region's mean normal, if it is to face one way


@dataclass(frozen=True, eq=False)
class Region:
    """Neighbouring significant points whose effects have one sign.

    An s-rep's thickness is measured on its sheet, so its regions are the sheet's.

    Attributes:
        map: The name of the map that it is in.
        contrast: The one that is significant here, or "overall".
        vertices: Of the mean's boundary. For a region of the sheet, they are those over it.
        area_mm2: On the mean.
        share: Of the whole boundary's area, or the whole sheet's.
        place: Where it is, in anatomical words if they are known.
        mean_effect: Over the region by area. An overall test has none.
        peak: The vertex with the largest robust F.
        grid_point: The nearest to it.
        effects: Those at the peak. It was chosen for being extreme, so its effect is overstated.
    """

    map: str
    contrast: str
    vertices: Indices
    area_mm2: float
    share: float
    place: str
    mean_effect: float | None
    peak: int
    grid_point: str
    effects: Effects


def regions(name: str, contrast: str, effects: Effects, alpha: float, study: Study) -> list[Region]:
    """Those of one test of one map, largest first."""
    surface = study.data.surface_of(name)
    signs = _signs(effects, alpha, surface)
    edges = surface.mesh.edges
    edges = edges[signs[edges[:, 0]] == signs[edges[:, 1]]]
    graph = sparse.csr_matrix((np.ones(len(edges)), edges.T), shape=(len(signs),) * 2)
    labels = connected_components(graph, directed=False)[1]
    shares = np.bincount(labels, surface.mesh.vertex_areas) / surface.mesh.area
    found = sorted(np.unique(labels[signs != 0]), key=lambda label: -shares[label])
    listed = [*found[:1], *(label for label in found[1:] if shares[label] >= SPECK)]
    return [_region(name, contrast, effects, labels == label, study) for label in listed]


def of_each_sign(
    name: str, contrast: str, effects: Effects, alpha: float, study: Study
) -> list[Region]:
    """All the significant points of each sign as one region, the larger first."""
    signs = _signs(effects, alpha, study.data.surface_of(name))
    both = (_region(name, contrast, effects, signs == sign, study) for sign in set(signs) - {0})
    return sorted(both, key=lambda region: -region.share)


def _signs(effects: Effects, alpha: float, surface: MapSurface) -> Indices:
    signs = (effects.p <= alpha) * (1 if effects.contrasts else np.sign(effects.effect))
    return signs[surface.vertices].astype(int)


def _region(name: str, contrast: str, effects: Effects, members: Mask, study: Study) -> Region:
    surface = study.data.surface_of(name)
    vertices = surface.vertices[members]
    areas = surface.mesh.vertex_areas[members] + 1e-300
    peak = int(vertices[effects.robust_f[vertices].argmax()])
    position = study.data.mean.boundary.vertices[peak]
    nearest = study.representation.nearest_place(study.data.mean_points, position)
    return Region(
        map=name,
        contrast=contrast,
        vertices=vertices,
        area_mm2=float(areas.sum()),
        share=float(areas.sum() / surface.mesh.area),
        place=_place(members, surface, study),
        mean_effect=None
        if effects.contrasts
        else float(areas @ effects.effect[vertices] / areas.sum()),
        peak=peak,
        grid_point=study.representation.point_names[nearest],
        effects=effects.at(peak),
    )


def _place(members: Mask, surface: MapSurface, study: Study) -> str:
    """The thirds of the shape's length that it lies in, and any one way that it faces."""
    boundary, anatomy = study.data.mean.boundary, study.anatomy
    length = np.linalg.eigh(boundary.covariance())[1][:, -1]
    ends = boundary.vertices @ length
    shares = surface.mesh.vertex_areas[members] + 1e-300
    shares /= shares.sum()
    thirds = 3 * (surface.mesh.vertices[members] @ length - ends.min()) / np.ptp(ends)
    first, middle, last = np.bincount(thirds.clip(0, 2).astype(int), shares, 3) >= PART
    named = [anatomy.name(way * length, most=1) for way, has in ((-1, first), (1, last)) if has]
    if first and middle and last:
        along = "whole length"
    elif first and last:
        along = "outer thirds"
    else:
        parts = [*(name or "end" for name in named), *["middle"] * bool(middle)]
        along = f"{' and '.join(parts)} third{'s' * (len(parts) > 1)}"
    normal = shares @ surface.mesh.vertex_normals[members]
    faces_one_way = not surface.is_inner and np.linalg.norm(normal) > FACING
    facing = anatomy.name(normal) if faces_one_way else ""
    return f"{along}, facing {facing}" if facing else along
