"""The smooth field that carries a template: an affine part, and Gaussian RBF units of three widths.

It is a Gaussian process in its leading components. docs/surfaces-method.md numbers the equations.
"""

from __future__ import annotations

import numpy as np

from ...geometry.arrays import Array, Points, Scalars, dot
from ...geometry.patches import Patches, drawn
from ...geometry.sampling import farthest_points

WIDTHS = (0.5, 0.225, 0.1)  # in root mean square radii. A unit's deviation is as its width.
AFFINE_VARIANCE = 0.1  # of the widest units' variance,
SHIFT_VARIANCE = 10.0  # and this is too
CENTRES = 300
COMPONENTS = 240
QUADRATURE = 2000  # points, over which the components are orthonormal
ROUNDING = 1e-8  # of the largest eigenvalue


class GaussianField:
    """Displacements near one surface, as `basis(points) @ coefficients`.

    Attributes:
        variances: The prior variance of each component's coefficients, (components, 1).
    """

    def __init__(self, surface: Patches) -> None:
        some, shares = drawn(surface.weights, QUADRATURE)
        points = surface.points[some]
        self._centres = points[np.unique(farthest_points(points, CENTRES))]
        # Nystrom's features, for which the prior is white, and then their principal axes (2).
        spectrum, axes = _leading(_kernel(self._centres, self._centres), CENTRES)
        whitening = axes / np.sqrt(spectrum)
        features = np.sqrt(shares)[:, None] * _kernel(points, self._centres) @ whitening
        variances, axes = _leading(features.T @ features, COMPONENTS)
        self._weights = whitening @ (axes / np.sqrt(variances))
        self.variances = variances[:, None].astype(np.float32)

    def basis(self, points: Points) -> Array:
        """Each component's value at each point: (points, components)."""
        return (_kernel(points, self._centres) @ self._weights).astype(np.float32)


def _kernel(a: Points, b: Points) -> Array:
    """The prior covariance of the displacements at two sets of points (equation 1)."""
    products = a @ b.T
    squares = (dot(a, a)[:, None] + dot(b, b) - 2 * products).astype(np.float32)
    units = sum((width / WIDTHS[0]) ** 2 * np.exp(squares * (-0.5 / width**2)) for width in WIDTHS)
    return SHIFT_VARIANCE + AFFINE_VARIANCE * products + units


def _leading(matrix: Array, most: int) -> tuple[Scalars, Array]:
    """The largest eigenvalues of a covariance that are more than rounding, and their vectors."""
    values, vectors = np.linalg.eigh(matrix)
    kept = np.flatnonzero(values > ROUNDING * values[-1])[-most:]
    return values[kept], vectors[:, kept]
