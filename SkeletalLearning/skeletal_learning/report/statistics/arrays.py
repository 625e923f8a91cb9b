"""The maps as named arrays, and on the mean's meshes."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ...geometry.arrays import Array, Scalars
from ...geometry.polydata import surface_polydata
from ...stats.inference import Effects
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


def sheet_maps(section: Section) -> vtkPolyData | None:
    """The mean's sheet, if it has one, with the maps of thickness."""
    inner = section.study.representation.inner_surface(section.study.data.mean_points)
    if inner is None:
        return None
    sheet, above = inner
    arrays = {
        name: np.take(values, above)
        for name, values in point_arrays(section).items()
        if name.startswith("thickness")
    }
    return surface_polydata(sheet, arrays)


MESHES = {"boundary": boundary_maps, "sheet": sheet_maps}
