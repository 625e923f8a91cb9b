"""Nearest-neighbour search."""

from __future__ import annotations

from scipy.spatial import cKDTree

from .arrays import Points


def tree(points: Points) -> cKDTree:
    """A k-d tree that is quick to build."""
    return cKDTree(points, balanced_tree=False, compact_nodes=False)
