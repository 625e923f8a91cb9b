"""Non-rigid registration of a template to a case. docs/surfaces-method.md numbers the equations.

Points are matched by position and by normal. The template's normals are not bent with it: bent
normals would agree wherever the surfaces met, and so could not say which ridge is which.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ...geometry.arrays import Array, Indices, Matrix3, Points, Scalars, Vectors, dot, sum_by, unit
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...geometry.patches import Patches, drawn
from ..seam.procrustes import nearest_orthogonal
from .field import GaussianField
from .frames import UnitSurface

# Lengths are in root mean square radii.
COARSE_FACING = 0.15  # the distance that a turn of the normal by one radian counts as,
FINE_FACING = 0.05  # and later,
LANDING_FACING = 0.04  # and in the last steps onto the surface
COARSE_ROUNDS = 3
FINE_ROUNDS = 6
TURNS = 4  # times that the pose is mended from the field,
TURNING_ROUNDS = 2  # each after so many rounds,
TURNING_SALIENCE = (
    3  # and with salience to this power, so that a bone's ends turn it, not its shaft
)
STIFFNESSES = np.geomspace(1e-2, 4e-5, COARSE_ROUNDS + FINE_ROUNDS, dtype=np.float32)
MATCHES = 1200  # in each direction and round
SALIENCE = 4  # how much more a point counts if the surface fixes it in one more direction
ROBUST_SCALE = 1.5  # in median distances: a match that is further off counts for less
SLIDING = 0.01  # the weight of a step along a flat surface, beside one across it
CONJUGATE_STEPS = 6
LANDING_SMOOTHING = (8, 3, 0)  # rounds of averaging, for each step onto the surface
LEEWAY = 0.7  # a match may be this share further than the nearest, which makes it quicker to find
GOLDEN = (np.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class _Scale:
    """The template's patches at one scale, and what a match at each says about the field.

    Attributes:
        patches: Those patches.
        basis: The field's, at them.
        facing: The weight of normals in matching.
        tangential: The metric of a step along the surface (n, 3, 3). It is large across a ridge.
        steering: The step (n, 3, 3) that a difference between two normals asks for.
        salience: The weight of each patch, beside its area.
    """

    patches: Patches
    basis: Array
    facing: float
    tangential: Array
    steering: Array
    salience: Scalars

    @classmethod
    def of(cls, patches: Patches, basis: Array, facing: float, spacing: float) -> _Scale:
        """Equation 4."""
        bending = facing * patches.shape_operators(spacing)
        along = np.eye(3) - patches.normals[:, :, None] * patches.normals[:, None]
        freedom = np.linalg.inv(np.eye(3) + bending @ bending)
        tangential = along - freedom @ along + SLIDING * np.eye(3)
        salience = 1 + SALIENCE * np.einsum("nii->n", tangential)
        return cls(patches, basis, facing, tangential, facing * freedom @ bending, salience)


class Registration:
    """Carries one template onto any number of cases, each of which lies as it does."""

    def __init__(self, template: UnitSurface) -> None:
        self.template = template
        mesh = template.mesh
        vertices = Patches.of_vertices(mesh)
        self.field = GaussianField(vertices)
        self._basis = self.field.basis(mesh.vertices)
        side = template.coarse_side
        coarse, averaging = vertices.merged(side)
        self._coarse = _Scale.of(coarse, averaging.astype("f4") @ self._basis, COARSE_FACING, side)
        spacing = np.sqrt(mesh.area / len(mesh.vertices))
        self._fine = _Scale.of(vertices, self._basis, FINE_FACING, spacing)
        self._smoothing = _smoothing(mesh)

    def settled(self, coarse: Patches, matrix: Matrix3) -> Matrix3:
        """The pose near this one in which the field, for these patches, has no rotation left."""
        template = self._coarse.patches
        weights = template.weights * self._coarse.salience**TURNING_SALIENCE
        levers = weights[:, None] * (template.points - weights @ template.points / weights.sum())
        for _ in range(TURNS):
            coefficients = self._fitted([(self._coarse, coarse.turned(matrix), TURNING_ROUNDS)])
            moved = template.points + self._coarse.basis @ coefficients
            matrix = nearest_orthogonal(levers.T @ moved) @ matrix
        return matrix

    def coefficients(self, coarse: Patches, fine: Patches, fine_rounds: int) -> Array:
        """The field's, for a case with these patches at the two scales."""
        return self._fitted(
            [(self._coarse, coarse, COARSE_ROUNDS), (self._fine, fine, fine_rounds)]
        )

    def _fitted(self, stages: Sequence[tuple[_Scale, Patches, int]]) -> Array:
        coefficients = np.zeros((len(self.field.variances), 3), dtype=np.float32)
        stiffnesses = iter(STIFFNESSES)
        for scale, case, rounds in stages:
            index = tree(case.lifted(scale.facing))
            for number in range(rounds):
                prior = next(stiffnesses) / self.field.variances
                coefficients += _step(scale, coefficients, prior, case, index, number * GOLDEN % 1)
        return coefficients

    def carried(self, coefficients: Array) -> Points:
        """The template's vertices under the field."""
        return self.template.mesh.vertices + self._basis @ coefficients

    def landed(self, vertices: Points, samples: Patches) -> Points:
        """Vertices that are near a surface, moved onto it in smoothed steps along its normals."""
        index = tree(samples.lifted(LANDING_FACING))
        for rounds in LANDING_SMOOTHING:
            normals = Mesh(vertices, self.template.mesh.faces).vertex_normals
            nearest = index.query(np.hstack([vertices, LANDING_FACING * normals]), eps=LEEWAY)[1]
            across = samples.normals[nearest]
            steps = dot(samples.points[nearest] - vertices, across)[:, None] * across
            for _ in range(rounds):
                steps = self._smoothing @ steps
            vertices = vertices + steps
        return vertices


def _step(
    scale: _Scale, coefficients: Array, prior: Array, case: Patches, index: cKDTree, phase: float
) -> Array:
    """One Gauss-Newton step of the coefficients, from fresh matches (equation 5)."""
    template = scale.patches
    moved = Patches(
        template.points + _product(scale.basis, coefficients), template.normals, template.weights
    )
    ours, theirs, weights = _matches(scale, moved, case, index, phase)
    across = unit(template.normals[ours] + case.normals[theirs])
    metrics = scale.tangential[ours] + across[:, :, None] * across[:, None]
    offsets = case.points[theirs] - moved.points[ours]
    turns = case.normals[theirs] - template.normals[ours]
    pulls = weights[:, None] * (_applied(metrics, offsets) - _applied(scale.steering[ours], turns))
    metrics = (weights[:, None, None] * metrics).reshape(-1, 9)
    matched, place = np.unique(ours, return_inverse=True)
    sums = sum_by(place, np.hstack([pulls, metrics]), len(matched)).astype(np.float32)
    pulls, metrics = sums[:, :3], sums[:, 3:].reshape(-1, 3, 3)
    basis = scale.basis[matched]
    return _conjugate_gradients(
        lambda change: (
            _product(basis.T, _applied(metrics, _product(basis, change))) + prior * change
        ),
        basis.T @ pulls - prior * coefficients,
        diagonal=prior + 1 / 3,
    )


def _matches(
    scale: _Scale, moved: Patches, case: Patches, index: cKDTree, phase: float
) -> tuple[Indices, Indices, Scalars]:
    """Pairs of a patch of the template and one of the case, found both ways, and their weights."""
    lifted = moved.lifted(scale.facing)
    ours, our_shares = drawn(moved.weights * scale.salience, MATCHES, phase)
    theirs, their_shares = drawn(case.weights, MATCHES, phase)
    forward, found_theirs = index.query(lifted[ours], eps=LEEWAY)
    backward, found_ours = tree(lifted).query(index.data[theirs], eps=LEEWAY)
    their_shares = their_shares * scale.salience[found_ours]
    distances = np.append(forward, backward)
    weights = np.append(our_shares, their_shares / their_shares.sum())
    weights /= 1 + (distances / (ROBUST_SCALE * np.median(distances) + 1e-12)) ** 2  # Cauchy's
    return np.append(ours, found_ours), np.append(found_theirs, theirs), weights / weights.sum()


def _product(matrix: Array, vectors: Vectors) -> Vectors:
    """`matrix @ vectors`. With three columns, one at a time is nearly twice as fast."""
    return np.array([matrix @ column for column in np.ascontiguousarray(vectors.T)]).T


def _applied(matrices: Array, vectors: Vectors) -> Vectors:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _conjugate_gradients(
    product: Callable[[Array], Array], residual: Array, diagonal: Array
) -> Array:
    """A few preconditioned steps towards the x for which `product(x)` is `residual`."""
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    squares = np.vdot(residual, direction)
    for _ in range(CONJUGATE_STEPS):
        image = product(direction)
        length = squares / (np.vdot(direction, image) + 1e-30)
        solution += length * direction
        residual = residual - length * image
        last, squares = squares, np.vdot(residual, residual / diagonal)
        direction = residual / diagonal + squares / (last + 1e-30) * direction
    return solution


def _smoothing(mesh: Mesh) -> sparse.csr_matrix:
    """The matrix that averages each vertex with its neighbours."""
    own = np.arange(len(mesh.vertices))
    rows, columns = np.concatenate([mesh.edges, mesh.edges[:, ::-1], np.column_stack([own, own])]).T
    return sparse.csr_matrix((1 / np.bincount(rows)[rows], (rows, columns)))
