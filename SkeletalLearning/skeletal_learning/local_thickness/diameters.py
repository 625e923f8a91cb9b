"""The diameter of the medial ball that each vertex belongs to. docs/method.md gives the definition.

Everything is in the canonical frame.
"""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Mask, Points, Scalars, Vectors, dot, norm, unit
from ..geometry.balls import grow_balls
from ..geometry.mesh import Mesh
from ..geometry.neighbours import Matches, tree
from ..geometry.sampling import Samples

# Lengths are in depths: the volume over the area, which is half of a plate's thickness.
SPACING = 0.55
SLACK = 0.15
FACING = 0.7  # in matching, a reversed normal counts as twice this much distance
SAMPLE_COUNTS = (6000, 300_000)
SMOOTHING_NEIGHBOURS = 8
STEEPEST = 0.5  # a ball in a wedge of over twice this sine's angle belongs to an edge
SWALLOWING = 1.15  # how far a ball reaches for those of its edges, in radii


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
    radii = _past_edges(feet - radii[:, None] * outward, radii)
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


def _past_edges(centres: Points, radii: Scalars) -> Scalars:
    """Each ball's radius or, if it sits in an edge or a bump, that of the ball which it leads to."""
    reaches = SWALLOWING * radii
    lifted = np.column_stack([centres, np.sqrt(reaches.max() ** 2 - reaches**2)])
    # The nearest in the lifted space is the ball that holds a centre most deeply.
    larger = tree(lifted).query(np.column_stack([centres, np.zeros(len(radii))]))[1]
    gaps = norm(centres[larger] - centres)
    leads = (radii[larger] - radii > STEEPEST * gaps) & (gaps < radii[larger] + 2 * radii)
    following = np.where(leads, larger, np.arange(len(radii)))
    while (following[following] != following).any():
        following = following[following]
    return radii[following]
