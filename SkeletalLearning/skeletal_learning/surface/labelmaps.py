"""From an object's voxels to the surface that Slicer shows for it."""

from __future__ import annotations

import numpy as np
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from ..findings import Finding
from ..geometry.arrays import Points, Voxels
from ..geometry.contour import contoured, zero_surface
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.polydata import from_polydata
from ..geometry.spaces import affine, conversion, transform_points
from ..io.images import Image, Scan
from ..io.limits import require_mesh_size
from .masks import ObjectMask, border_faces

NOTED_LOSS = 0.05  # of the voxels' volume
DOUBTED_LOSS = 0.15
FLAT_SHARE = 0.2
CUT = "the object touches the image's border, which may cut it; it was closed there"
FLAT_END = "the object ends flat, as if the scan's border cut it; that border is not recorded"


def mask_surface(mask: Voxels) -> Mesh:
    """Slicer's default closed surface (flying edges, smoothing factor 0.5), in voxel indices."""
    padded = np.pad(mask, 1)
    _require_surface_size(padded)
    contour = contoured(vtkDiscreteFlyingEdges3D(), padded.view(np.uint8), 1)
    smoother = vtkWindowedSincPolyDataFilter()
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.SetNumberOfIterations(40)
    smoother.SetPassBand(0.01)
    smoother.BoundarySmoothingOff()
    # Slicer has this on, which takes nearly twice as long. Flying edges makes no such edges.
    smoother.NonManifoldSmoothingOff()
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    mesh = from_polydata(smoother.GetOutput())
    return Mesh(mesh.vertices - 1, mesh.faces)


def _require_surface_size(padded: Voxels) -> None:
    voxel_faces = sum(int(np.count_nonzero(np.diff(padded, axis=axis))) for axis in range(3))
    require_mesh_size(0, 2 * voxel_faces)


def object_surface(image: Image, mask: ObjectMask) -> Mesh:
    """The object's surface in the image's space. A graded image places it within each voxel."""
    if mask.levels is not None:
        _require_surface_size(mask.levels > 0)
        mesh = zero_surface(mask.levels).transformed(affine(np.eye(3), -np.ones(3)))
    elif image.segments or np.linalg.det(image.matrix) > 0:
        mesh = mask_surface(mask.voxels)
    else:
        # Slicer reverses a left-handed volume's slices as it loads it, which changes the triangles.
        reverse = affine(np.diag([1.0, 1, -1]), np.array([0, 0, mask.voxels.shape[2] - 1]))
        mesh = mask_surface(mask.voxels[..., ::-1]).transformed(reverse)
    return Mesh(mesh.vertices + mask.corner, mesh.faces).transformed(image.matrix)


def border_findings(image: Image, mask: ObjectMask) -> list[Finding]:
    """Whether the object ends in the outermost voxels of its scan."""
    scan = image.scan or _own_grid(image)
    if scan is None:
        return [Finding("input.border", "check", FLAT_END)] if _ends_flat(mask.voxels) else []
    to_lps = conversion(image.space, "LPS") @ image.matrix
    indices = transform_points(_row_ends(mask), np.linalg.solve(scan.matrix, to_lps))
    margins = np.concatenate([indices.min(0), np.subtract(scan.size, 1) - indices.max(0)])
    return [Finding("input.border", "check", CUT)] if (np.abs(margins) < 0.499).any() else []


def _own_grid(image: Image) -> Scan | None:
    """The image as its own scan, unless it is a segmentation that is cropped to its segments."""
    if image.segments:
        faces_by_layer = zip(*map(border_faces, image.layers))
        if all(np.any(faces) for faces in faces_by_layer):
            return None
    return Scan(conversion(image.space, "LPS") @ image.matrix, image.layers.shape[1:])


def _ends_flat(voxels: Voxels) -> bool:
    """Whether an outermost slice is nearly a whole cross-section, as after a cut."""
    for axis in range(3):
        areas = np.count_nonzero(np.moveaxis(voxels, axis, 0), axis=(1, 2))
        # An ellipsoid's outermost slice has at most 4 / slices of the largest one's area.
        if max(areas[0], areas[-1]) / areas.max() > FLAT_SHARE + 4 / len(areas):
            return True
    return False


def _row_ends(mask: ObjectMask) -> Points:
    """The first and last voxel of each row: among them is the farthest in any direction."""
    rows = np.nonzero(mask.voxels.any(2))
    first = mask.voxels.argmax(2)[rows]
    last = mask.voxels.shape[2] - 1 - mask.voxels[..., ::-1].argmax(2)[rows]
    return mask.corner + np.vstack([np.column_stack([*rows, end]) for end in (first, last)])


def smoothing_findings(image: Image, mask: ObjectMask, kept: Mesh) -> list[Finding]:
    """How much smoothing took from the pieces that were kept. Those dropped do not count."""
    voxels_left = kept.volume / abs(np.linalg.det(image.matrix))
    if mask.levels is not None or 1 - voxels_left / np.count_nonzero(mask.voxels) <= NOTED_LOSS:
        return []
    from scipy import ndimage

    pieces, _ = ndimage.label(mask.voxels)
    rind = np.argwhere(mask.voxels & ~ndimage.binary_erosion(mask.voxels))
    vertices = transform_points(kept.vertices, np.linalg.inv(image.matrix)) - mask.corner
    nearest = rind[tree(rind).query(vertices)[1]]
    kept_pieces = np.unique(pieces[tuple(nearest.T)])
    lost = 1 - voxels_left / np.bincount(pieces.ravel())[kept_pieces].sum()
    if lost <= NOTED_LOSS:
        return []
    message = f"smoothing the voxels took away {lost:.0%} of their volume"
    return [Finding("input.smoothing", "check" if lost > DOUBTED_LOSS else "note", message)]
