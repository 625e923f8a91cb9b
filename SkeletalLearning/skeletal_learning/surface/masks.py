"""From an image to the voxels of one of its objects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..errors import InputError, listed
from ..geometry.arrays import Array, Vector, Voxels
from ..io.images import Image, Segment
from .labels import as_whole, labels_present
from .selection import Selection

Box = tuple[slice, ...]
SLAB_VOXELS = 2**19
GRADES = 8  # distinct values on each side of the boundary, in an image that is graded there


@dataclass(frozen=True, eq=False)
class ObjectMask:
    """An object's voxels, cropped to their box, and the image's index of the box's first corner.

    A graded image also gives `levels`: positive inside, over the box and one voxel round it.
    """

    voxels: Voxels
    corner: Vector
    levels: Voxels | None = None

    @classmethod
    def in_box(cls, voxels: Voxels, box: Box) -> ObjectMask:
        """From voxels that were cut out by this box."""
        return cls(voxels, np.array([span.start for span in box]))

    @property
    def end(self) -> Vector:
        """The index just past the box's last corner."""
        return self.corner + self.voxels.shape

    def joined(self, other: ObjectMask) -> ObjectMask:
        """The voxels of either."""
        corner = np.minimum(self.corner, other.corner)
        voxels = np.zeros(np.maximum(self.end, other.end) - corner, dtype=bool)
        for mask in (self, other):
            voxels[tuple(map(slice, mask.corner - corner, mask.end - corner))] |= mask.voxels
        return ObjectMask(voxels, corner)


def object_mask(image: Image, selection: Selection) -> ObjectMask:
    """The selected voxels."""
    labels_by_layer = _labels_by_layer(image, selection)
    if selection.threshold is not None:
        return _thresholded(image.layers[0], selection.threshold)
    masks = (_labelled(image.layers[layer], labels) for layer, labels in labels_by_layer.items())
    return reduce(ObjectMask.joined, masks)


def joined_segments(image: Image, selection: Selection) -> list[Segment]:
    """What a selection joins. A label that has no name is named by its number."""
    names = {(segment.layer, segment.label): segment.name for segment in image.segments}
    return [
        Segment(names.get((layer, label), str(label)), layer, label)
        for layer, labels in _labels_by_layer(image, selection).items()
        for label in dict.fromkeys(labels)
    ]


def _labels_by_layer(image: Image, selection: Selection) -> dict[int, Sequence[int]]:
    names = [segment.name for segment in image.segments]
    if selection.segments:
        by_layer = defaultdict(list)
        for name in selection.segments:
            segment = _named(image, name)
            by_layer[segment.layer].append(segment.label)
        return dict(by_layer)
    if len(image.layers) == 1 and (len(names) <= 1 or selection.picks_voxels):
        return {0: selection.labels}
    found = [segment for segment in image.segments if segment.label in selection.labels]
    layers = {segment.layer for segment in found}
    if len(layers) != 1 or len(found) > len(selection.labels):
        raise InputError(f"choose one of the segments: {listed(names)}", "segment")
    return {layers.pop(): selection.labels}


def _named(image: Image, name: str) -> Segment:
    if not image.segments:
        raise InputError(f"this image has no names such as {name!r}, so choose a label", "label")
    found = [segment for segment in image.segments if segment.name == name]
    if len(found) != 1:
        known = listed([segment.name for segment in image.segments])
        raise InputError(f"{len(found) or 'no'} segments are named {name!r}; there are {known}")
    return found[0]


def _box(voxels: Voxels, wanted: Callable[[Voxels], Voxels]) -> Box | None:
    """The smallest box round the wanted voxels. A few slices at a time stay in the cache."""
    slices: list[int] = []
    shadow = np.zeros(voxels.shape[:2], dtype=bool)
    step = 1 + SLAB_VOXELS // shadow.size
    for start in range(0, voxels.shape[2], step):
        mask = wanted(voxels[..., start : start + step])
        if mask.any():
            shadow |= mask.any(2)
            slices.extend(start + np.flatnonzero(mask.any((0, 1))))
    spans = np.flatnonzero(shadow.any(1)), np.flatnonzero(shadow.any(0)), slices
    return tuple(slice(span[0], span[-1] + 1) for span in spans) if slices else None


def border_faces(voxels: Voxels) -> list[Array]:
    """The six outermost slices."""
    return [np.moveaxis(voxels, axis, 0)[end] for axis in range(3) for end in (0, -1)]


def _labelled(voxels: Voxels, labels: Sequence[int]) -> ObjectMask:
    def wanted(part: Voxels) -> Voxels:
        whole = as_whole(part)
        return reduce(np.logical_or, (whole == label for label in labels)) if labels else whole != 0

    box = _box(voxels, wanted)
    present = labels_present(voxels[box] if box else voxels)
    missing = [label for label in labels if label not in present]
    if not present:
        raise InputError("the image is empty: it has no label")
    if missing or box is None:
        known = listed(labels_present(voxels))
        raise InputError(f"the image has no voxel with label {listed(missing)}; it has {known}")
    if not labels and len(present) > 1:
        raise InputError(f"choose a label, or several to join: {listed(present)}", "label")
    return ObjectMask.in_box(wanted(voxels[box]), box)


def _thresholded(voxels: Voxels, level: float) -> ObjectMask:
    border = np.concatenate([face.ravel() for face in border_faces(voxels)])
    side = np.less if (border > level).mean() > 0.5 else np.greater
    box = _box(voxels, lambda part: side(part, level))
    if box is None:
        raise InputError(f"no object is left at threshold {level:g}")
    mask = ObjectMask.in_box(side(voxels[box], level), box)
    return replace(mask, levels=_levels(voxels, box, level, 1 if side is np.greater else -1))


def _levels(voxels: Voxels, box: Box, level: float, sign: int) -> Voxels | None:
    """How far each voxel is past the level, unless the image steps there, as a label map does."""
    wider = tuple(slice(max(span.start - 1, 0), span.stop + 1) for span in box)
    levels = sign * (voxels[wider] - np.float32(level))
    levels = np.nan_to_num(levels.astype(np.float32), nan=float(np.nanmin(levels)))
    inside = levels > 0
    steps = np.concatenate([_across_boundary(levels, inside, axis) for axis in range(3)])
    if min(len(np.unique(steps[steps > 0])), len(np.unique(steps[steps <= 0]))) < GRADES:
        return None
    # A surface through a voxel's centre would have triangles with no area.
    least = 1e-3 * np.median(np.abs(steps))
    levels = np.where(inside, 1, -1) * np.maximum(np.abs(levels), least)
    # Past the scan's border, the object ends half a voxel out.
    margins = [
        (int(span.start == 0), int(span.stop == size)) for span, size in zip(box, voxels.shape)
    ]
    return np.where(np.pad(inside, margins), 1, -1) * np.abs(np.pad(levels, margins, "edge"))


def _across_boundary(levels: Voxels, inside: Voxels, axis: int) -> Array:
    levels = np.moveaxis(levels, axis, 0)
    crosses = np.diff(np.moveaxis(inside, axis, 0), axis=0)
    return np.concatenate([levels[:-1][crosses], levels[1:][crosses]])
