"""Leaving out the samples that line a pinhole, so that what is fitted to the rest closes it."""

from __future__ import annotations

import numpy as np

from .arrays import Indices, Mask, Points, Vectors, tangents
from .mesh import Mesh
from .rays import contains
from .sampling import Samples

MOST_LINING = 0.04  # of the area; narrow channels that have more are the shape's own, as a lumen is
SIDEWAYS = np.pi * np.arange(8) / 4


def without_pinholes(mesh: Mesh, samples: Samples, width: float) -> Samples:
    """The samples but those in channels under `width` across. If there are none, the same ones."""
    lining = np.zeros(len(samples.points), dtype=bool)
    lining[_in_channels(mesh, samples, width)] = True
    is_small = 0 < samples.weights[lining].sum() <= MOST_LINING
    return samples.subset(~lining) if is_small else samples


def _in_channels(mesh: Mesh, samples: Samples, width: float) -> Indices:
    """The samples that have the solid ahead of them and on both sides. A slit's sides are open."""
    points = samples.points
    normals = samples.normals
    reach = width / 2
    # Few samples have another in the ball that rests on them, and only those are probed.
    gaps = samples.tree.query(points + reach * normals, distance_upper_bound=0.999 * reach)[0]
    suspects = np.flatnonzero(np.isfinite(gaps))
    suspects = suspects[contains(mesh, points[suspects] + width * normals[suspects])]
    starts = points[suspects] + 0.1 * width * normals[suspects]
    return suspects[_is_flanked(mesh, starts, normals[suspects], width)]


def _is_flanked(mesh: Mesh, points: Points, normals: Vectors, width: float) -> Mask:
    """Whether the solid lies `width` away in two opposite directions across each normal."""
    first, second = tangents(normals)
    ways = np.multiply.outer(np.cos(SIDEWAYS), first) + np.multiply.outer(np.sin(SIDEWAYS), second)
    inside = contains(mesh, (points + width * ways).reshape(-1, 3))
    one_way, opposite = inside.reshape(2, len(SIDEWAYS) // 2, len(points))
    return np.any(one_way & opposite, axis=0)
