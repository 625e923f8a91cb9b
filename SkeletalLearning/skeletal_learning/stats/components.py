"""Principal components."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, Scalars


@dataclass(frozen=True, eq=False)
class Components:
    """The leading ones, largest first.

    Attributes:
        mean: Of the features.
        axes: Unit vectors, (components, features).
        scores: Each case's place along each, (cases, components).
        explained: Each one's share of the whole variance.
    """

    mean: Scalars
    axes: Array
    scores: Array
    explained: Scalars

    @property
    def deviations(self) -> Scalars:
        """The scores' standard deviations."""
        return self.scores.std(0, ddof=1)


def principal_components(features: Array, most: int) -> Components:
    """Those of (cases, features). Each is signed so that its largest entry is positive."""
    mean = features.mean(0)
    _, singular_values, axes = np.linalg.svd(features - mean, full_matrices=False)
    axes = axes[: min(most, len(features) - 1)]
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    variances = singular_values**2
    explained = variances[: len(axes)] / max(variances.sum(), 1e-300)
    return Components(mean, axes, (features - mean) @ axes.T, explained)
