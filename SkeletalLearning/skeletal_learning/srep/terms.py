"""The terms of refinement's energy. The equations' numbers are those of docs/method.md.

Each function takes an iterate, freezes its matches and weights, and adds its Gauss-Newton model to
the normal equations. It returns its energy, as a function of any control points. All lengths are in
the canonical frame, where a shape is about 2 long.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..geometry.arrays import Array, Scalars, Vectors, dot, norm, sum_by, unit
from ..geometry.neighbours import Matches, tree
from .crossing import cell_diagonals, cell_directions
from .grid import ControlPoints, Grid
from .iterate import BACK_NEIGHBOURS, FAR, Iterate, oriented
from .layout import CELL_DEPTHS, layout_of
from .normal_equations import NormalEquations, dense_stiffness

Energy = Callable[[ControlPoints], float]
Term = Callable[[Iterate, NormalEquations], Energy]

# Weights of mean squares, with the boundary's distance to the surface as 1.
TIP_WEIGHT = 0.3
SPACING_WEIGHT = 0.0023
NORMAL_WEIGHT = 0.16
OBLIQUE_WEIGHT = 1.3
FOLDED_WEIGHT = 0.3
BALANCE_WEIGHT = 0.3
TIP_ROUGHNESS_WEIGHT = 0.02
SHEET_ROUGHNESS_WEIGHT = 0.03
PREDICTION_WEIGHT = 0.004
MISSED_WEIGHT = 0.004  # for each sample

BY_AREA = 0.8  # the share of the boundary's weight that goes by area; the rest goes by vertex
OWN_NORMAL = 0.9  # how much the boundary's own normal counts beside the surface's
SMALL_DISTANCE = 0.03  # beyond this, a distance counts as its size rather than its square,
SQUARED_SHARE = 0.1  # but for this share
SMALL_ANGLE = 0.15  # the same for a spoke's angle, in radians
OBLIQUE_ANGLES = (0.6, 1.0)  # as chords: where that barrier starts, and has its whole weight
FOLDED_SUMS = (0.6, 1.4)  # the same for the sum of an up and a down direction
USUAL_SPOKE = 0.12  # thinner shapes get more weight on their spokes, for the same angles
LEAST_RELATIVE_LENGTH = 0.3  # shorter spokes get more weight too, down to this share of the mean,
SHORTNESS_POWER = 1.5  # and by this power
SHORTEST_SPOKE = 0.24  # of the length that nine in ten exceed
SMALLEST_CELL = np.array([0.002, 0.03, 0.05, 0.07, 0.08])  # at each depth, of its usual area
SHALLOWEST = 0.004  # how deep a sheet point that was outside is put

TIP_MINUS_BASE = np.array([1.0, -1.0])


def boundary_distance(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 1: the implied boundary to the surface, and back, along their normals."""
    problem = iterate.problem
    boundary = iterate.boundary
    count = len(boundary.vertices)
    on_boundary = oriented(boundary.vertices, boundary.vertex_normals)
    feet, foot_normals = problem.feet(on_boundary)
    area_shares = BY_AREA * boundary.vertex_areas / boundary.area + (1 - BY_AREA) / count
    coarse = problem.coarse
    back = Matches.of(tree(on_boundary), oriented(coarse.points, coarse.normals), BACK_NEIGHBOURS)

    # A pair for each vertex and its foot, and then for each sample and each of its matches.
    vertices = np.concatenate([np.arange(count), back.near.ravel()])
    targets = np.concatenate([feet, coarse.points.repeat(BACK_NEIGHBOURS, axis=0)])
    normals = np.concatenate([foot_normals, coarse.normals.repeat(BACK_NEIGHBOURS, axis=0)])
    weights = np.concatenate([area_shares, (coarse.weights[:, None] * back.shares).ravel()])

    # Along the mean of both normals, two points of one curved surface have no gap.
    own_normals = boundary.vertex_normals[vertices]
    agreement = np.clip(4 * dot(normals, own_normals), 0, 1)
    normals = unit(normals + OWN_NORMAL * agreement[:, None] * own_normals)
    gaps = dot(targets - boundary.vertices[vertices], normals)
    weights *= SQUARED_SHARE + 1 / np.hypot(1, gaps / SMALL_DISTANCE)
    if not iterate.is_near_the_last:
        stiffness = sum_by(vertices, _along(normals, weights).reshape(-1, 9), count)
        problem.boundary_stiffness = dense_stiffness(
            problem.layout.basis, stiffness.reshape(-1, 3, 3)
        )
    force = sum_by(vertices, (weights * gaps)[:, None] * normals, count)
    equations.add_dense(problem.boundary_stiffness, problem.layout.basis.T @ force.astype("f4"))

    def energy(points: ControlPoints) -> float:
        moved = problem.layout.basis[vertices] @ iterate.tips_of(points)
        return float(weights @ dot(targets - moved, normals) ** 2)

    return energy


def missed_samples(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 2: the boundary straight towards the places that it misses most.

    The sides of a spike are parallel to the way that the boundary should go, so equation 1 pulls
    nothing there.
    """
    targets = iterate.problem.missed_samples
    nearest = Matches.of(tree(iterate.boundary.vertices), targets, BACK_NEIGHBOURS)
    excess = np.maximum(1 - FAR / np.maximum(nearest.distances[:, 0], 1e-9), 0)
    weights = MISSED_WEIGHT * iterate.problem.missed_weights * excess
    pulling = weights > 0
    targets = targets[pulling]
    weights = weights[pulling]
    nearest = nearest.of_rows(pulling)
    basis = nearest.mean(iterate.problem.layout.basis)
    weighted = basis.T * weights.astype(basis.dtype)
    misses = targets - nearest.mean(iterate.boundary.vertices)
    equations.add_isotropic(weighted @ basis, weighted @ misses.astype(basis.dtype))
    return lambda points: float(weights @ norm(targets - basis @ iterate.tips_of(points)) ** 2)


def tip_distance(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 3: the tips themselves to the surface, since thickness is measured between them."""
    feet, normals = iterate.problem.feet(iterate.oriented_tips)
    weight = TIP_WEIGHT / len(feet)

    def gaps(points: ControlPoints) -> Scalars:
        return dot(feet - iterate.tips_of(points), normals)

    tips = iterate.problem.layout.spoke_ends[:, :1]
    equations.add_scalars(tips, normals[:, None], gaps(iterate.points), weight)
    return _sum_of_squares(gaps, weight)


def tip_spacing(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 4: tips slide together where the surface curves, so the bare grid follows it too."""
    layout = iterate.problem.layout
    tips = iterate.tips_of(iterate.points)
    normals = iterate.tip_normals
    first, second = layout.neighbours.T
    chords = tips[second] - tips[first]
    bulges = np.abs(dot(unit(chords), normals[second] - normals[first]))
    total_square = dot(chords, chords) @ layout.fineness**2
    springs = SPACING_WEIGHT * bulges * layout.fineness**3 / total_square
    pulls = springs[:, None] * chords
    force = sum_by(first, pulls, len(tips)) - sum_by(second, pulls, len(tips))
    stiffness = np.bincount(first, springs, len(tips)) + np.bincount(second, springs, len(tips))
    equations.add_vectors(
        layout.spoke_ends[:, :1], np.ones(1), _across(normals, stiffness), _sideways(force, normals)
    )

    def energy(points: ControlPoints) -> float:
        slid = tips + _sideways(iterate.tips_of(points) - tips, normals)
        return float(springs @ norm(slid[second] - slid[first]) ** 2)

    return energy


def spoke_angle(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 5: each spoke runs along the surface's normal."""
    normals = iterate.tip_normals
    lengths = norm(iterate.spokes)
    weights = NORMAL_WEIGHT * max(USUAL_SPOKE / lengths.mean(), 1) / len(lengths)
    weights /= np.maximum(lengths / lengths.mean(), LEAST_RELATIVE_LENGTH) ** SHORTNESS_POWER
    weights /= np.hypot(1, norm(unit(iterate.spokes) - normals) / SMALL_ANGLE)
    targets = lengths[:, None] * normals
    force = weights[:, None] * (targets - iterate.spokes)
    ends = iterate.problem.layout.spoke_ends
    equations.add_vectors(ends, TIP_MINUS_BASE, _across(normals, weights), force)
    return lambda points: float(weights @ norm(targets - iterate.spokes_of(points)) ** 2)


def oblique_spokes(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 6: a barrier against up and down spokes that run along a thin shell.

    Their tips can lie on the surface all the same, and the thickness is then many times the truth.
    """
    problem = iterate.problem
    count = len(problem.obliqueness)
    normals = iterate.tip_normals[:count]
    spokes = iterate.spokes[:count]
    obliqueness = np.interp(norm(unit(spokes) - normals), OBLIQUE_ANGLES, (0, 1))
    problem.obliqueness = np.maximum(problem.obliqueness, obliqueness)
    weights = OBLIQUE_WEIGHT * iterate.shell_weight * problem.obliqueness**2 / count
    force = -weights[:, None] * _sideways(spokes, normals)
    ends = problem.layout.spoke_ends[:count]
    equations.add_vectors(ends, TIP_MINUS_BASE, _across(normals, weights), force)

    def energy(points: ControlPoints) -> float:
        return float(weights @ norm(_sideways(iterate.spokes_of(points)[:count], normals)) ** 2)

    return energy


def folded_spokes(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 7: a barrier against up and down spokes that point the same way in a thin shell.

    Both can meet the shell's rim at right angles, however far from it their sheet point lies.
    """
    count = iterate.problem.grid.sheet_size

    def sums(spokes: Vectors) -> Vectors:
        return spokes[:count] + spokes[count : 2 * count]

    folding = np.interp(norm(sums(unit(iterate.spokes))), FOLDED_SUMS, (0, 1))
    weights = FOLDED_WEIGHT * iterate.shell_weight * folding**2 / count
    ends = iterate.problem.layout.spoke_ends
    equations.add_vectors(
        np.hstack([ends[:count], ends[count : 2 * count]]),
        np.tile(TIP_MINUS_BASE, 2),
        weights[:, None, None] * np.eye(3),
        -weights[:, None] * sums(iterate.spokes),
    )
    return lambda points: float(weights @ norm(sums(iterate.spokes_of(points))) ** 2)


def spoke_balance(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 8: up and down spokes are equally long."""
    count = iterate.problem.grid.sheet_size
    up = slice(count)
    down = slice(count, 2 * count)

    def shortfalls(points: ControlPoints) -> Scalars:
        lengths = norm(iterate.spokes_of(points))
        return lengths[down] - lengths[up]

    ends = iterate.problem.layout.spoke_ends
    lengthening = TIP_MINUS_BASE[:, None] * unit(iterate.spokes)[:, None]
    equations.add_scalars(
        np.hstack([ends[up], ends[down]]),
        np.hstack([lengthening[up], -lengthening[down]]),
        shortfalls(iterate.points),
        BALANCE_WEIGHT / count,
    )
    return _sum_of_squares(shortfalls, BALANCE_WEIGHT / count)


def short_spokes(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 9: a barrier against spokes that vanish."""
    normals = iterate.tip_normals
    least = SHORTEST_SPOKE * np.sort(norm(iterate.spokes))[len(normals) // 10]

    def lacks(points: ControlPoints) -> Scalars:
        return np.maximum(least - dot(iterate.spokes_of(points), normals), 0)

    lack = lacks(iterate.points)
    short = lack > 0
    ends = iterate.problem.layout.spoke_ends[short]
    gradients = TIP_MINUS_BASE[:, None] * normals[short, None]
    equations.add_scalars(ends, gradients, lack[short], iterate.barrier)
    return _sum_of_squares(lacks, iterate.barrier)


def folding_cells(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 10: a barrier against cells that turn over, on the sheet or on their way out."""
    problem = iterate.problem
    grid = problem.grid
    bases, tips = grid.spoke_tables(iterate.points)
    outward = cell_directions(tips - bases)
    first, second = cell_diagonals(bases, tips, CELL_DEPTHS)
    first_lever = np.cross(second, outward)
    second_lever = np.cross(outward, first)
    areas = dot(first, first_lever)
    outermost = np.abs(areas[-1])
    least = SMALLEST_CELL[:, None, None] * (outermost + np.median(outermost)) / 2
    least[0, :, grid.steps : grid.steps + 2] = -np.inf  # crest cells start as lines

    problem.watched_cells |= (areas < least).ravel()
    watched = problem.watched_cells.copy()
    first_shares, second_shares = problem.layout.cell_shares
    gradients = first_shares[watched] * first_lever.reshape(-1, 1, 3)[watched]
    gradients += second_shares[watched] * second_lever.reshape(-1, 1, 3)[watched]
    sizes = np.maximum(norm(norm(gradients)), 1e-9)

    def lacks(cell_areas: Array) -> Scalars:
        return np.maximum((least - cell_areas).ravel()[watched], 0) / sizes

    corners = problem.layout.cell_corners[watched]
    equations.add_scalars(corners, gradients / sizes[:, None, None], lacks(areas), iterate.barrier)

    def moved_lacks(points: ControlPoints) -> Scalars:
        diagonals = cell_diagonals(*grid.spoke_tables(points), CELL_DEPTHS)
        return lacks(dot(np.cross(*diagonals), outward))

    return _sum_of_squares(moved_lacks, iterate.barrier)


def sheet_outside(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 11: sheet points that have left the object go back through the nearest surface."""
    problem = iterate.problem
    problem.watched_points |= iterate.outside
    index = np.flatnonzero(problem.watched_points)
    nearest = problem.tree.query(oriented(iterate.points[index], np.zeros((len(index), 3))))[1]
    inward = -problem.samples.normals[nearest]

    def lacks(points: ControlPoints) -> Scalars:
        depths = dot(points[index] - problem.samples.points[nearest], inward)
        return np.maximum(SHALLOWEST - depths, 0)

    equations.add_scalars(index[:, None], inward[:, None], lacks(iterate.points), iterate.barrier)
    return _sum_of_squares(lacks, iterate.barrier)


def prior(iterate: Iterate, equations: NormalEquations) -> Energy:
    """Equation 12: the move from the start is small and smooth, which keeps correspondence."""
    stiffness = _prior_stiffness(iterate.problem.grid)
    force = stiffness @ (iterate.start - iterate.points)
    equations.add_isotropic(iterate.stiffening * stiffness, force)

    def energy(points: ControlPoints) -> float:
        moves = points - iterate.start
        return float(np.sum(moves * (stiffness @ moves)))

    return energy


TERMS: tuple[Term, ...] = (
    boundary_distance,
    missed_samples,
    tip_distance,
    tip_spacing,
    spoke_angle,
    oblique_spokes,
    folded_spokes,
    spoke_balance,
    short_spokes,
    folding_cells,
    sheet_outside,
    prior,
)
SHELL_TERMS: tuple[Term, ...] = (oblique_spokes, folded_spokes)
LENGTH_TERMS: tuple[Term, ...] = (boundary_distance, tip_distance, prior)


@lru_cache(maxsize=2)
def _prior_stiffness(grid: Grid) -> Array:
    layout = layout_of(grid)
    count = len(layout.tip_roughness)
    stiffness = TIP_ROUGHNESS_WEIGHT * layout.tip_roughness
    stiffness += SHEET_ROUGHNESS_WEIGHT * layout.sheet_roughness
    # A finer grid may bend more sharply, or its further points would follow nothing new.
    stiffness /= max(layout.cells_in_a_cell, 1) ** 2
    return stiffness + PREDICTION_WEIGHT * np.eye(count) / count


def _sum_of_squares(residuals: Callable[[ControlPoints], Scalars], weight: float) -> Energy:
    return lambda points: weight * float(np.sum(residuals(points) ** 2))


def _along(normals: Vectors, weights: Scalars) -> Array:
    """Stiffness (n, 3, 3) along each normal only."""
    return weights[:, None, None] * normals[:, :, None] * normals[:, None]


def _across(normals: Vectors, weights: Scalars) -> Array:
    """Stiffness (n, 3, 3) in the plane across each normal only."""
    return weights[:, None, None] * np.eye(3) - _along(normals, weights)


def _sideways(vectors: Vectors, normals: Vectors) -> Vectors:
    return vectors - dot(vectors, normals)[:, None] * normals
