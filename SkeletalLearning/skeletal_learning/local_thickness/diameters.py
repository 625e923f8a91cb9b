"""The diameter of the medial ball that each vertex belongs to. docs/method.md gives the definition.

Everything is in the canonical frame.
"""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Indices, Mask, Points, Scalars, Vectors, dot, norm, unit
from ..geometry.balls import grow_balls
from ..geometry.mesh import Mesh
from ..geometry.neighbours import Matches, tree
from ..geometry.rays import contains
from ..geometry.sampling import Samples

# Lengths are in depths: the volume over the area, which is half of a plate's thickness.
SPACING = 0.55
SLACK = 0.15
FACING = 0.7  # in matching, a reversed normal counts as twice this much distance
SAMPLE_COUNTS = (6000, 300_000)
SMOOTHING_NEIGHBOURS = 8
STEEPEST = 0.35  # radii that grow faster than this with distance are those of an edge
REACHES = (1.2, 1.8)  # in radii: how far a ball looks for those of its edges, first and then


def local_thickness(mesh: Mesh) -> Scalars:
    """At each vertex of a closed mesh."""
    depth = mesh.volume / mesh.area
    samples = Samples.of(mesh, int(np.clip(mesh.area / (SPACING * depth) ** 2, *SAMPLE_COUNTS)))
    points, normals = _smoothed(samples, FACING * depth)
    is_foot = samples.on_wider_lattice(2)
    feet = points[is_foot]
    outward = normals[is_foot]
    radii, inside = _radii(feet, outward, points, normals, SLACK * depth)
    again = ~inside  # where the shape is thinner than the slack
    if again.any():
        radii[again], inside[again] = _radii(feet[again], outward[again], points, normals, 0)
    if inside.sum() <= SMOOTHING_NEIGHBOURS:
        raise InputError("the shape is too thin for its thickness to be measured")
    feet = feet[inside]
    outward = outward[inside]
    radii = radii[inside]
    radii = _past_edges(feet - radii[:, None] * outward, radii, mesh)
    index = tree(np.hstack([feet, FACING * depth * outward]))
    nearby = Matches.of(index, np.hstack([mesh.vertices, FACING * depth * mesh.vertex_normals]), 3)
    return 2 * nearby.mean(radii[:, None])[:, 0]


def _smoothed(samples: Samples, facing: float) -> tuple[Points, Vectors]:
    """The samples without their roughness.

    Two points of one sphere have no gap along the mean of their normals, so nothing shrinks.
    """
    places = np.hstack([samples.points, facing * samples.normals])
    near = Matches.of(tree(places), places, SMOOTHING_NEIGHBOURS, samples.weights)
    normals = unit(near.mean(unit(near.mean(samples.normals))))
    gaps = dot(
        samples.points[near.near] - samples.points[:, None],
        unit(normals[near.near] + normals[:, None]),
    )
    return samples.points + dot(gaps, near.shares)[:, None] * normals, normals


def _radii(
    feet: Points, outward: Vectors, points: Points, normals: Vectors, slack: float
) -> tuple[Scalars, Mask]:
    """Each foot's medial ball, and whether it was stopped from the inside, as it must be."""
    radii, stops = grow_balls(feet, -outward, points, slack)
    offsets = points[stops] - feet
    heights = dot(offsets, normals[stops])
    opposition = -dot(outward, normals[stops])
    # The far side's tangent plane finds the contact between its samples.
    to_plane = heights / (1 + np.maximum(opposition, 0))
    inside = (heights > 0) & (dot(offsets, outward) < -slack)
    return np.where(opposition > 0.5, np.minimum(radii, to_plane), radii), inside


def _past_edges(centres: Points, radii: Scalars, mesh: Mesh) -> Scalars:
    """Each ball's radius or, if it sits in an edge or a bump, that of the ball it leads to."""
    following = np.arange(len(radii))
    for reach in REACHES:
        own = np.flatnonzero(following == np.arange(len(radii)))
        larger = _larger_balls(centres[own], radii[own], reach, mesh)
        following[own] = own[larger]
    while (following[following] != following).any():
        following = following[following]
    return radii[following]


def _larger_balls(centres: Points, radii: Scalars, reach: float, mesh: Mesh) -> Indices:
    """The ball that each one leads to, which may be itself."""
    lifted = np.column_stack([centres, reach * np.sqrt(radii.max() ** 2 - radii**2)])
    # The nearest in the lifted space is the enlarged ball that holds a centre most deeply.
    larger = tree(lifted).query(np.column_stack([centres, np.zeros(len(radii))]))[1]
    ways = centres[larger] - centres
    leads = radii[larger] - radii > STEEPEST * norm(ways)
    gaps = norm(ways) - radii[larger] - radii
    apart = leads & (gaps > 0)
    between = centres + (radii + gaps / 2)[:, None] * unit(ways)
    leads[apart] = contains(mesh, between[apart])
    return np.where(leads, larger, np.arange(len(radii)))
