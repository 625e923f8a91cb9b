"""Principal components."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..geometry.arrays import Array, Scalars
from .blocks import Cases, blocks_of, mean_row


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


def principal_components(features: Cases, most: int) -> Components:
    """Those of (cases, features). Each is signed so that its largest entry is positive."""
    blocks = blocks_of(features)
    cases = sum(map(len, blocks))
    mean = mean_row(blocks)
    variances, axes = (_from_scatter if cases > len(mean) else _from_cases)(blocks, mean)
    axes = axes[: min(most, cases - 1)].copy()
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])[:, None]
    explained = variances[: len(axes)] / max(variances.sum(), 1e-300)
    scores = np.concatenate([(block - mean) @ axes.T for block in blocks])
    return Components(mean, axes, scores, explained)


def _from_cases(blocks: Iterable[Array], mean: Scalars) -> tuple[Scalars, Array]:
    """Each axis's sum of squares, largest first, and the axes."""
    centred = np.concatenate([block - mean for block in blocks])
    _, singular_values, axes = np.linalg.svd(centred, full_matrices=False)
    return singular_values**2, axes


def _from_scatter(blocks: Iterable[Array], mean: Scalars) -> tuple[Scalars, Array]:
    """The same from a running sum, whose size does not depend on the number of cases."""
    scatter = np.zeros((len(mean), len(mean)))
    for block in blocks:
        centred = block - mean
        scatter += centred.T @ centred
    squares, axes = np.linalg.eigh(scatter)
    return np.maximum(squares[::-1], 0), axes.T[::-1]
