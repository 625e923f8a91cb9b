"""Test-retest reliability: the one-way intraclass correlation, ICC(1,1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ..geometry.arrays import Array, Indices
from .linear import LEVEL


@dataclass(frozen=True, eq=False)
class Agreement:
    """At each point of a map, or for one measure.

    Attributes:
        icc: The share of the variance that lies between objects.
        low: The lower end of its 95 % interval.
        high: The upper end.
        error: The standard deviation between scans of one object, in the values' units.
    """

    icc: Array
    low: Array
    high: Array
    error: Array


def agreement(values: Array, series: Indices, independent: int) -> Agreement:
    """Of values (rows, ...), where the rows of a series are scans of one object.

    The interval takes the objects to be worth only so many `independent` ones, since a person's two
    sides are alike in their shapes and in their scans' errors.
    """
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

    tails = [1 - LEVEL / 2, LEVEL / 2]
    upper, lower = special.fdtri(independent - 1, within_df * independent / len(sizes), tails)
    return Agreement(icc(1), icc(upper), icc(lower), np.sqrt(within))
