"""Threshold-free cluster enhancement (TFCE) on a mesh, for many maps at once.

Every point climbs to its peak. The points of one peak are connected above any height, so only the
few peaks need joining as the height falls. docs/statistics-method.md numbers the equations.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Array, Edges, Indices, Scalars, chain_ends

STEPS = 100  # of height, from zero to a map's greatest
FINER = 16  # times as many heights tell which way is up


@dataclass(frozen=True, eq=False)
class Extent:
    """Where a map's points are: which are neighbours, and the area that each stands for."""

    edges: Edges
    areas: Scalars

    @cached_property
    def _neighbours(self) -> list[tuple[Indices | slice, Indices]]:
        """The points that have a first neighbour and those neighbours, then a second, and so on."""
        points, others = np.concatenate([self.edges, self.edges[:, ::-1]]).T
        order = np.argsort(points, kind="stable")
        points, others = points[order], others[order]
        places = np.arange(len(points)) - np.searchsorted(points, points)
        rounds: list[tuple[Indices | slice, Indices]] = []
        for place in range(places.max(initial=-1) + 1):
            these = places == place
            if these.sum() < len(self.areas) / 2:
                rounds.append((points[these], others[these]))
            else:  # it is quicker to take every point, and let the rest be their own neighbours
                filled = np.arange(len(self.areas))
                filled[points[these]] = others[these]
                rounds.append((slice(None), filled))
        return rounds

    def enhanced(self, statistics: Array) -> Array:
        """Equation 12, for signed statistics (maps, points). A cluster has one sign."""
        values = np.ascontiguousarray(statistics.T)  # so that a neighbour's values are one row
        steps = np.abs(values).max(0).clip(1e-30) / STEPS
        heights = (np.abs(values) * (FINER / steps) + 1e-3).astype(np.int32)
        is_positive = values > 0
        basins = self._basins(heights, is_positive)
        levels = (heights // FINER).astype(np.uint8)
        count = basins.max() + 1
        cells = levels.astype(np.intp) * count + basins
        areas = np.broadcast_to(self.areas[:, None], cells.shape)
        arriving = np.bincount(cells.ravel(), areas.ravel(), (STEPS + 1) * count)
        links = self._links(basins, levels, is_positive)
        sums = _cluster_sums(arriving.reshape(STEPS + 1, count), *links)
        return (sums.take(cells) * steps.astype(float) ** 3).T

    def _basins(self, heights: Array, is_positive: Array) -> Array:
        """The number of the peak that each point climbs to, counted over all the maps."""
        points, maps = heights.shape
        bits = points.bit_length()
        own = np.arange(points, dtype=np.int32)[:, None]
        keys = (heights << bits | own) * np.where(is_positive, np.int32(1), np.int32(-1))
        highest, lowest = keys.copy(), keys.copy()
        for rows, neighbours in self._neighbours:
            theirs = keys[neighbours]
            highest[rows] = np.maximum(highest[rows], theirs)
            lowest[rows] = np.minimum(lowest[rows], theirs)
        above = np.where(is_positive, highest, -lowest) & (1 << bits) - 1
        is_peak = (above == own).ravel()
        peaks = chain_ends((above * np.intp(maps) + np.arange(maps)).ravel())
        return (np.cumsum(is_peak, dtype=np.int32) - 1).take(peaks).reshape(points, maps)

    def _links(self, basins: Array, levels: Array, is_positive: Array) -> tuple[Edges, Array]:
        """The pairs of basins that an edge joins, and the level at which it does."""
        first, second = self.edges.T
        crosses = (basins[first] != basins[second]) & (is_positive[first] == is_positive[second])
        edges, maps = np.divmod(np.flatnonzero(crosses), basins.shape[1])
        ends = self.edges[edges] * basins.shape[1] + maps[:, None]
        return basins.take(ends), np.minimum(*levels.take(ends).T)


def _cluster_sums(arriving: Array, links: Edges, link_levels: Array) -> Array:
    """For each level and basin, the sum up to that level of its cluster's area times level squared.

    `arriving` (levels, basins) is the area whose height is in each level.
    """
    count = arriving.shape[1]
    ends = np.cumsum(np.bincount(link_levels, minlength=STEPS + 1))
    by_level = np.split(links[np.argsort(link_levels, kind="stable")], ends[:-1])
    clusters = np.arange(count)
    areas = np.zeros(count)
    terms = np.zeros(arriving.shape)
    for level in range(STEPS, 0, -1):
        clusters = _joined(clusters, by_level[level])
        areas += arriving[level]
        terms[level] = np.bincount(clusters, areas)[clusters] * level**2
    return terms.cumsum(0)


def _joined(clusters: Indices, links: Edges) -> Indices:
    """Each basin's cluster, named by its first basin, once these links are added.

    For so few links at a time, this is several times quicker than making a graph for scipy.
    """
    while True:
        first, second = clusters.take(links).T
        are_apart = first != second
        if not are_apart.any():
            return clusters
        links, first, second = links[are_apart], first[are_apart], second[are_apart]
        clusters[np.maximum(first, second)] = np.minimum(first, second)
        clusters = chain_ends(clusters)
