"""How much more some clusters vary than others, so that a permutation can keep that difference."""

from __future__ import annotations

import numpy as np

from ..geometry.arrays import Indices, Scalars

LEAST_SPREAD = 0.1  # in median deviations
MUCH_LARGER = 2  # times another group's size


def smoothed_spreads(deviations: Scalars, lengths: Scalars, groups: Indices) -> Scalars:
    """Each cluster's spread: a trend with its length, times a factor for its group (equation 7).

    Args:
        deviations: Each cluster's own mean residual, in median deviations.
        lengths: Of what is compared in it. People's true slopes differ, and a longer follow-up
            shows more of that beside the noise.
        groups: The number of its group.
    """
    trend = _trend(deviations, lengths).clip(LEAST_SPREAD)
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    of_groups = np.bincount(groups, deviations / trend) / sizes
    # A small group may look tight only because it lacks the rare values of a skewed tail.
    of_larger = np.max(of_groups * (sizes >= MUCH_LARGER * sizes[:, None]), axis=1)
    return trend * np.maximum(of_groups, of_larger).clip(LEAST_SPREAD)[groups]


def _trend(values: Scalars, along: Scalars) -> Scalars:
    """The least-squares line, which is flat if the places hardly differ."""
    columns = np.column_stack([np.ones(len(along)), along / max(along.mean(), 1e-300) - 1])
    return columns @ np.linalg.lstsq(columns, values, rcond=0.01)[0]
