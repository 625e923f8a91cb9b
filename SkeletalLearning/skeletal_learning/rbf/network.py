"""A normalised Gaussian RBF network: a weighted mean of the outputs of the nearest units."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, Indices, Mask, Points, Scalars, norm, unit
from .search import CentreSearch

NEIGHBOURS = 6
CHUNK = 8192
CANDIDATES = 24  # a unit's neighbours, which nearly always hold those of a point beside it
# Centres are whole multiples of this within the unit cube, so that they store exactly.
CENTRE_STEP = 2.0**-15
WIDTH_STEPS = 16  # and widths are whole powers of 2 ** (-1 / 16)
GENTLE = 0.8  # a cosine
GUARD_NEIGHBOURS = 3
GUARD_DISTANCE = 2.0  # in widths
# Between these distances from the nearest unit, in widths, the guards take over.
HANDOVER = (1.5, 2.4)


def blend(squares: Array, widths: Array) -> tuple[Array, Array]:
    """Normalised Gaussian weights (k, n) of each point's centres, and its least distance in widths.

    `squares` (k + 1, n) are the squared distances to those, and to the next nearest. A weight fades
    to nothing as its centre is overtaken by that one, so the blend has no jumps.
    """
    scaled = squares[:-1] / np.square(widths)
    least = scaled.min(0)
    fading = 1 + 1e-6 - squares[:-1] / (squares[-1] + 1e-30)
    weights = np.exp(np.maximum(least - scaled, -60) / 2) * fading
    return weights / weights.sum(0), np.sqrt(least)


def unit_search(centres: Points) -> CentreSearch:
    """The search that a network with these centres needs."""
    return CentreSearch(centres, CANDIDATES)


@dataclass(frozen=True, eq=False)
class RbfNetwork:
    """Units within the cube from -1 to 1. The value is positive inside.

    Attributes:
        search: Holds the centres (n, 3), and finds those near a point.
        widths: The Gaussians' deviations, (n,).
        outputs: Each unit's value at its centre and its gradient, (n, 4). The paper's constant
            units have no gradient.
        guarded: Whether each unit has a guard on its inner and its outer side, (n, 2). A guard is a
            constant unit, +1 or -1, a few widths off the surface. Far away, the planes of affine
            units say nothing, and guards give the sign.
    """

    search: CentreSearch
    widths: Scalars
    outputs: Array
    guarded: Array

    @property
    def centres(self) -> Points:
        """The units' centres."""
        return self.search.centres

    @cached_property
    def _columns(self) -> tuple[Array, Array, Array]:
        """The centres (3, n), widths and outputs (4, n), in single precision."""
        centres, widths, outputs = (
            array.T.astype(np.float32, order="C")
            for array in (self.centres, self.widths, self.outputs)
        )
        return centres, widths, outputs

    def on_gentle_surface(self) -> Mask:
        """Whether each unit faces nearly as all its neighbours do, for five widths or so around.

        Then no edge, and no other sheet of the surface, comes near its shells and guards.
        """
        facing = unit(self.outputs[:, 1:])
        cosines = facing.take(self.search.neighbours[1], axis=0) @ facing[:, :, None]
        return cosines.min((1, 2)) > GENTLE

    def guard_places(self) -> Array:
        """Where each unit's inner and outer guards would stand, (n, 2, 3)."""
        inward = GUARD_DISTANCE * self.widths[:, None] * unit(self.outputs[:, 1:])
        return self.centres[:, None] + np.stack([inward, -inward], axis=1)

    @cached_property
    def _guards(self) -> tuple[CentreSearch, Array, Array]:
        """The guards' search, their one width, and their signs."""
        owner, side = np.nonzero(self.guarded)
        width = np.array(np.median(self.widths), dtype=np.float32)
        return unit_search(self.guard_places()[owner, side]), width, 1 - 2 * side

    def features(self, points: Points, hints: Indices | None = None) -> tuple[Array, Array, Array]:
        """Each point's units (k, n), their weights (k, n), and its offsets from them (3, k, n)."""
        near, squares = self.search.nearest(points, NEIGHBOURS + 1, hints)
        near = near[:-1]
        weights, _ = blend(squares, self._columns[1].take(near))
        return near, weights, self._offsets(points, near)

    def _offsets(self, points: Points, near: Array) -> Array:
        return points.T.astype(np.float32, order="C")[:, None] - self._columns[0].take(near, axis=1)

    def __call__(self, points: Points, hints: Indices | None = None) -> Array:
        """The value at each point (n, 3). It comes sooner if `hints` names a unit near each."""
        return self.values_and_nearest(points, hints)[0]

    def values_and_nearest(
        self, points: Points, hints: Indices | None = None
    ) -> tuple[Scalars, Indices]:
        """The value at each point, and its nearest unit: the hint for other points near it."""
        values = np.empty(len(points), dtype=np.float32)
        nearest = np.empty(len(points), dtype=np.intp)
        for start in range(0, len(points), CHUNK):
            chunk = slice(start, start + CHUNK)
            near, squares = self.search.nearest(
                points[chunk], NEIGHBOURS + 1, None if hints is None else hints[chunk]
            )
            values[chunk] = self._values(points[chunk], near[:-1], squares)
            nearest[chunk] = near[0]
        return values, nearest

    def _values(self, points: Points, near: Array, squares: Array) -> Array:
        _, widths, outputs = self._columns
        weights, in_widths = blend(squares, widths.take(near))
        planes = outputs[0].take(near)
        for slopes, offsets in zip(outputs[1:], self._offsets(points, near)):
            planes += slopes.take(near) * offsets
        values = (weights * planes).sum(0)
        far = np.flatnonzero(in_widths > HANDOVER[0])
        if len(far) and np.count_nonzero(self.guarded) > 1:
            guards_say = self._guards_sign(points[far]) * np.sqrt(squares[0, far])
            share = np.minimum((in_widths[far] - HANDOVER[0]) / (HANDOVER[1] - HANDOVER[0]), 1)
            values[far] += share**2 * (3 - 2 * share) * (guards_say - values[far])
        return values

    def _guards_sign(self, points: Points) -> Scalars:
        search, width, signs = self._guards
        near, squares = search.nearest(points, GUARD_NEIGHBOURS + 1)
        weights, _ = blend(squares, width)
        return (weights * signs[near[:-1]]).sum(0)

    def gradients(self, points: Points, hints: Indices | None = None) -> Array:
        """The value's gradient at each point, by central differences."""
        step = np.maximum(0.05 * np.median(self.widths), 1e-3 * norm(points) - 1e-3)[:, None]
        changes = [
            self(points + step * axis, hints) - self(points - step * axis, hints)
            for axis in np.eye(3)
        ]
        return np.column_stack(changes) / (2 * step)


def storable_centres(centres: Points) -> Array:
    """The nearest centres that a file can hold."""
    return np.rint(centres / CENTRE_STEP).clip(-32767, 32767) * CENTRE_STEP


def storable_widths(widths: Scalars) -> Array:
    """The nearest widths that a file can hold."""
    return 2.0 ** (
        np.rint(WIDTH_STEPS * np.log2(np.maximum(widths, 1e-9))).clip(-255, 0) / WIDTH_STEPS
    )
