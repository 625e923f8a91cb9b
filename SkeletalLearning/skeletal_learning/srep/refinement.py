"""Refinement: move a predicted grid until its skin lies on the surface and its spokes are medial.

Everything is in the canonical frame. With the matches to the surface frozen each term is quadratic,
so an iteration is one Cholesky solve. docs/method.md gives the terms.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array, dot, norm, sum_by, unit
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.rays import contains
from ..geometry.sampling import Samples
from .crossing import DEPTHS, cell_diagonals, cell_directions, crossed_cells
from .grid import Grid
from .interpolation import boundary_basis, boundary_grid
from .normal_equations import NormalEquations

ITERATIONS = 5
EXTRA_ITERATIONS = 7  # spent only while spokes cross or the sheet is outside
STIFFEST = 30
FACING = 0.03  # in matching, a reversed normal counts as twice this much distance
NORMAL_REACH = 0.02  # normals at the tips are averaged this far round, over the voxel staircase

# Weights of mean squares, with the skin's distance to the surface as 1.
TIPS_ON_SURFACE = 0.3
SPOKES_NORMAL = 0.12
BALANCE = 0.3
CURVATURE = 0.0019
SMOOTH_SKIN = 0.02
SMOOTH_SHEET = 0.012
TO_PREDICTION = 0.004
MISSED = 0.004  # for each sample that is further than FAR from the skin
MISSED_COUNT = 40
FAR = 0.04
BARRIER = 0.02  # for each spoke, cell or sheet point that is near to illegal

# Beyond these, distances and angles count as their size rather than its square.
SMALL_DISTANCE = 0.009
SMALL_ANGLE = 0.15

USUAL_SPOKE = (
    0.12  # thinner shapes get more weight on their spokes, to hold them to the same angles
)
SHALLOWEST = 0.004  # how deep a sheet point that was outside is put
SHORTEST_SPOKE = 0.24  # of the length that nine in ten exceed
CELL_DEPTHS = np.concatenate([[0], DEPTHS])
SMALLEST_CELL = np.array(
    [0.002, 0.03, 0.05, 0.07, 0.08]
)  # at each depth, of the cell's usual area at the boundary


@dataclass(frozen=True, eq=False)
class _Layout:
    """What refinement needs of a grid, worked out once."""

    skin: Array  # from the tips to a dense skin
    boundary_faces: Array
    spokes: Array  # the control_points at the tip and the base of each spoke
    neighbours: Array  # pairs of neighbouring tips
    cell_nodes: Array  # the control_points that each cell depends on, at each depth
    cell_shares: tuple[Array, ...]  # and their shares in its two diagonals
    stiffness: Array  # against moving away from the prediction
    fineness: Array  # for each pair of neighbours, how many times closer they are than on the default grid


def _roughness(table: Array, closed: bool, fineness: tuple[float, float]) -> Array:
    """Mean squared second differences, both ways, of a (lines, ring, nodes) table that continues across the spine."""
    partners = table[-np.arange(len(table))]
    along = np.concatenate(
        [partners[:, 1:2], table, *([partners[:, -2:-1]] if closed else [])], axis=1
    )
    around = np.concatenate([table[-1:], table, table[:1]])
    bends = (
        np.diff(each, 2, axis) * fineness[axis] ** 2 for axis, each in enumerate((around, along))
    )
    rows = np.concatenate([each.reshape(-1, table.shape[-1]) for each in bends])
    return rows.T @ rows / len(rows)


@lru_cache(maxsize=2)
def _layout(grid: Grid) -> _Layout:
    control_points, index = np.eye(grid.sheet_size + grid.spoke_count), grid.spoke_index
    bases, tips = grid.spoke_tables(control_points)
    fineness = (
        grid.lines / Grid().lines,
        (grid.steps + 1) / (Grid().steps + 1),
    )  # makes the terms the same on any grid
    density = 3 if grid.spoke_count < 400 else 2
    skin = boundary_basis(grid, density)
    diagonals = [
        each.reshape(-1, len(control_points)) for each in cell_diagonals(bases, tips, CELL_DEPTHS)
    ]
    cell_nodes = np.argpartition((diagonals[0] == 0) & (diagonals[1] == 0), 8, axis=1)[:, :8]
    pairs = [
        np.dstack([index, np.roll(index, 1, axis=0)]),
        np.dstack([index[:, 1:], index[:, :-1]]),
    ]
    roughness = SMOOTH_SKIN * _roughness(tips, True, fineness)
    roughness += SMOOTH_SHEET * _roughness(control_points[grid.sheet_index], False, fineness)
    return _Layout(
        skin=np.where(np.abs(skin) > 1e-9, skin, 0).astype(
            np.float32
        ),  # tiny terms would multiply into slow denormals
        boundary_faces=boundary_grid(grid, density).boundary_faces,
        spokes=np.column_stack([grid.sheet_size + np.arange(grid.spoke_count), grid.base_index]),
        neighbours=np.concatenate([each.reshape(-1, 2) for each in pairs]),
        cell_nodes=cell_nodes,
        cell_shares=tuple(
            np.take_along_axis(each, cell_nodes, axis=1)[..., None] for each in diagonals
        ),
        stiffness=roughness + TO_PREDICTION * control_points / len(control_points),
        fineness=np.repeat(fineness, [each[..., 0].size for each in pairs]),
    )


def _oriented(points: Array, normals: Array) -> Array:
    return np.hstack([points, FACING * normals])


def _along(normals: Array, weights: Array | float) -> Array:
    """Stiffness (n, 3, 3) along each normal only."""
    return np.reshape(weights, (-1, 1, 1)) * normals[:, :, None] * normals[:, None]


def _across(normals: Array, weights: Array) -> Array:
    """Stiffness (n, 3, 3) in the plane across each normal only."""
    return weights[:, None, None] * np.eye(3) - _along(normals, weights)


class _Refiner:
    def __init__(self, grid: Grid, samples: Samples) -> None:
        self.grid, self.layout, self.samples, self.coarse = (
            grid,
            _layout(grid),
            samples,
            samples.thinned(2),
        )
        self.tree = tree(_oriented(samples.points, samples.normals))
        self.farthest = np.zeros((0, 3))
        # A cell or point stays watched once it has been near to illegal; otherwise it would swing in and out.
        self.watched_cells = np.zeros(len(self.layout.cell_nodes), dtype=bool)
        self.watched_points = np.zeros(grid.sheet_size, dtype=bool)

    def moves(
        self,
        control_points: Array,
        start: Array,
        outside: Array,
        barrier: float,
        stiffening: float = 1,
    ) -> Array:
        step, tips = NormalEquations(len(control_points)), control_points[self.grid.sheet_size :]
        spokes = tips - control_points[self.grid.base_index]
        self.fit_skin(step, tips)
        normals = self.land_tips(step, tips, spokes)
        self.space_tips(step, tips, normals)
        self.make_medial(step, spokes, normals, barrier)
        self.keep_uncrossed(step, control_points, barrier)
        self.keep_inside(step, control_points, outside, barrier)
        step.add_isotropic(
            stiffening * self.layout.stiffness, self.layout.stiffness @ (start - control_points)
        )
        return step.solve()

    def fit_skin(self, step: NormalEquations, tips: Array) -> None:
        """The dense skin to the surface, and the surface to the skin, along their normals."""
        skin, coarse = (
            Mesh(self.layout.skin @ tips.astype(np.float32), self.layout.boundary_faces),
            self.coarse,
        )
        count, oriented = len(skin.vertices), _oriented(skin.vertices, skin.vertex_normals)
        feet = self.tree.query(oriented)[1]
        on_skin = np.concatenate(
            [np.arange(count), tree(oriented).query(_oriented(coarse.points, coarse.normals))[1]]
        )
        gaps = np.concatenate([self.samples.points[feet], coarse.points]) - skin.vertices[on_skin]
        normals, own = (
            np.concatenate([self.samples.normals[feet], coarse.normals]),
            skin.vertex_normals[on_skin],
        )
        # Along the mean of both normals, two points of one curved surface have no gap.
        normals = unit(normals + 0.9 * own * (dot(normals, own) > 0)[:, None])
        distances = dot(gaps, normals)
        areas = np.bincount(skin.faces.ravel(), np.repeat(skin.areas, 3), count) / (3 * skin.area)
        weights = np.concatenate([0.8 * areas + 0.2 / count, coarse.weights])
        weights *= 0.1 + 1 / np.hypot(1, distances / SMALL_DISTANCE)
        stiffness = sum_by(on_skin, _along(normals, weights).reshape(-1, 9), count).reshape(
            -1, 3, 3
        )
        force = sum_by(on_skin, (weights * distances)[:, None] * normals, count)
        on_skin, gaps, weights = self.missed(skin.vertices)
        stiffness += np.bincount(on_skin, weights, count)[:, None, None] * np.eye(3)
        step.add_dense(
            self.layout.skin, stiffness, force + sum_by(on_skin, weights[:, None] * gaps, count)
        )

    def watch_farthest(self, control_points: Array) -> None:
        """From now on, also pull towards the samples that this skin misses most."""
        gaps = tree(
            self.layout.skin @ control_points[self.grid.sheet_size :].astype(np.float32)
        ).query(self.samples.points)[0]
        self.farthest = self.samples.points[np.argsort(gaps)[-MISSED_COUNT:]]

    def missed(self, skin: Array) -> tuple[Array, Array, Array]:
        """For the places that the skin misses most: its nearest point, the way there, and a weight.

        The sides of a spike are parallel to the way that the skin should go, so its normals pull nothing.
        """
        distances, near = tree(skin).query(self.farthest)
        return (
            near,
            self.farthest - skin[near],
            MISSED * np.maximum(1 - FAR / np.maximum(distances, 1e-9), 0),
        )

    def land_tips(self, step: NormalEquations, tips: Array, spokes: Array) -> Array:
        """The tips themselves to the surface. Returns its smoothed normals there."""
        distances, near = self.tree.query(_oriented(tips, unit(spokes)), 12)
        points, normals = self.samples.points[near[:, 0]], self.samples.normals[near]
        gaps = dot(points - tips, normals[:, 0])
        step.add_scalars(
            self.layout.spokes[:, :1], normals[:, :1], gaps, TIPS_ON_SURFACE / len(tips)
        )
        closeness = np.exp((distances[:, :1] ** 2 - distances**2) / (2 * NORMAL_REACH**2))
        return unit(np.einsum("nk,nkd->nd", closeness, normals))

    def space_tips(self, step: NormalEquations, tips: Array, normals: Array) -> None:
        """Tips slide closer together where the surface curves, so that the bare grid also follows it."""
        first, second = self.layout.neighbours.T
        chords = tips[second] - tips[first]
        bulges = np.abs(dot(unit(chords), normals[second] - normals[first]))
        springs = (
            CURVATURE
            * bulges
            * self.layout.fineness**3
            / (dot(chords, chords) @ self.layout.fineness**2)
        )
        pulls = np.column_stack([springs[:, None] * chords, springs])
        totals = sum_by(first, pulls, len(tips)) + sum_by(
            second, pulls * [-1, -1, -1, 1], len(tips)
        )
        force = totals[:, :3] - dot(totals[:, :3], normals)[:, None] * normals
        step.add_vectors(
            self.layout.spokes[:, :1], np.ones(1), _across(normals, totals[:, 3]), force
        )

    def make_medial(
        self, step: NormalEquations, spokes: Array, normals: Array, barrier: float
    ) -> None:
        """Spokes run along the surface's normals, are as long up as down, and do not vanish."""
        sheet, ends, shares = self.grid.sheet_size, self.layout.spokes, np.array([1.0, -1.0])
        lengths, directions = norm(spokes), unit(spokes)
        weights = SPOKES_NORMAL * max(USUAL_SPOKE / lengths.mean(), 1) / len(spokes)
        weights /= np.maximum(lengths / lengths.mean(), 0.3) ** 1.5
        weights /= np.hypot(1, norm(directions - normals) / SMALL_ANGLE)
        step.add_vectors(
            ends,
            shares,
            _across(normals, weights),
            weights[:, None] * (lengths[:, None] * normals - spokes),
        )

        up, down, longer = (
            slice(sheet),
            slice(sheet, 2 * sheet),
            shares[:, None] * directions[:, None],
        )
        excess = np.hstack([longer[up], -longer[down]])
        step.add_scalars(
            np.hstack([ends[up], ends[down]]), excess, lengths[down] - lengths[up], BALANCE / sheet
        )

        lack = SHORTEST_SPOKE * np.sort(lengths)[len(lengths) // 10] - dot(spokes, normals)
        short = lack > 0
        step.add_scalars(ends[short], shares[:, None] * normals[short, None], lack[short], barrier)

    def keep_uncrossed(self, step: NormalEquations, control_points: Array, barrier: float) -> None:
        """No cell turns over, on the sheet or on its way out to the boundary."""
        bases, tips = self.grid.spoke_tables(control_points)
        outward = cell_directions(tips - bases)
        first, second = cell_diagonals(bases, tips, CELL_DEPTHS)
        levers = np.cross(second, outward), np.cross(outward, first)
        areas = dot(first, levers[0])
        least = (
            SMALLEST_CELL[:, None, None] * (np.abs(areas[-1]) + np.median(np.abs(areas[-1]))) / 2
        )
        least[0, :, self.grid.steps : self.grid.steps + 2] = -np.inf  # crest cells start as lines
        lack = (least - areas).ravel()
        self.watched_cells |= lack > 0
        watched = self.watched_cells
        first, second = (lever.reshape(-1, 1, 3)[watched] for lever in levers)
        gradients = (
            self.layout.cell_shares[0][watched] * first
            + self.layout.cell_shares[1][watched] * second
        )
        sizes = np.maximum(norm(norm(gradients)), 1e-9)
        wanted = np.maximum(lack[watched], 0) / sizes
        step.add_scalars(
            self.layout.cell_nodes[watched], gradients / sizes[:, None, None], wanted, barrier
        )

    def keep_inside(
        self, step: NormalEquations, control_points: Array, outside: Array, barrier: float
    ) -> None:
        """Sheet points that have left the object go back through the nearest surface."""
        self.watched_points |= outside
        index = np.flatnonzero(self.watched_points)
        near = self.tree.query(_oriented(control_points[index], np.zeros((len(index), 3))))[1]
        inward = -self.samples.normals[near]
        lack = SHALLOWEST - dot(control_points[index] - self.samples.points[near], inward)
        step.add_scalars(index[:, None], inward[:, None], np.maximum(lack, 0), barrier)


def refine(grid: Grid, start: Array, mesh: Mesh, samples: Samples, approach: int = 0) -> Array:
    """Nodes fitted to `mesh` and its `samples`, staying near to `start` wherever the surface leaves them free.

    A start that is not yet on the surface first needs `approach` stiff steps, each from where the last one ended.
    """
    refiner, control_points = _Refiner(grid, samples), start
    outside = np.zeros(grid.sheet_size, dtype=bool)
    for stiffening in np.geomspace(STIFFEST, 3, approach):
        control_points = start = control_points + refiner.moves(
            control_points, control_points, outside, BARRIER, stiffening
        )
    refiner.watch_farthest(control_points)
    for iteration in range(ITERATIONS + EXTRA_ITERATIONS):
        if iteration >= ITERATIONS:
            outside = ~contains(mesh, control_points[: grid.sheet_size])
            if not outside.any() and not crossed_cells(*grid.spoke_tables(control_points)).any():
                break
        control_points = control_points + refiner.moves(
            control_points,
            start,
            outside,
            BARRIER * 2 ** min(max(iteration - ITERATIONS + 1, 0), 4),
        )
    return control_points
