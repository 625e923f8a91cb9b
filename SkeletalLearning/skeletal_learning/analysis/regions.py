"""The connected regions in which a map is significant."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..geometry.arrays import Indices, Vector
from ..geometry.mesh import Mesh
from ..stats.inference import Effects
from ..study.finished.model import Study
from ..study.seam.anatomy import Anatomy


@dataclass(frozen=True, eq=False)
class Region:
    """Neighbouring significant vertices whose effects have one sign.

    Attributes:
        map: The name of the map that it is in.
        contrast: The one that is significant here, or "overall".
        vertices: Of the mean's boundary.
        area_mm2: On the mean. An s-rep has each thickness on both sides, and counts their mean.
        share: Of the boundary's area.
        peak: The vertex with the largest robust F.
        place: Where that is, in anatomical words if they are known.
        grid_point: The nearest to it.
        effects: Those at the peak. It was chosen for being extreme, so its effect is overstated.
    """

    map: str
    contrast: str
    vertices: Indices
    area_mm2: float
    share: float
    peak: int
    place: str
    grid_point: str
    effects: Effects


def regions(name: str, contrast: str, effects: Effects, alpha: float, study: Study) -> list[Region]:
    """Those of one test of one map, largest first."""
    representation = study.representation
    mean = study.data.mean_points
    boundary = study.data.mean.boundary
    through = name == "thickness" and len(representation.opposites()) > 0
    signs = (effects.p <= alpha) * (1 if effects.contrasts else np.sign(effects.effect))
    edges = study.data.extent(name).edges
    edges = edges[signs[edges[:, 0]] == signs[edges[:, 1]]]
    graph = sparse.csr_matrix((np.ones(len(edges)), edges.T), shape=(len(signs),) * 2)
    labels = connected_components(graph, directed=False)[1]
    significant = []
    for label in np.unique(labels[signs != 0]):
        vertices = np.flatnonzero(labels == label)
        area = float(boundary.vertex_areas[vertices].sum())
        peak = int(vertices[effects.robust_f[vertices].argmax()])
        place = representation.nearest_place(mean, boundary.vertices[peak])
        position = study.data.thickness.mesh.vertices[place] if through else boundary.vertices[peak]
        significant.append(
            Region(
                map=name,
                contrast=contrast,
                vertices=vertices,
                area_mm2=area / 2 if through else area,
                share=area / boundary.area,
                peak=peak,
                place=_place(position, None if through else peak, boundary, study.anatomy),
                grid_point=representation.point_names[place],
                effects=effects.at(peak),
            )
        )
    return sorted(significant, key=lambda region: -region.share)


def _place(position: Vector, vertex: int | None, boundary: Mesh, anatomy: Anatomy) -> str:
    """The part along the shape's length and, for a vertex, the way that it faces."""
    if not anatomy.directions:
        return ""
    length = np.linalg.eigh(boundary.covariance())[1][:, -1]
    along = (boundary.vertices - boundary.centre) @ length
    share = ((position - boundary.centre) @ length - along.min()) / np.ptp(along)
    third = "middle" if 1 / 3 < share < 2 / 3 else anatomy.name(length * (share - 0.5), most=1)
    facing = "" if vertex is None else f", facing {anatomy.name(boundary.vertex_normals[vertex])}"
    return f"{third} third{facing}"
