"""The maps as named arrays, and on the mean's meshes."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ....geometry.arrays import Scalars
from ....geometry.mesh import Mesh
from ....geometry.polydata import surface_polydata
from ....srep.grid import Grid, distinct
from ....srep.interpolation import boundary_density, boundary_grid, interpolate_sheet
from .sections import Section


def point_arrays(section: Section) -> dict[str, Scalars]:
    """Each result at the vertices of the mean's boundary. Several contrasts are numbered from 1."""
    arrays = {}
    for answer in (section.analysis, section.reliability):
        for name, results in answer.maps.items() if answer else ():
            lead = f"{name}_retest" if answer is section.reliability else name
            for key, values in vars(results).items():
                if values.ndim == 1:
                    arrays[f"{lead}_{key}"] = values
                else:
                    arrays.update(
                        (f"{lead}_{key}_{number}", row) for number, row in enumerate(values, 1)
                    )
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
