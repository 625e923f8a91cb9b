"""From an image to the surface that Slicer shows for one of its objects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from vtkmodules.vtkFiltersCore import vtkWindowedSincPolyDataFilter
from vtkmodules.vtkFiltersGeneral import vtkDiscreteFlyingEdges3D

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.contour import contoured
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata
from .images import Image
from .selection import Selection

Box = tuple[slice, ...]


def _listed(values: Sequence[object]) -> str:
    return ", ".join(map(repr, values[:12])) + (f" and {len(values) - 12} more" if len(values) > 12 else "")


def _box(voxels: Array) -> Box:
    """The smallest box round the voxels that are not zero."""
    shadow = np.asarray(voxels.any(2))
    if not shadow.any():
        raise InputError("the image is empty: no voxel belongs to the object")
    i, j = (slice(found[0], found[-1] + 1) for found in (np.flatnonzero(shadow.any(1)), np.flatnonzero(shadow.any(0))))
    k = np.flatnonzero(voxels[i, j].any((0, 1)))
    return i, j, slice(k[0], k[-1] + 1)


def _border(voxels: Array) -> Array:
    return np.concatenate([np.moveaxis(voxels, axis, 0)[end].ravel() for axis in range(3) for end in (0, -1)])


def _layer_and_labels(image: Image, selection: Selection) -> tuple[Array, tuple[int, ...]]:
    names = [segment.name for segment in image.segments]
    if selection.segment is not None:
        found = [segment for segment in image.segments if segment.name == selection.segment]
        if len(found) != 1:
            known = f"the segments are {_listed(names)}" if names else "this image has no names, so use --label"
            raise InputError(f"{len(found) or 'no'} segments are named {selection.segment!r}; {known}")
    elif len(image.layers) > 1 or (len(names) > 1 and not selection.picks_voxels):
        found = [segment for segment in image.segments if segment.label in selection.labels]
        if not found or len(found) > len(selection.labels) or len({segment.layer for segment in found}) > 1:
            raise InputError(f"choose one of the segments with --segment: {_listed(names)}")
    else:
        return image.layers[0], selection.labels
    return image.layers[found[0].layer], selection.labels or (found[0].label,)


def _labelled(voxels: Array, labels: Sequence[int]) -> Array:
    if voxels.dtype.kind == "f":
        voxels = np.nan_to_num(voxels)
        whole = np.rint(voxels)
        if np.abs(voxels - whole).max() > 1e-3:
            raise InputError(
                f"the image holds values from {voxels.min():.3g} to {voxels.max():.3g} that are not labels; "
                "choose a level with --threshold"
            )
        voxels = whole
    masks = {label: voxels == label for label in labels}
    missing = [label for label, mask in masks.items() if not mask.any()]
    if labels and not missing:
        return np.logical_or.reduce(list(masks.values()))
    present = [int(value) for value in np.unique(voxels[voxels != 0])]
    if missing:
        raise InputError(f"the image has no voxel with label {_listed(missing)}; its labels are {_listed(present)}")
    if len(present) > 1:
        raise InputError(f"choose a label with --label, or join several as in --label 1,2: {_listed(present)}")
    return voxels != 0


def object_mask(image: Image, selection: Selection) -> tuple[Array, Array]:
    """The selected voxels, cropped to their box, and the index of the box's first corner."""
    voxels, labels = _layer_and_labels(image, selection)
    corner = np.zeros(3, dtype=int)
    if selection.threshold is None:
        box = _box(voxels)
        mask, corner = _labelled(voxels[box], labels), np.array([each.start for each in box])
    else:
        above_is_outside = (_border(voxels) > selection.threshold).mean() > 0.5
        mask = voxels < selection.threshold if above_is_outside else voxels > selection.threshold
        if not mask.any():
            raise InputError(f"no object is left at threshold {selection.threshold:g}")
    box = _box(mask)
    return mask[box], corner + [each.start for each in box]


def mask_surface(mask: Array) -> Mesh:
    """Slicer's default closed surface (flying edges, smoothing factor 0.5), in voxel indices."""
    contour = contoured(vtkDiscreteFlyingEdges3D(), np.pad(mask, 1).view(np.uint8), 1)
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
    cut = not image.segments and bool((corner == 0).any() or (corner + mask.shape == image.layers.shape[1:]).any())
    volume = np.count_nonzero(mask) * abs(np.linalg.det(image.matrix))
    return Mesh(mesh.vertices + corner, mesh.faces).transformed(image.matrix), float(volume), cut
