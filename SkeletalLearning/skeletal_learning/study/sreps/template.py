"""A cohort's template: the typical grid that every case is fitted again from.

It is a weighted mean whose weights fall smoothly to zero, taken again until it settles (mean
shift). So strangers and sheets that lie otherwise have no say, and no one case has much.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ...geometry.arrays import Array, Mask, Matrix3, Scalars, norm
from ...geometry.mesh import Mesh
from ...geometry.pose import kabsch_rotation
from ...grouping import sampling_step
from ...io.spool import Stack
from ...sides import Side
from ...srep.grid import AXIS_SIGNS, GRID_SYMMETRIES, REVERSED_LINES, ControlPoints, Grid
from ...srep.orientation import canonical_orientation
from ..seam.procrustes import (
    MIRROR,
    SAME_POSE,
    degrees_between,
    fading,
    nearest_orthogonal,
    shared_rotation,
    size,
    unmirrored,
)
from ..seam.silhouettes import Frames, silhouette
from ..seam.survey import COMMON_POSE_SHARE, ENOUGH, hands_of, template_side
from ..seam.template import Template

CANDIDATES = 15  # for the first guess
ROUNDS = 25
HANDS = AXIS_SIGNS.prod(1)
MIRROR_COST = 1.15  # a mirror image must match this many times better to be believed
MISFIT_REACH = 1.9  # in usual misfits: where a case's weight has fallen to 1 / e
LEAST_REACH = 0.17  # of the size
NEIGHBOUR_SHARE = 0.15
AS_GOOD = 1.1  # a labelling whose misfit is within this factor of the best,
SYMMETRIC = 0.02  # and this share of the size, is as good, if the cases are enough


@dataclass(frozen=True, eq=False)
class Cohort:
    """The drafts of a study's cases.

    Attributes:
        grid: The grid of every draft.
        shapes: Their control points, centred and of unit size.
        centres: Where they were, (cases, 3).
        sizes: How large they were.
        sides: Each one's side of the body, if sides were given.
        side: The template's side.
        sides_are_alike: Whether the files of one side were mirrored already.
    """

    grid: Grid
    shapes: Stack
    centres: Array
    sizes: Scalars
    sides: Sequence[Side]
    side: Side
    sides_are_alike: bool = False

    @classmethod
    def of(cls, grid: Grid, fits: Iterable[ControlPoints], sides: Sequence[Side]) -> Cohort:
        """From the drafts and their sides."""
        centres = np.empty((len(sides), 3))
        sizes = np.empty(len(sides))

        def normalised(index: int, points: ControlPoints) -> ControlPoints:
            centres[index] = points.mean(0)
            sizes[index] = size(points)
            return (points - centres[index]) / sizes[index]

        shapes = Stack(normalised(index, points) for index, points in enumerate(fits))
        return cls(grid, shapes, centres, sizes, sides, template_side(sides))

    def for_template(self, template: Template) -> Cohort:
        """The same cases, with their hands as this template has them."""
        if (self.side, self.sides_are_alike) == (template.side, template.sides_are_alike):
            return self  # with all that it has worked out
        return replace(self, side=template.side, sides_are_alike=template.sides_are_alike)

    @cached_property
    def hands(self) -> Array:
        """1 for a case of the template's hand, -1 for a mirror image, and 0 if that is unknown."""
        return hands_of(self.sides, self.side, self.sides_are_alike)

    @cached_property
    def _relabellings(self) -> Array:
        return np.stack([self.grid.relabelling(signs) for signs in AXIS_SIGNS])

    def matches(self, mean: ControlPoints) -> tuple[Array, Array]:
        """For each case and each of eight labellings, the matrix onto a mean, and the misfit."""
        centred = mean - mean.mean(0)
        targets = (centred / norm(centred.std(0)))[self._relabellings].swapaxes(1, 2)
        matrices = np.empty((len(self.shapes), len(HANDS), 3, 3))
        agreements = np.empty(matrices.shape[:2])
        for rows, shapes in self.shapes.numbered_blocks():
            covariances = targets @ shapes[:, None] / len(mean)
            matrices[rows] = nearest_orthogonal(covariances, HANDS)
            agreements[rows] = (matrices[rows] * covariances).sum((2, 3))
        misfits = np.sqrt(np.maximum(2 - 2 * agreements, 1e-12))
        misfits[np.ix_(self.hands == 0, HANDS < 0)] *= MIRROR_COST
        misfits[self.hands[:, None] == -HANDS] = np.inf
        return matrices, misfits

    @cached_property
    def _misfit_to_neighbours(self) -> float:
        """How far a usual case is from those most like it."""
        some = self.subset(4 * CANDIDATES)
        misfits = np.sort([some.matches(shape)[1].min(1) for shape in some.on_own_side()], axis=1)
        rank = min(int(np.ceil(NEIGHBOUR_SHARE * len(misfits))), len(misfits) - 1)
        return float(np.median(misfits[:, rank]))

    def typicality(self, misfits: Scalars) -> Scalars:
        """Each case's weight in the mean.

        Where cases are much nearer to their neighbours than to the mean, the cohort is a mixture,
        and the weights keep to one kind.
        """
        reach = MISFIT_REACH * np.median(misfits)
        if reach > LEAST_REACH:
            reach = min(reach, MISFIT_REACH * 0.85 * self._misfit_to_neighbours)
        return fading(misfits / max(reach, LEAST_REACH))

    def only(self, chosen: Mask) -> Cohort:
        """Some of the cases."""
        if chosen.all():
            return self
        return replace(
            self,
            shapes=Stack(compress(self.shapes, chosen)),
            centres=self.centres[chosen],
            sizes=self.sizes[chosen],
            sides=list(compress(self.sides, chosen)),
        )

    def subset(self, most: int) -> Cohort:
        """A few of the cases, from all along the list."""
        step = sampling_step(len(self.shapes), most)
        return self.only(np.arange(len(self.shapes)) % step == 0)

    def on_own_side(self) -> Iterator[ControlPoints]:
        """The shapes, with those that are known to be of the other side mirrored."""
        pairs = zip(self.shapes, self.hands)
        return (mirrored(self.grid, shape) if hand < 0 else shape for shape, hand in pairs)

    @cached_property
    def silhouettes(self) -> Array:
        """The shapes' silhouettes as they lie in the scanner, with the other side mirrored."""
        return np.array([self._silhouette(shape) for shape in self.on_own_side()], "f4")

    def _silhouette(self, points: ControlPoints) -> Scalars:
        tips = Mesh(points[self.grid.sheet_size :], self.grid.boundary_faces)
        radius = np.sqrt(np.trace(tips.covariance()))
        return silhouette((tips.vertices - tips.centre) / radius, tips.vertex_areas)

    def frames(self, template: Template) -> Frames | None:
        """How the cases lie against a template that has a pose in the scanner."""
        if template.from_scanner is None:
            return None
        typical = self._silhouette(template.points @ template.from_scanner)
        return Frames.against(typical, self.silhouettes)

    def common_pose(self, mean: ControlPoints) -> Matrix3 | None:
        """The rotation from the scanner to the mean that most cases share, if there is one."""
        matrices, misfits = self.matches(mean)
        rotations = np.where(np.isfinite(misfits)[..., None, None], unmirrored(matrices), 0)
        least = misfits.min(1, keepdims=True)
        plausible = misfits <= (AS_GOOD * least + SYMMETRIC if len(least) >= ENOUGH else least)
        best = rotations[np.arange(len(rotations)), misfits.argmin(1)]
        pose = shared_rotation(best, np.where(plausible[..., None, None], rotations, 0))
        if pose is None:
            return None
        lie_alike = degrees_between(rotations, pose).min(1) < SAME_POSE
        return pose if lie_alike.mean() >= COMMON_POSE_SHARE else None

    def shifted(self, mean: ControlPoints, in_scanner_axes: bool) -> tuple[ControlPoints, Array]:
        """The next mean, and each case's hand. In the scanner's axes, a case's pose counts too."""
        matrices, misfits = self.matches(mean)
        turns = degrees_between(unmirrored(matrices), np.eye(3)) / SAME_POSE * in_scanner_axes
        labelling = (np.log(misfits) + turns**2 / 2).argmin(1)
        chosen = np.arange(len(misfits)), labelling
        weights = self.typicality(misfits[chosen]) * fading(turns[chosen])
        best = matrices[chosen]
        mean = np.zeros_like(mean)
        for rows, shapes in self.shapes.numbered_blocks():
            aligned = shapes @ best[rows].swapaxes(1, 2)
            aligned = np.take_along_axis(aligned, self._relabellings[labelling[rows], :, None], 1)
            mean += np.tensordot(weights[rows] / weights.sum(), aligned, 1)
        if in_scanner_axes:
            mean = mean @ nearest_orthogonal(np.tensordot(weights, unmirrored(best), 1))
        return mean, HANDS[labelling]


def template_by_shape(cohort: Cohort, shape: ControlPoints) -> Template:
    """The cohort's `typical_shape`, along its own axes."""
    mean = _labelled_by_shape(cohort.grid, shape)
    return _template(cohort, np.median(cohort.sizes) / norm(mean.std(0)) * mean, None)


def typical_shape(cohort: Cohort) -> ControlPoints:
    """With the hand of most cases, in any pose."""
    mean, hands = _mean_shift(cohort, _most_central(cohort, False), in_scanner_axes=False)
    is_reversed = not cohort.hands.any() and hands.mean() < 0
    return mirrored(cohort.grid, mean) if is_reversed else mean


def template_in_scanner(cohort: Cohort, start: ControlPoints | None) -> Template:
    """The typical shape as the cases lie. `start` is a first guess in the scanner's axes."""
    start = _most_central(cohort, True) if start is None else start
    mean, hands = _mean_shift(cohort, start, in_scanner_axes=True)
    centres = cohort.centres[hands > 0] if (hands > 0).any() else cohort.centres @ MIRROR[:3, :3]
    mean = np.median(cohort.sizes) / norm(mean.std(0)) * _labelled_by_anatomy(cohort.grid, mean)
    return _template(cohort, mean + np.median(centres, axis=0), np.eye(3))


def _template(cohort: Cohort, points: ControlPoints, from_scanner: Matrix3 | None) -> Template:
    count = len(cohort.shapes)
    return Template(points, from_scanner, cohort.side, count, 0.0, cohort.sides_are_alike)


def mirrored(grid: Grid, points: ControlPoints) -> ControlPoints:
    """The mirror image, with the lines reversed to keep them clockwise."""
    return (points @ MIRROR[:3, :3])[grid.relabelling(REVERSED_LINES)]


def grid_axes(grid: Grid, points: ControlPoints) -> Matrix3:
    """Columns that point from line 0's end to the other, towards line L/4, and up."""
    return kabsch_rotation(points, grid.on_unit_ball())


def _most_central(cohort: Cohort, in_scanner_axes: bool) -> ControlPoints:
    """The case whose grid is most like the others', and in the scanner's axes lies as they do."""
    some = cohort.subset(4 * CANDIDATES)

    def likeness(guess: ControlPoints) -> float:
        matrices, misfits = some.matches(guess)
        turns = degrees_between(unmirrored(matrices), np.eye(3)) / SAME_POSE * in_scanner_axes
        return float(np.max(fading(turns) / (LEAST_REACH + misfits) ** 2, axis=1).sum())

    return max(cohort.subset(CANDIDATES).on_own_side(), key=likeness)


def _mean_shift(
    cohort: Cohort, mean: ControlPoints, in_scanner_axes: bool
) -> tuple[ControlPoints, Array]:
    for _ in range(ROUNDS):
        last = mean
        mean, hands = cohort.shifted(mean, in_scanner_axes)
        if np.abs(mean - last).max() < 1e-6:
            break
    return mean, hands


def _labelled_by_shape(grid: Grid, mean: ControlPoints) -> ControlPoints:
    """Along its own axes, and labelled as a single fit of it would be."""
    tips = Mesh(mean[grid.sheet_size :], grid.boundary_faces)
    weights = tips.vertex_areas / tips.area
    symmetry = canonical_orientation(grid, mean, tips.vertices - tips.centre, weights)
    mean = mean[grid.symmetries[symmetry]]
    return mean @ grid_axes(grid, mean)


def _labelled_by_anatomy(grid: Grid, mean: ControlPoints) -> ControlPoints:
    """With line 0 towards the front or the top, and the up side towards the top or the front.

    Left and right have no say, so a study of either side labels its grid alike.
    """
    along, _, up = grid_axes(grid, mean).T
    towards_line_0 = -along @ [0, -1, 0.5]
    upwards = up @ [0, -0.5, 1]
    symmetry = (GRID_SYMMETRIES @ np.sign([towards_line_0, 0, upwards])).argmax()
    return mean[grid.symmetries[symmetry]]
