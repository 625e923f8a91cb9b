"""A surface's regions, from a label map that lies over it or from a labelled mesh."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError, listed
from ..geometry.arrays import Array
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.polydata import from_polydata, point_array, surface_polydata
from ..geometry.spaces import conversion
from ..io.images import Image, Segment
from ..io.mesh_files import read_polydata
from .labels import labels_present
from .loading import read_shape
from .naming import names_in
from .regions import Regions

MOST_REGIONS = 1000
ON_THE_MESH = 0.05  # of the root mean square radius


def regions_in_image(mesh: Mesh, path: Path, lookup_table: str | None) -> Regions:
    """Those of a mesh in LPS, by the label that each vertex touches."""
    image = read_shape(path)
    if not isinstance(image, Image):
        raise InputError("regions come from a label map, and this is a mesh")
    names = names_in(path, lookup_table) or {}
    segments = image.segments or [
        Segment(names.get(label, str(label)), 0, label) for label in labels_present(image.layers[0])
    ]
    return Regions.of(mesh, image, segments)


def regions_on_mesh(mesh: Mesh, path: Path) -> Regions:
    """Those of a mesh in LPS, by the nearest vertex of a labelled mesh that lies on it."""
    polydata, space = read_polydata(path)
    labelled = from_polydata(polydata).transformed(conversion(space, "LPS"))
    regions = regions_of_polydata(polydata) or _by_numbers(polydata)
    nearest = regions.at(tree(labelled.vertices).query(mesh.vertices)[1])
    reach = ON_THE_MESH * np.sqrt(np.trace(mesh.covariance()))
    is_on_it = ClosestPoints(labelled).distances(mesh.vertices) <= reach
    return Regions(regions.names, np.where(is_on_it, nearest.of_vertex, -1))


def _by_numbers(polydata: vtkPolyData) -> Regions:
    """From the one point array that holds labels. Zero is none."""
    data = polydata.GetPointData()
    arrays = {
        name: point_array(polydata, name)
        for name in filter(None, map(data.GetArrayName, range(data.GetNumberOfArrays())))
    }
    labels = {name: values for name, values in arrays.items() if _holds_labels(values)}
    if len(labels) != 1:
        found = f"it has {listed(list(labels))}" if labels else "it has none"
        raise InputError(f"a labelled mesh needs one point array of whole numbers, and {found}")
    values = np.asarray(labels.popitem()[1]).astype(int)
    numbers = np.unique(values[values > 0])
    of_vertex = np.where(values > 0, np.searchsorted(numbers, values), -1)
    return Regions(tuple(map(str, numbers)), of_vertex)


def _holds_labels(values: Array | None) -> bool:
    if values is None or values.ndim > 1:
        return False
    return bool(np.all(values == np.rint(values))) and len(np.unique(values)) <= MOST_REGIONS


def polydata_with_regions(mesh: Mesh, arrays: Mapping[str, Array], regions: Regions) -> vtkPolyData:
    """A mesh with these arrays, the point array Region, and the field array RegionNames."""
    polydata = surface_polydata(mesh, {**arrays, "Region": regions.of_vertex.astype(np.int32)})
    names = vtkStringArray()
    names.SetName("RegionNames")
    for name in regions.names:
        names.InsertNextValue(name)
    polydata.GetFieldData().AddArray(names)
    return polydata


def regions_of_polydata(polydata: vtkPolyData) -> Regions | None:
    """The inverse of `polydata_with_regions`."""
    names = polydata.GetFieldData().GetAbstractArray("RegionNames")
    of_vertex = point_array(polydata, "Region")
    if not isinstance(names, vtkStringArray) or of_vertex is None:
        return None
    return Regions(
        tuple(map(names.GetValue, range(names.GetNumberOfValues()))), of_vertex.astype(int)
    )
