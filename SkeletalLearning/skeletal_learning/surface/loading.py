"""Any input as one clean surface, with an account of what was changed on the way."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Union

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry import spaces
from ..geometry.arrays import Array
from ..geometry.cleaning import Parts, closed_parts
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata, point_normals
from ..geometry.rays import contains
from ..io.limits import require_mesh_size
from ..io.mesh_files import read_polydata
from ..io.names import MESH_SUFFIXES, SHAPE_SUFFIXES, suffix
from ..io.storage import PathLike
from .selection import Selection

Shape = Union[vtkPolyData, PathLike]

COMPARABLE = 0.2  # a part with this share of the largest one's volume is never dropped unasked
NOTABLE = 0.05  # a change to this share of the volume or area needs a look
SPECK = 0.001  # a part under this share of the largest one's volume is always dropped
MOST_PATCHED = 0.25
FLATTEST = 1e-5  # volume over area to the power 1.5; a sphere has 0.094


@dataclass(frozen=True, eq=False)
class Surface:
    """A closed, outward-facing mesh. `notes` say what was changed; `concerns` are the changes that need a look."""

    mesh: Mesh
    space: str | None
    notes: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()
    normals: Array | None = None  # of a point cloud that has them


class _Account:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self.concerns: list[str] = []
        self.normals: Array | None = None

    def add(self, text: str, concern: bool = False) -> None:
        self.notes.append(text)
        if concern:
            self.concerns.append(text)

    def removed(self, action: str, shares: Array, asked: bool = False) -> None:
        if len(shares):
            size = f"{shares.sum():.1%}" if shares.sum() > 0.001 else "under 0.1%"
            text = action.format(len(shares), "s" * (len(shares) > 1))
            self.add(f"{text}, {size} of the volume", shares.sum() > NOTABLE and not asked)


def load_surface(
    shape: Shape,
    selection: Selection = Selection(),
    space: str | None = None,
    *,
    whole: bool = False,
    bare: bool = False,
) -> Surface:
    """The surface that a vtkPolyData or a file means. A file gives LPS; a vtkPolyData stays in `space`.

    It is one solid part, unless `whole` asks for every part and cavity. With `bare`, a point cloud passes too.
    """
    account = _Account()
    mesh, space, voxel_volume = _read(shape, selection, spaces.checked(space), account)
    require_mesh_size(len(mesh.vertices), len(mesh.faces))
    if bare and not len(mesh.faces):
        return Surface(mesh, space, normals=account.normals)
    parts = _solid_parts(mesh)
    if whole and selection.part is None:
        mesh, kept = _all_parts(parts, account)
    else:
        kept = [_choose_part(parts, selection.part, account)]
        mesh = parts.part(kept[0])
    patched = parts.patched[kept].max()
    if patched > MOST_PATCHED:
        raise InputError(
            "the mesh is an open sheet, or much of it is missing; it must enclose a volume"
        )
    if mesh.volume <= FLATTEST * mesh.area**1.5:
        raise InputError("the mesh is flat: it encloses no volume")
    if patched:
        account.add(f"closed holes of {patched:.1%} of the surface's area", patched > NOTABLE)
    lost = 1 - parts.volumes.sum() / voxel_volume if voxel_volume else 0
    if lost > NOTABLE:
        account.add(
            f"smoothing the voxels took away {lost:.0%} of their volume", lost > 3 * NOTABLE
        )
    if np.ptp(mesh.vertices, axis=0).max() < 0.5:
        account.add(
            "the shape is under 0.5 across: if it is in metres, so is every length reported as mm"
        )
    return Surface(mesh, space, tuple(account.notes), tuple(account.concerns))


def _read(
    shape: Shape, selection: Selection, space: str | None, account: _Account
) -> tuple[Mesh, str | None, float]:
    """The raw mesh, its space and, for an image, its voxels' volume."""
    if isinstance(shape, vtkPolyData):
        if selection.picks_voxels:
            raise InputError("label, segment and threshold apply to images, and this is a mesh")
        account.normals = point_normals(shape)
        return from_polydata(shape), space, 0
    path = Path(shape)
    if space == "RAS":
        raise InputError(
            "a file says its own space and gives LPS; use to_space('RAS') on the result"
        )
    if not path.is_file():
        raise InputError(
            "this is a folder, not a file" if path.is_dir() else "there is no such file"
        )
    if suffix(path) not in SHAPE_SUFFIXES:
        raise InputError(f"this file type is not supported; use {', '.join(SHAPE_SUFFIXES)}")
    if not path.stat().st_size:
        raise InputError("the file is empty")
    if suffix(path) in MESH_SUFFIXES:
        polydata, stored = read_polydata(path)
        to_lps, normals = spaces.conversion(stored, "LPS"), point_normals(polydata)
        account.normals = None if normals is None else normals @ to_lps[:3, :3]
        return from_polydata(polydata).transformed(to_lps), "LPS", 0

    from ..io.images import read_image
    from .labelmaps import object_surface

    mesh, volume, cut = object_surface(read_image(path), selection)
    if cut:
        account.add(
            "the object touches the image's border, which may cut it; it was closed there",
            concern=True,
        )
    return mesh, "LPS", volume


def _solid_parts(mesh: Mesh) -> Parts:
    if not len(mesh.faces):
        raise InputError("the mesh has points but no faces; a closed surface is needed")
    parts = closed_parts(mesh) if mesh.area else None
    if parts is None or not len(parts.volumes):
        raise InputError("the mesh is flat: it encloses no volume")
    return parts


def _choose_part(parts: Parts, choice: int | None, account: _Account) -> int:
    """The part to fit. Parts inside it are cavities, and are filled; others are dropped."""
    count, index = len(parts.volumes), (choice or 1) - 1
    if choice is not None and not 1 <= choice <= count:
        raise InputError(f"there is no part {choice}: the object has {count}")
    if count == 1:
        return 0
    some_face = np.unique(parts.part_of_face, return_index=True)[1]
    others = np.arange(count) != index
    inside = others & contains(parts.part(index), parts.mesh.corners[:, some_face].mean(0))
    apart = others & ~inside
    shares = parts.volumes / max(parts.volumes[index], 1e-300)
    rivals = np.flatnonzero(~inside & (shares >= COMPARABLE))
    if choice is None and len(rivals) > 1:
        named = "; ".join(
            "{}: {:,.0f} mm3 at ({:.0f}, {:.0f}, {:.0f})".format(
                i + 1, parts.volumes[i], *parts.part(i).centre
            )
            for i in rivals[:6]
        )
        raise InputError(
            f"the object has {len(rivals)} separate parts of comparable size; choose one with --part ({named})"
        )
    account.removed("dropped {} separate part{}", shares[apart], asked=choice is not None)
    account.removed("filled {} inner void{}", shares[inside])
    return index


def _all_parts(parts: Parts, account: _Account) -> tuple[Mesh, list[int]]:
    """Every part but the specks. One that lies inside an odd number of others is a cavity, and faces inward."""
    shares = parts.volumes / max(parts.volumes[0], 1e-300)
    kept = list(range(1 + int(np.sum(shares[1:] >= SPECK))))
    account.removed("dropped {} speck{}", shares[len(kept) :])
    depths, probes = (
        np.zeros(len(shares), dtype=int),
        parts.extremes(kept) if len(kept) > 1 else np.empty(0),
    )
    for outer in kept[:-1]:
        depths[outer + 1 : len(kept)] += (
            contains(parts.part(outer), probes[outer + 1 :].reshape(-1, 3)).reshape(-1, 6).all(1)
        )
    faces = np.where(
        (depths % 2 == 1)[parts.part_of_face, None], parts.mesh.faces[:, ::-1], parts.mesh.faces
    )
    return Mesh(parts.mesh.vertices, faces).subset(parts.part_of_face < len(kept)), kept
