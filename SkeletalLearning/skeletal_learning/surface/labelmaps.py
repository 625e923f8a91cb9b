"""From an image to the surface that Slicer shows for one of its objects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.contour import contoured
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata
from ..io.images import Image
from ..io.limits import require_mesh_size
from .selection import Selection

Box = tuple[slice, ...]
SLAB_VOXELS = 2**19


def _listed(values: Sequence[object]) -> str:
    return ", ".join(map(repr, values[:12])) + (
        f" and {len(values) - 12} more" if len(values) > 12 else ""
    )


def _box(voxels: Array, wanted: Callable[[Array], Array]) -> Box | None:
    """The smallest box round the wanted voxels. It looks at a few slices at a time, which stay in the processor's cache."""
    slices: list[int] = []
    shadow, step = np.zeros(voxels.shape[:2], dtype=bool), 1 + SLAB_VOXELS // voxels[..., 0].size
    for start in range(0, voxels.shape[2], step):
        mask = wanted(voxels[..., start : start + step])
        if mask.any():
            shadow |= mask.any(2)
            slices.extend(start + np.flatnonzero(mask.any((0, 1))))
    spans = np.flatnonzero(shadow.any(1)), np.flatnonzero(shadow.any(0)), slices
    return tuple(slice(span[0], span[-1] + 1) for span in spans) if slices else None


def _border(voxels: Array) -> Array:
    return np.concatenate(
        [np.moveaxis(voxels, axis, 0)[end].ravel() for axis in range(3) for end in (0, -1)]
    )


def _layer_and_labels(image: Image, selection: Selection) -> tuple[Array, tuple[int, ...]]:
    names = [segment.name for segment in image.segments]
    if selection.segment is not None:
        found = [segment for segment in image.segments if segment.name == selection.segment]
        if len(found) != 1:
            known = (
                f"the segments are {_listed(names)}"
                if names
                else "this image has no names, so use --label"
            )
            raise InputError(
                f"{len(found) or 'no'} segments are named {selection.segment!r}; {known}"
            )
    elif len(image.layers) > 1 or (len(names) > 1 and not selection.picks_voxels):
        found = [segment for segment in image.segments if segment.label in selection.labels]
        if (
            not found
            or len(found) > len(selection.labels)
            or len({segment.layer for segment in found}) > 1
        ):
            raise InputError(f"choose one of the segments with --segment: {_listed(names)}")
    else:
        return image.layers[0], selection.labels
    return image.layers[found[0].layer], selection.labels or (found[0].label,)


def _whole(voxels: Array) -> Array:
    """Labels that were stored as floating-point numbers, as whole ones."""
    return np.rint(np.nan_to_num(voxels)) if voxels.dtype.kind == "f" else voxels


def _present(voxels: Array) -> list[int]:
    """The labels among these voxels."""
    whole = _whole(voxels)
    if voxels.dtype.kind == "f" and (np.abs(voxels - whole) > 1e-3).any():
        low, high = np.nanmin(voxels), np.nanmax(voxels)
        raise InputError(
            f"the image holds values from {low:.3g} to {high:.3g} that are not labels; choose a level with --threshold"
        )
    return [int(value) for value in np.unique(whole[whole != 0])]


def _labelled(voxels: Array, labels: Sequence[int]) -> tuple[Array, Box]:
    def wanted(part: Array) -> Array:
        return (
            reduce(np.logical_or, (_whole(part) == label for label in labels))
            if labels
            else _whole(part) != 0
        )

    box = _box(voxels, wanted)
    present = _present(voxels[box] if box else voxels)
    missing = [label for label in labels if label not in present]
    if not present:
        raise InputError("the image is empty: it has no label")
    if missing or box is None:
        raise InputError(
            f"the image has no voxel with label {_listed(missing)}; its labels are {_listed(_present(voxels))}"
        )
    if not labels and len(present) > 1:
        raise InputError(
            f"choose a label with --label, or join several as in --label 1,2: {_listed(present)}"
        )
    return wanted(voxels[box]), box


def _thresholded(voxels: Array, level: float) -> tuple[Array, Box]:
    side = np.less if (_border(voxels) > level).mean() > 0.5 else np.greater
    box = _box(voxels, lambda part: side(part, level))
    if box is None:
        raise InputError(f"no object is left at threshold {level:g}")
    return side(voxels[box], level), box


def object_mask(image: Image, selection: Selection) -> tuple[Array, Array]:
    """The selected voxels, cropped to their box, and the index of the box's first corner."""
    voxels, labels = _layer_and_labels(image, selection)
    mask, box = (
        _labelled(voxels, labels)
        if selection.threshold is None
        else _thresholded(voxels, selection.threshold)
    )
    return mask, np.array([each.start for each in box])


def mask_surface(mask: Array) -> Mesh:
    """Slicer's default closed surface (flying edges, smoothing factor 0.5), in voxel indices."""
    padded = np.pad(mask, 1)
    # Each face of a voxel on the surface gives about two triangles.
    require_mesh_size(
        0, 2 * sum(int(np.count_nonzero(np.diff(padded, axis=axis))) for axis in range(3))
    )
    contour = contoured(vtkDiscreteFlyingEdges3D(), padded.view(np.uint8), 1)
    smoother = vtkWindowedSincPolyDataFilter()
    smoother.SetInputConnection(contour.GetOutputPort())
    smoother.SetNumberOfIterations(40)
    smoother.SetPassBand(0.01)
    smoother.BoundarySmoothingOff()
    smoother.NonManifoldSmoothingOn()
    smoother.NormalizeCoordinatesOn()
    smoother.Update()
    mesh = from_polydata(smoother.GetOutput())
    return Mesh(mesh.vertices - 1, mesh.faces)


def object_surface(image: Image, selection: Selection) -> tuple[Mesh, float, bool]:
    """The selected object's surface in LPS, its voxels' volume, and whether the image's border cuts it."""
    mask, corner = object_mask(image, selection)
    if image.segments or np.linalg.det(image.matrix) > 0:
        mesh = mask_surface(mask)
    else:  # Slicer reverses the slices of a left-handed volume as it loads it, which changes the triangles
        reverse = np.diag([1.0, 1, -1, 1])
        reverse[2, 3] = mask.shape[2] - 1
        mesh = mask_surface(mask[..., ::-1]).transformed(reverse)
    # Slicer crops a segmentation's image to its segments, so there the border cuts nothing.
    cut = not image.segments and bool(
        (corner == 0).any() or (corner + mask.shape == image.layers.shape[1:]).any()
    )
    volume = np.count_nonzero(mask) * abs(np.linalg.det(image.matrix))
    return Mesh(mesh.vertices + corner, mesh.faces).transformed(image.matrix), float(volume), cut
