"""Finding the side branches of a surface.

Distance along the surface from one far end peaks at the other end, and again at the tip of every
branch. A branch is the region round such a peak, down to the level at which it joins a higher one.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from .arrays import Points, norm
from .neighbours import tree

NEIGHBOURS = 10


def longest_side_branch(points: Points) -> float:
    """An evenly sampled surface's longest side branch, as a share of the way from end to end."""
    gaps, near = tree(points).query(points, min(NEIGHBOURS, len(points) - 1) + 1)
    starts = np.arange(0, near.size + 1, near.shape[1])
    graph = csr_matrix(
        (gaps.ravel() + 1e-12, near.ravel(), starts), shape=(len(points), len(points))
    )
    height = np.zeros(len(points))
    height[norm(points - points.mean(0)).argmax()] = 1
    for _ in range(2):
        height = np.nan_to_num(dijkstra(graph, directed=False, indices=height.argmax()), posinf=0)
    if np.sum(height >= height[near].max(1)) == 1:
        return 0.0
    graph.data = (2 * height.max() - np.minimum(height[:, None], height[near])).ravel()
    links = minimum_spanning_tree(graph).tocoo()
    order = np.argsort(links.data)
    peak = list(range(len(points)))
    heights = height.tolist()
    longest = 0.0

    def find(index: int) -> int:
        while peak[index] != index:
            peak[index] = peak[peak[index]]
            index = peak[index]
        return index

    for a, b in zip(links.row[order].tolist(), links.col[order].tolist()):
        lower, higher = sorted((find(a), find(b)), key=heights.__getitem__)
        longest = max(longest, heights[lower] - min(heights[a], heights[b]))
        peak[lower] = higher
    return float(longest / max(height.max(), 1e-30))
