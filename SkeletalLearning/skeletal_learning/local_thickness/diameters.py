"""The diameter of the medial ball that each vertex belongs to. docs/method.md gives the definition.

Everything is in the canonical frame.
"""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Indices, Mask, Points, Scalars, Vectors, chain_ends, dot, norm, unit
from ..geometry.balls import are_inside, grow_balls
from ..geometry.mesh import Mesh
from ..geometry.neighbours import tree
from ..geometry.pinholes import without_pinholes
from ..geometry.rays import contains
from ..geometry.roughness import smoothed, staircase_share
from ..geometry.sampling import Samples
from ..surface.model import staircase_findings
from .spreading import at_vertices

# In depths. A shape's depth is its volume over its area, which is half of a plate's thickness.
SPACING = 0.6
SLACK = 0.15
WIDEST_PINHOLE = 0.6
LARGE_RADIUS = 2.2  # a rod's balls have 2

SAMPLE_COUNTS = (2500, 300_000)
SLICE = 0.05  # of the faces
FEWEST_BALLS = 9
LEAST_OPPOSITION = -0.3  # a stop that faces more like its foot has a tangent plane that says little
STEEPEST = 0.35  # radii that grow faster than this with distance are those of an edge,
SQUARE = 0.75  # or, if the change is to be gradual, are wholly so only from here
REACHES = (1.2, 1.8)  # in radii: how far a ball looks for those of its edges, first and then
PINHOLES = Finding("input.pinholes", "note", "measured as if pinholes and narrow pits were filled")


def clean_samples(
    mesh: Mesh, depth: float, most: int = SAMPLE_COUNTS[1]
) -> tuple[Samples, list[Finding]]:
    """Samples as dense as the shape is thin, without pinholes and roughness, and notes of those."""
    needed = _samples_needed(mesh, depth)
    given = Samples.of(mesh, int(np.clip(needed, SAMPLE_COUNTS[0], most)))
    closed = without_pinholes(mesh, given, WIDEST_PINHOLE * depth)
    staircase = staircase_share(closed if needed <= most else _slice_samples(mesh, depth))
    findings = [] if closed is given else [PINHOLES]
    return smoothed(closed, staircase), findings + staircase_findings(staircase)


def local_thickness(
    mesh: Mesh, depth: float, samples: Samples, at: Mesh, gradual: bool = False
) -> Scalars:
    """Of a closed mesh, from its `clean_samples`, at the vertices of itself or of a mesh on it.

    A ball in an edge takes the size of the larger one that it leads to. Where shapes are compared,
    that must be `gradual`: a wall that thins beside a thick part would otherwise jump to that
    part's thickness, and a loss would read as a gain.
    """
    points = samples.points
    normals = samples.normals
    # A stout shape takes its thickness from few balls, which closer feet find better.
    is_stout = _samples_needed(mesh, depth) < SAMPLE_COUNTS[0] / 2
    is_foot = samples.on_wider_lattice(1 if is_stout else 2)
    feet = points[is_foot]
    outward = normals[is_foot]
    radii, inside = _radii(feet, outward, points, normals, SLACK * depth)
    again = ~inside  # where the shape is thinner than the slack
    if again.any():
        radii[again], inside[again] = _radii(feet[again], outward[again], points, normals, 0)
    centres = feet - radii[:, None] * outward
    large = inside & (radii > LARGE_RADIUS * depth)
    inside[large] = are_inside(mesh, centres[large], LARGE_RADIUS * depth)
    if inside.sum() < FEWEST_BALLS:
        raise InputError("the shape is too thin for its thickness to be measured")
    feet = feet[inside]
    outward = outward[inside]
    centres = centres[inside]
    radii = radii[inside]
    following = _past_edges(centres, radii, mesh)
    radii = _raised(centres, radii, following) if gradual else radii[chain_ends(following)]
    spacing = np.sqrt(mesh.area / is_foot.sum())
    return 2 * at_vertices(at, feet, outward, radii, spacing)


def _samples_needed(mesh: Mesh, depth: float) -> float:
    return mesh.area / (SPACING * depth) ** 2


def _slice_samples(mesh: Mesh, depth: float) -> Samples:
    """As dense as are needed, on a slice through the middle. Sparser ones take walls for steps."""
    offsets = np.abs(mesh.coordinates[0, mesh.faces[:, 0]])
    part = mesh.subset(offsets <= np.quantile(offsets, SLICE))
    return Samples.of(part, int(min(_samples_needed(part, depth), SAMPLE_COUNTS[1])))


def _radii(
    feet: Points, outward: Vectors, points: Points, normals: Vectors, slack: float
) -> tuple[Scalars, Mask]:
    """Each foot's medial ball, and whether it was stopped from the inside, as it must be."""
    radii, stops = grow_balls(feet, -outward, points, slack)
    offsets = points[stops] - feet
    heights = dot(offsets, normals[stops])
    opposition = -dot(outward, normals[stops])
    # The far side's tangent plane finds the contact between its samples.
    to_plane = heights / (1 + np.maximum(opposition, LEAST_OPPOSITION))
    inside = (heights > 0) & (dot(offsets, outward) < -slack)
    return np.where(opposition > LEAST_OPPOSITION, np.minimum(radii, to_plane), radii), inside


def _past_edges(centres: Points, radii: Scalars, mesh: Mesh) -> Indices:
    """Each ball itself or, if it sits in an edge or a bump, the larger one that it leads to."""
    following = np.arange(len(radii))
    for reach in REACHES:
        own = np.flatnonzero(following == np.arange(len(radii)))
        larger = _larger_balls(centres[own], radii[own], reach, mesh)
        following[own] = own[larger]
    return following


def _raised(centres: Points, radii: Scalars, following: Indices) -> Scalars:
    """Each radius, taken further towards the next ball's the more steeply the radii grow."""
    slopes = (radii[following] - radii) / norm(centres[following] - centres).clip(1e-12)
    shares = np.clip((slopes - STEEPEST) / (SQUARE - STEEPEST), 0, 1)
    raised = radii
    # Every step leads to a larger ball, so this ends.
    while ((further := radii + shares * (raised[following] - radii)) != raised).any():
        raised = further
    return raised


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
