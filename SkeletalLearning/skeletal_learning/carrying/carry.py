"""From a study and a file of landmarks or labels to what is carried."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Points
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.spaces import transform_points, uniform_scale
from ..io.markups import LANDMARK_SUFFIXES, read_landmarks
from ..io.names import MESH_SUFFIXES, numbered, suffix
from ..io.storage import PathLike
from ..study.finished.model import Study
from ..study.folder.manifest import StudyLike, one_study
from ..study.seam.procrustes import size
from ..surface.region_files import regions_in_image, regions_on_mesh
from ..surface.regions import Regions
from .landmarks import Anchors
from .model import Carried, boundary_of

TELLING = 4  # landmarks are enough to tell which shape they were made on,
CLICK = 0.01  # if they are this share of the size from the mean,
CLOSER = 4  # and so many times closer to a case


def carry(
    study: StudyLike, source: PathLike, made_on: str | None = None, *, lut: PathLike | None = None
) -> Carried:
    """Take landmarks or regions that were made on one shape to every case of a study.

    Args:
        study: A study of one structure, or its folder.
        source: Slicer's .mrk.json or .fcsv; a label map or a segmentation; or a labelled mesh.
        made_on: The ID of the case that they were made on. Without it they are on the mean.
        lut: A table that names a label map's labels.

    Raises:
        InputError: The file cannot be used, or what it holds does not lie on that shape.
    """
    study = one_study(study)
    if not study.included:
        raise InputError("the study has no case that counts in its statistics")
    path = Path(os.path.abspath(source))
    aligned, to_native = boundary_of(study, made_on)
    try:
        if made_on is None and any(result.case.path == path for result in study.results):
            raise InputError("this is one of the study's scans, and not the mean's; name its case")
        if path.suffix.lower() not in LANDMARK_SUFFIXES:
            regions = _regions(aligned.transformed(to_native), path, lut, made_on)
            return Carried(study, path, made_on, regions=regions)
        landmarks = read_landmarks(path)
    except InputError as error:
        raise error.about(path.name) from None
    points = transform_points(landmarks.points, np.linalg.inv(to_native))
    try:
        anchors = Anchors(landmarks._replace(points=points), aligned, uniform_scale(to_native))
    except InputError as error:
        raise InputError(f"{path.name}: {error.message}; {_wrong_shape(made_on)}") from None
    if made_on is None:
        _require_no_better_case(study, landmarks.points, anchors.gaps.mean(), path.name)
    return Carried(study, path, made_on, anchors=anchors)


def _require_no_better_case(study: Study, points: Points, gap: float, name: str) -> None:
    """Cases that share a pose lie near their mean, so their landmarks could pass for its."""
    if len(points) < TELLING or gap < CLICK * size(study.data.mean_points):
        return
    for result in study.included:
        assert result.native is not None
        if CLOSER * ClosestPoints(result.native.boundary).distances(points).mean() < gap:
            raise InputError(
                f"{name}: the landmarks lie on {result.case.id} and not on the mean; name that case"
            )


def _wrong_shape(made_on: str | None) -> str:
    if made_on:
        return f"were they made on {made_on}, and saved in the right space?"
    return "if they were made on a case and not on the mean, name that case"


def _regions(mesh: Mesh, path: Path, lut: PathLike | None, made_on: str | None) -> Regions:
    """Those that touch the mesh."""
    if suffix(path) in MESH_SUFFIXES:
        regions = regions_on_mesh(mesh, path)
    else:
        regions = regions_in_image(mesh, path, os.fspath(lut) if lut else None)
    touching = np.unique(regions.of_vertex[regions.of_vertex >= 0])
    if not len(touching):
        raise InputError(f"no label touches the surface; {_wrong_shape(made_on)}")
    of_vertex = np.where(regions.of_vertex < 0, -1, np.searchsorted(touching, regions.of_vertex))
    return Regions(tuple(numbered([regions.names[index] for index in touching])), of_vertex)
