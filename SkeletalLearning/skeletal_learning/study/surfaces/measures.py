"""A fitted surface's whole-shape measures. docs/surfaces.md defines them."""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Matrix3, Scalars
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...measures import REGIONAL
from ...surface.model import Surface

OF_ANY = ("length_mm", "width_mm", "area_mm2")
OF_CLOSED = (
    "length_mm",
    "width_mm",
    "mean_thickness_mm",
    "max_thickness_mm",
    "volume_mm3",
    "area_mm2",
)


def measures(
    surface: Surface, fit: Mesh, axes: Matrix3, thickness: Scalars | None
) -> dict[str, float]:
    """Of a case, from its fit, on which the mean's principal axes lie along these columns."""
    length, width, _ = np.ptp(fit.vertices @ axes, axis=0).tolist()
    if thickness is None:
        return dict(zip(OF_ANY, (length, width, surface.mesh.area)))
    mean = float(thickness @ fit.vertex_areas / fit.area)
    values = length, width, mean, float(thickness.max()), surface.mesh.volume, surface.mesh.area
    return dict(zip(OF_CLOSED, values)) | _regional(surface, fit, thickness)


def _regional(surface: Surface, fit: Mesh, thickness: Scalars) -> dict[str, float]:
    if surface.regions is None:
        return {}
    regions = surface.regions.at(tree(surface.mesh.vertices).query(fit.vertices)[1])
    means = regions.means(thickness, fit.vertex_areas)
    return {REGIONAL + name: mean for name, mean in means.items()}
