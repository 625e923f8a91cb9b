"""Any input as one clean surface. Files and Slicer's nodes all come this way."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Union

from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError, as_input_error, counted, listed
from ..findings import Finding
from ..geometry.arrays import Points
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata, point_normals, unplaced_points
from ..geometry.spaces import Space, checked, conversion
from ..io.folders import require_shape_file
from ..io.gifti import read_gifti
from ..io.images import Image, read_image
from ..io.limits import require_mesh_size
from ..io.mesh_files import read_polydata
from ..io.names import MESH_SUFFIXES, SURFACE_SEGMENTS_SUFFIX, suffix
from ..io.storage import PathLike, patiently
from ..io.surface_segments import SurfaceSegment, read_surface_segments
from . import labelmaps
from .masks import joined_segments, object_mask
from .model import Surface
from .parts import solid
from .regions import Regions
from .selection import NOT_AN_IMAGE, Selection

SMALLEST_IN_MM = 0.5
IN_METRES = "the shape is under 0.5 across: if it is in metres, so is every length reported as mm"


@dataclass(frozen=True)
class MovedImage:
    """An image under a further transform, which need not be linear."""

    image: Image
    move: Callable[[Points], Points]


@dataclass(frozen=True)
class Accepted:
    """The forms that a surface may have, beside that of one solid part.

    Attributes:
        whole: Every part and cavity.
        bare: A point cloud.
        unclosed: An open surface, such as a tooth's crown.
    """

    whole: bool = False
    bare: bool = False
    unclosed: bool = False


Shape = Union[vtkPolyData, Image, MovedImage, PathLike]
Content = Union[Image, Surface, list[SurfaceSegment]]


def load_surface(
    shape: Shape,
    selection: Selection = Selection(),
    space: Space | None = None,
    *,
    whole: bool = False,
    bare: bool = False,
    unclosed: bool = False,
) -> Surface:
    """The surface that an input means. A file gives LPS; a vtkPolyData stays in `space`.

    It is one solid part, unless `whole` asks for every part and cavity. With `bare`, a point cloud
    passes too, and with `unclosed` an open surface does.
    """
    space = checked(space)
    accepted = Accepted(whole, bare, unclosed)
    if isinstance(shape, MovedImage):
        return _moved(_of_image(shape.image, selection, whole), shape.move)
    if isinstance(shape, Image):
        return _of_image(shape, selection, whole)
    if isinstance(shape, vtkPolyData):
        given = Surface(from_polydata(shape), space, _lost_points(shape), point_normals(shape))
        return _of_mesh(given, selection, accepted)
    if space == "RAS":
        raise InputError(
            "a file gives LPS, so use to_space on the result; an unmarked mesh can be declared RAS",
            "mesh_space",
        )
    path = Path(shape)
    return _of_file(read_shape(path, selection.mesh_space), path, selection, accepted)


def load_surfaces(
    path: Path, selections: Sequence[Selection], accepted: Accepted = Accepted()
) -> list[Surface | InputError]:
    """Several objects of one file, which is read once. An object's error costs only itself."""
    spaces = {selection.mesh_space for selection in selections}
    contents = {space: read_shape(path, space) for space in spaces}
    surfaces: list[Surface | InputError] = []
    for selection in selections:
        content = contents[selection.mesh_space]
        try:
            surfaces.append(_of_file(content, path, selection, accepted))
        except InputError as error:
            surfaces.append(error)
        except Exception as error:  # noqa: BLE001  (it is that object's to report)
            surfaces.append(as_input_error(error))
    return surfaces


def read_shape(path: Path, mesh_space: Space | None = None) -> Content:
    """An image, a mesh in LPS as it is stored, or a segmentation of surfaces."""
    require_shape_file(path)
    if suffix(path) == SURFACE_SEGMENTS_SUFFIX:
        return read_surface_segments(path)
    if suffix(path) not in MESH_SUFFIXES:
        return patiently(read_image, path)
    if suffix(path).endswith(".gii"):
        polydata, notes = read_gifti(path)
        return _in_lps(polydata, "RAS", notes)
    polydata, space = read_polydata(path, mesh_space or "LPS")
    overruled = f"the file is marked {space}, so it is not read as {mesh_space}"
    return _in_lps(polydata, space, [] if mesh_space in (None, space) else [overruled])


def _in_lps(polydata: vtkPolyData, space: Space, notes: Sequence[str] = ()) -> Surface:
    mesh = from_polydata(polydata)
    normals = point_normals(polydata)
    if space != "LPS":
        to_lps = conversion(space, "LPS")
        mesh = mesh.transformed(to_lps)
        normals = None if normals is None else normals @ to_lps[:3, :3]
    return Surface(mesh, "LPS", (*_header_findings(notes), *_lost_points(polydata)), normals)


def _lost_points(polydata: vtkPolyData) -> tuple[Finding, ...]:
    count = int(unplaced_points(polydata).sum())
    message = f"dropped the triangles at {counted(count, 'point')} with no finite coordinates"
    return (Finding("input.holes", "note", message),) if count else ()


def _header_findings(notes: Sequence[str]) -> tuple[Finding, ...]:
    return tuple(Finding("input.header", "note", note) for note in notes)


def _of_file(content: Content, path: Path, selection: Selection, accepted: Accepted) -> Surface:
    if isinstance(content, Image):
        return _of_image(content, selection.resolved(path), accepted.whole)
    if isinstance(content, Surface):
        return _of_mesh(content, selection, accepted)
    segment = _chosen_segment(content, selection.resolved(path))
    given = _in_lps(segment.polydata, segment.space)
    return _of_mesh(given, Selection(part=selection.part), accepted)


def _chosen_segment(segments: Sequence[SurfaceSegment], selection: Selection) -> SurfaceSegment:
    if len(selection.segments) > 1:
        raise InputError("only segments that are stored as label maps can be joined")
    found = [
        segment
        for segment in segments
        if segment.name in selection.segments or not selection.picks_voxels
    ]
    if len(found) != 1:
        names = listed([segment.name for segment in segments])
        raise InputError(f"choose one of the segments: {names}", "segment")
    return found[0]


def _of_mesh(given: Surface, selection: Selection, accepted: Accepted) -> Surface:
    if selection.picks_voxels:
        raise InputError(NOT_AN_IMAGE)
    require_mesh_size(len(given.mesh.vertices), len(given.mesh.faces))
    if accepted.bare and not len(given.mesh.faces):
        return given
    mesh, findings = solid(
        given.mesh, selection.part, accepted.whole, given.space, accepted.unclosed
    )
    return Surface(mesh, given.space, (*given.findings, *findings, *_unit_findings(mesh)))


def _of_image(image: Image, selection: Selection, whole: bool) -> Surface:
    mask = object_mask(image, selection)
    mesh, cleaning = solid(
        labelmaps.object_surface(image, mask), selection.part, whole, image.space
    )
    findings = (
        *_header_findings(image.notes),
        *labelmaps.border_findings(image, mask),
        *cleaning,
        *labelmaps.smoothing_findings(image, mask, mesh),
        *_unit_findings(mesh),
    )
    joined = joined_segments(image, selection)
    regions = Regions.of(mesh, image, joined) if len(joined) > 1 else None
    return Surface(mesh, image.space, findings, regions=regions)


def _unit_findings(mesh: Mesh) -> list[Finding]:
    low, high = mesh.bounds
    tiny = (high - low).max() < SMALLEST_IN_MM
    return [Finding("input.units", "note", IN_METRES)] if tiny else []


def _moved(surface: Surface, move: Callable[[Points], Points]) -> Surface:
    mesh = Mesh(move(surface.mesh.vertices), surface.mesh.faces)
    if mesh.volume < 0:
        mesh = Mesh(mesh.vertices, mesh.faces[:, ::-1])
    return replace(surface, mesh=mesh)
