"""A normalised Gaussian RBF network: a weighted mean of the outputs of the nearest units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..geometry.arrays import Array, Points, Scalars, norm, unit
from ..geometry.neighbours import tree

NEIGHBOURS = 6
CHUNK = 16384
CENTRE_STEP = (
    2.0**-15
)  # centres are whole multiples of this within the unit cube, so that they store exactly
WIDTH_STEPS = 16  # and widths are whole powers of 2 ** (-1 / 16)
GUARD_DISTANCE = 2.0  # in widths
HANDOVER = (
    1.5,
    2.4,
)  # between these distances from the nearest unit, in widths, the guards take over


def blend(
    index: cKDTree, widths: Scalars, points: Points, count: int
) -> tuple[Array, Array, Array, Array]:
    """Normalised Gaussian weights of each point's nearest centres.

    Returns their indices, the weights, the least distance, and the least distance in widths. A
    weight fades to nothing as its centre is overtaken by the next nearest, so the blend has no
    jumps.
    """
    distances, near = index.query(points, min(count + 1, index.n))
    squares = np.square(distances.T, dtype=np.float32, order="C")
    near = np.ascontiguousarray(near.T[:-1])
    scaled = squares[:-1] / np.square(widths)[near]
    least = scaled.min(0)
    weights = np.exp(np.maximum(least - scaled, -60) / 2) * (
        1 + 1e-6 - squares[:-1] / (squares[-1] + 1e-30)
    )
    return near, weights / weights.sum(0), distances[:, 0], np.sqrt(least)


@dataclass(frozen=True, eq=False)
class RbfNetwork:
    """Units within the cube from -1 to 1. The value is positive inside.

    Attributes:
        centres: (n, 3).
        widths: The Gaussians' deviations, (n,).
        outputs: Each unit's value at its centre and its gradient, (n, 4). The paper's constant
            units have no gradient.
        guarded: Whether each unit has a guard on its inner and its outer side, (n, 2). A guard is a
            constant unit, +1 or -1, a few widths off the surface. Far away, the planes of affine
            units say nothing, and guards give the sign.
    """

    centres: Points
    widths: Scalars
    outputs: Array
    guarded: Array

    @cached_property
    def _tree(self) -> cKDTree:
        return tree(self.centres)

    @cached_property
    def _columns(self) -> tuple[Array, Array]:
        return np.ascontiguousarray(self.centres.T, dtype=np.float32), np.ascontiguousarray(
            self.outputs.T, dtype=np.float32
        )

    def guard_places(self) -> Array:
        """Where each unit's inner and outer guards would stand, (n, 2, 3)."""
        inward = GUARD_DISTANCE * self.widths[:, None] * unit(self.outputs[:, 1:])
        return self.centres[:, None] + np.stack([inward, -inward], axis=1)

    @cached_property
    def _guards(self) -> tuple[cKDTree, Array, Array]:
        owner, side = np.nonzero(self.guarded)
        return (
            tree(self.guard_places()[owner, side]),
            np.full(len(owner), np.median(self.widths), np.float32),
            1 - 2 * side,
        )

    def features(self, points: Points) -> tuple[Array, Array, Array]:
        """Each point's units (k, n), their weights (k, n), and its offsets from them (3, k, n)."""
        near, weights, _, _ = blend(self._tree, self.widths.astype(np.float32), points, NEIGHBOURS)
        return near, weights, points.T.astype(np.float32)[:, None] - self._columns[0][:, near]

    def __call__(self, points: Points) -> Array:
        """The value at each point (n, 3)."""
        values = [
            self._values(points[start : start + CHUNK]) for start in range(0, len(points), CHUNK)
        ]
        return np.concatenate(values) if values else np.zeros(0, np.float32)

    def _values(self, points: Points) -> Array:
        near, weights, distances, in_widths = blend(
            self._tree, self.widths.astype(np.float32), points, NEIGHBOURS
        )
        centres, outputs = self._columns
        planes = outputs[0].take(near)
        for axis, coordinate in enumerate(points.T.astype(np.float32)):
            planes += outputs[axis + 1].take(near) * (coordinate - centres[axis].take(near))
        values = (weights * planes).sum(0)
        far = np.flatnonzero(in_widths > HANDOVER[0])
        if len(far) and len(self._guards[2]) > 1:
            index, widths, signs = self._guards
            near, weights, _, _ = blend(index, widths, points[far], 3)
            share = np.minimum((in_widths[far] - HANDOVER[0]) / (HANDOVER[1] - HANDOVER[0]), 1)
            values[far] += (
                share**2
                * (3 - 2 * share)
                * ((weights * signs[near]).sum(0) * distances[far] - values[far])
            )
        return values

    def gradients(self, points: Points) -> Array:
        """The value's gradient at each point, by central differences."""
        step = np.maximum(0.05 * np.median(self.widths), 1e-3 * norm(points) - 1e-3)[:, None]
        return np.column_stack(
            [self(points + step * axis) - self(points - step * axis) for axis in np.eye(3)]
        ) / (2 * step)


def storable_centres(centres: Points) -> Array:
    """The nearest centres that a file can hold."""
    return np.rint(centres / CENTRE_STEP).clip(-32767, 32767) * CENTRE_STEP


def storable_widths(widths: Scalars) -> Array:
    """The nearest widths that a file can hold."""
    return 2.0 ** (
        np.rint(WIDTH_STEPS * np.log2(np.maximum(widths, 1e-9))).clip(-255, 0) / WIDTH_STEPS
    )
