"""Normals and area for a bare point cloud."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import cKDTree

from .arrays import Points, Vectors, dot, sum_by, unit
from .cleaning import agreeing_flips

NEIGHBOURS = 12


def cloud_area(points: Points) -> float:
    """The area that the points sample, from how far each must reach for its neighbours."""
    some = points[:: 1 + len(points) // 5000]
    return float(
        len(points)
        * np.mean(np.pi * cKDTree(points).query(some, [NEIGHBOURS + 1])[0] ** 2)
        / NEIGHBOURS
    )


def estimate_normals(points: Points) -> Vectors:
    """Unit normals that face outward on each connected piece, by Hoppe's method.

    Each comes from a local plane, and they are turned to agree along a minimum spanning tree.
    """
    count = len(points)
    near = cKDTree(points).query(points, NEIGHBOURS + 1)[1]
    offsets = points[near] - points[near].mean(1, keepdims=True)
    spreads, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets)
    normals = axes[..., 0]
    near = near[:, 1:]
    # Mirrored in the plane between two points, one's normal should be the other's. That also holds
    # round a sharp edge.
    chords = unit(points[near] - points[:, None])
    own = dot(chords, normals[:, None])
    other = dot(chords, normals[near])
    agreement = dot(normals[:, None], normals[near]) - 2 * own * other
    roughness = spreads[:, 0] / np.maximum(spreads[:, 1], 1e-300)
    doubt = (
        1
        - np.abs(agreement)
        + roughness[:, None]
        + roughness[near]
        + np.abs(own)
        + np.abs(other)
        + 1e-6
    )
    links = minimum_spanning_tree(
        csr_matrix(
            (doubt.ravel(), near.ravel(), np.arange(0, near.size + 1, NEIGHBOURS)), (count, count)
        )
    ).tocoo()
    chord = unit(points[links.col] - points[links.row])
    a = normals[links.row]
    b = normals[links.col]
    clash = dot(a, b) - 2 * dot(a, chord) * dot(b, chord) < 0
    flipped, piece = agreeing_flips(np.column_stack([links.row, links.col]), clash, count)
    normals[flipped] *= -1
    piece = np.unique(piece, return_inverse=True)[1]
    centres = sum_by(piece, points, piece.max() + 1) / np.bincount(piece)[:, None]
    return np.where(
        (np.bincount(piece, dot(points - centres[piece], normals)) < 0)[piece, None],
        -normals,
        normals,
    )
