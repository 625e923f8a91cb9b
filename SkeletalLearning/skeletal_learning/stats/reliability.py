"""Test-retest reliability: the one-way intraclass correlation, ICC(1,1)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse, special

from ..geometry.arrays import Array, Indices
from .linear import CONFIDENCE


@dataclass(frozen=True, eq=False)
class Agreement:
    """At each point of a map, or for one measure.

    Attributes:
        icc: The share of the variance that lies between objects.
        low: The lower end of its 95 % interval.
        high: The upper end.
        error: The standard deviation between scans of one object, in the values' units.
    """

    icc: Any
    low: Any
    high: Any
    error: Any


def agreement(values: Array, series: Indices) -> Agreement:
    """Of values (rows, ...), where the rows of a series are scans of one object."""
    _, ranks, sizes = np.unique(series, return_inverse=True, return_counts=True)
    means = sparse.csr_matrix((1 / sizes[ranks], (ranks, np.arange(len(ranks))))) @ values
    between_df = len(sizes) - 1
    within_df = len(ranks) - len(sizes)
    between = sizes @ (means - values.mean(0)) ** 2 / between_df
    within = ((values - means[ranks]) ** 2).sum(0) / within_df
    usual_size = (len(ranks) - sizes @ sizes / len(ranks)) / between_df

    def icc(f_quantile: float) -> Array:
        excess = between / f_quantile - within
        return excess / np.maximum(excess + usual_size * within, 1e-300)

    upper, lower = special.fdtri(
        between_df, within_df, [(1 + CONFIDENCE) / 2, (1 - CONFIDENCE) / 2]
    )
    return Agreement(icc(1), icc(upper), icc(lower), np.sqrt(within))
