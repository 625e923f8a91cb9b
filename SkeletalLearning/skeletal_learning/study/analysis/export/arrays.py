"""The maps as named arrays, and on the mean's meshes."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ....geometry.arrays import Array, Scalars
from ....geometry.mesh import Mesh
from ....geometry.polydata import surface_polydata
from ....srep.grid import Grid, distinct
from ....srep.interpolation import boundary_density, boundary_grid, interpolate_sheet
from ....stats.inference import Effects
from .sections import Section


def shown_results(effects: Effects) -> dict[str, Array]:
    """A test's results as every file has them. Its t and F are those that its p ranks."""
    size = {"effect": effects.effect, "low": effects.low, "high": effects.high}
    return {
        **({} if effects.contrasts else size | {"t": effects.robust_t}),
        "f": effects.robust_f,
        "p": effects.p,
        "p_fdr": effects.p_fdr,
        "p_uncorrected": effects.p_uncorrected,
    }


def point_arrays(section: Section) -> dict[str, Scalars]:
    """Each result at the vertices of the mean's boundary. Several contrasts are numbered from 1."""
    arrays: dict[str, Scalars] = {}
    for name, effects in section.analysis.maps.items() if section.analysis else ():
        arrays.update((f"{name}_{key}", values) for key, values in shown_results(effects).items())
        for number, contrast in enumerate(effects.contrasts, 1):
            results = shown_results(contrast).items()
            arrays.update((f"{name}_{key}_{number}", values) for key, values in results)
    for name, agreement in section.reliability.maps.items() if section.reliability else ():
        arrays.update((f"{name}_retest_{key}", values) for key, values in vars(agreement).items())
    if section.classification:
        arrays.update(
            (f"{name}_pattern", values) for name, values in section.classification.patterns.items()
        )
    return arrays


def boundary_maps(section: Section) -> vtkPolyData:
    """The mean's boundary, with every map."""
    return surface_polydata(section.study.data.mean.boundary, point_arrays(section))


def sheet_maps(section: Section) -> vtkPolyData:
    """The mean's sheet, with the maps of thickness."""
    mean = section.study.data.mean
    density = boundary_density(mean.grid)
    fine = Grid(density * mean.grid.lines, density * mean.grid.steps)
    points = distinct(interpolate_sheet(mean.sheet, fine), fine.sheet_index)
    up_side = boundary_grid(mean.grid, density).sheet_index[:, : fine.steps + 1]
    above = distinct(up_side, fine.sheet_index)
    arrays = {
        name: np.take(values, above)
        for name, values in point_arrays(section).items()
        if name.startswith("thickness")
    }
    return surface_polydata(Mesh(points, fine.sheet_faces), arrays)
