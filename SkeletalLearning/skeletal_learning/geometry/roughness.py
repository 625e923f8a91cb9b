"""Measuring a voxel staircase, or other roughness, in a surface's samples, and averaging it out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from .arrays import Array, dot, norm, unit
from .sampling import Samples

NEIGHBOURS = 7
PROBES = 400
SMOOTH = 0.04  # the most roughness that a label map's usual surface has,
STAIRCASE = 0.075  # and the least that bare voxels have

# For a smooth surface, and for a staircase:
ROUNDS = (3, 16)
CREASES = (0.3, -0.5)  # samples whose normals have a smaller cosine are not averaged together


def roughness(samples: Samples) -> float:
    """The mean slope from a sample to its neighbours, against the mean of their two normals.

    It is zero on a sphere or a cylinder, however sharply curved.
    """
    probes = samples.points[:: 1 + len(samples.points) // PROBES]
    near = samples.tree.query(probes, [1, 4, NEIGHBOURS])[1]
    points = samples.points[near]
    normals = samples.normals[near]
    chords = points[:, 1:] - points[:, :1]
    gaps = dot(chords, normals[:, 1:] + normals[:, :1]) / 2
    return float(np.abs(gaps).sum() / norm(chords).sum())


def staircase_share(samples: Samples) -> float:
    """From 0 for a smooth surface to 1 for one that is as rough as bare voxels."""
    return float(np.interp(roughness(samples), (SMOOTH, STAIRCASE), (0, 1)))


def smoothed(samples: Samples, staircase: float) -> Samples:
    """The samples averaged with their neighbours, as widely as their `staircase_share` needs.

    Nothing shrinks: a curved patch's mean lies under it by cov(p, n) / (1 + |mean n|), exactly so
    on a sphere, and is put back.
    """
    rounds = float(np.interp(staircase, (0, 1), ROUNDS))
    averaging = _averaging(samples, float(np.interp(staircase, (0, 1), CREASES)))
    heights = dot(samples.points, samples.normals)
    means = np.column_stack([samples.points, samples.normals, heights])
    for _ in range(int(rounds)):
        means = averaging @ means
    if rounds % 1:
        means += rounds % 1 * (averaging @ means - means)
    points = means[:, :3]
    normals = means[:, 3:6]
    heights = means[:, 6]
    depths = (heights - dot(points, normals)) / (1 + norm(normals))
    normals = unit(normals)
    return replace(samples, points=points + depths[:, None] * normals, normals=normals)


def _averaging(samples: Samples, crease: float) -> csr_matrix:
    """One round as a matrix. The two sides of a thin wall or of a slit are kept apart."""
    distances, near = samples.tree.query(samples.points, NEIGHBOURS + 1)
    near = near[:, :-1]
    closeness = 1 - np.square(np.square(distances[:, :-1] / (distances[:, -1:] + 1e-12)))
    agreement: Array = dot(samples.normals.take(near, axis=0), samples.normals[:, None])
    links = closeness * np.clip(2 * (agreement - crease), 0, 1) * samples.weights[near]
    links *= samples.weights[:, None]
    starts = np.arange(0, links.size + 1, NEIGHBOURS)
    one_way = csr_matrix((links.ravel(), near.ravel(), starts), shape=(len(near), len(near)))
    # Links that hold both ways keep the samples from drifting into clumps.
    both_ways = one_way + one_way.T
    both_ways.data /= np.repeat(both_ways @ np.ones(len(near)), np.diff(both_ways.indptr))
    return both_ways
