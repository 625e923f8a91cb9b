"""From a shape to its thickness map."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..geometry.pose import Pose
from ..geometry.spaces import Space, conversion
from ..options import takes
from ..parallel.threads import one_thread
from ..surface.loading import Shape, load_surface
from ..surface.model import Surface
from ..surface.region_files import regions_in_image
from ..surface.regions import Regions
from ..surface.selection import Selection
from .diameters import clean_samples, local_thickness
from .model import ThicknessMap
from .options import ThicknessOptions


@takes(Selection, ThicknessOptions)
def thickness(shape: Shape, *, space: Space | None = None, **options: Any) -> ThicknessMap:
    """Measure thickness at every vertex of a closed shape of any form, with its parts and cavities.

    `shape` and `space` are those of `fit_srep`.
    """
    selection = Selection.of(options)
    surface = load_surface(shape, selection, space, whole=True)
    label_map = ThicknessOptions.of(options).regions
    regions = (
        _regions(surface, Path(label_map), selection.lookup_table) if label_map else surface.regions
    )
    with one_thread():
        pose = Pose.of(surface.mesh)
        mesh = pose.local_mesh(surface.mesh)
        depth = surface.mesh.volume / surface.mesh.area / pose.scale
        samples, notes = clean_samples(mesh, depth)
        values = pose.scale * local_thickness(mesh, depth, samples, mesh)
    return ThicknessMap(surface.mesh, values, surface.space, regions, (*surface.findings, *notes))


def _regions(surface: Surface, path: Path, lookup_table: str | None) -> Regions:
    if surface.space is None:
        raise InputError("regions need to know the shape's space", "space")
    try:
        in_lps = surface.mesh.transformed(conversion(surface.space, "LPS"))
        regions = regions_in_image(in_lps, path, lookup_table)
    except InputError as error:
        raise InputError(f"{path.name}: {error.message}", "regions") from error
    if regions.of_vertex.max() < 0:
        raise InputError(f"no label of {path.name} touches the shape", "regions")
    return regions
