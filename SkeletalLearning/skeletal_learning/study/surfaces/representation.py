"""Surfaces behind the seam. `Representation` says what each member is for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...geometry.arrays import (
    Affine,
    Array,
    Edges,
    Indices,
    Matrix3,
    Points,
    Scalars,
    Vector,
    Vectors,
    dot,
    norm,
)
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...geometry.pose import Pose
from ...geometry.sampling import farthest_points
from ...geometry.spaces import transform_points, uniform_scale
from ...measures import title
from ...points.model import SkeletalPoints
from ...roster.cases import Case
from ...stats.blocks import Cases
from ...stats.fields import Field
from ..seam.anatomy import Anatomy
from ..seam.fit import Fit
from ..seam.lists import BOUNDARY_LISTS, CaseLists
from ..seam.protocols import FileSet, Rows
from ..seam.template import Template
from .cohort import mesh_of
from .files import PARTICLES, file_set
from .fitter import SurfaceFitter
from .measures import OF_ANY, OF_CLOSED
from .model import FittedSurface
from .pictures import mean_picture
from .quality import SurfaceQuality
from .stored import native_surface, restored, stored

SECTIONS = 15
NO_MESH = Template(
    np.zeros((0, 3)), arrays={"faces": np.zeros((0, 3), int), "centres": np.zeros(0)}
)


@dataclass(frozen=True, eq=False)
class AreaWeighted:
    """Vertices as features. Two shapes are as far apart as their surfaces are on average, in mm."""

    roots: Array  # of each vertex's share of the area, (vertices, 1)

    def encode(self, shapes: Array) -> Array:
        """From points (cases, points, 3) to features (cases, features)."""
        return (self.roots * shapes).reshape(len(shapes), -1)

    def decode(self, features: Scalars) -> Points:
        """The points of one vector."""
        return features.reshape(-1, 3) / self.roots


class Surfaces:
    """Meshes with the faces of one template. Their points are their vertices."""

    name = "surface"
    plural = "surfaces"
    quality_names: Sequence[str] = [member.name for member in fields(SurfaceQuality)][:-1]
    visit_methods = "one mesh, whose vertices moved only along its normals to reach each visit"
    spine_methods = f"{SECTIONS} sections across the mean's first principal axis"
    feature_methods = "the vertices' coordinates, weighted by area"
    view_names: Sequence[str] = ("one side", "the opposite side", "one edge", "the other edge")
    has_profiles = False
    list_names: Sequence[str] = BOUNDARY_LISTS
    mode_files = file_set("modes/{}", has_skeleton=False)
    title = staticmethod(title)
    stored = staticmethod(stored)
    picture = staticmethod(mean_picture)

    def __init__(self, scale: bool, template: Template | None) -> None:
        self._scale = scale
        self._mesh = mesh_of(template or NO_MESH)
        self.is_closed = "centres" in (template or NO_MESH).arrays
        self.point_names: Sequence[str] = [
            f"vertex{row}" for row in range(len(self._mesh.vertices))
        ]
        self.measure_names: Sequence[str] = OF_CLOSED if self.is_closed else OF_ANY
        self.thickness_methods = (
            "Thickness at a vertex is the diameter of the medial ball that it belongs to."
            if self.is_closed
            else "The surfaces are open, so they have no thickness and no volume."
        )
        self.mean_files = file_set("{}", self.is_closed)
        self.native_files = self._case_files("native", "local")
        self.aligned_files = self._case_files("aligned", "world")

    def _case_files(self, folder: str, space: str) -> FileSet:
        particles = f"shapeworks/{{}}_{space}"
        return file_set(f"{folder}/{{}}", self.is_closed, particles, self._particles)

    @cached_property
    def _particles(self) -> Indices:
        vertices = self._mesh.vertices
        if len(vertices) <= PARTICLES:
            return np.arange(len(vertices))
        return farthest_points(vertices - vertices.mean(0), PARTICLES)

    def fitter(self, is_remote: bool) -> SurfaceFitter:
        return SurfaceFitter(self._scale)

    def fitting_methods(self, software: str) -> str:
        return (
            f"A template mesh of {len(self._mesh.vertices):,} vertices was registered to each "
            "surface by a smooth field of Gaussian radial basis functions, matching positions and "
            f"normals in both directions, and was then projected onto the surface ({software})."
        )

    def shape(self, points: Points) -> FittedSurface:
        return FittedSurface(Mesh(points, self._mesh.faces))

    def mean_shape(self, mean: Points, cases: Iterable[tuple[Fit, Affine]]) -> FittedSurface:
        """Each sphere has the mean radius, and a spoke to the mean's nearest vertex."""
        boundary = Mesh(mean, self._mesh.faces)
        totals: Any = 0, 0, 0, 0
        for fit, matrix in cases if self.is_closed else ():
            scale = uniform_scale(matrix)
            centres = transform_points(fit.arrays["centres"], matrix)
            own = (
                1,
                scale * fit.thickness.astype(float),
                centres,
                scale * norm(fit.arrays["spokes"]),
            )
            totals = [total + value for total, value in zip(totals, own)]
        if not totals[0]:
            return FittedSurface(boundary)
        thickness, centres, radii = (total / totals[0] for total in totals[1:])
        spokes = mean[tree(mean).query(centres)[1]] - centres
        return FittedSurface(boundary, thickness, SkeletalPoints(centres, radii, spokes, "LPS"))

    def native(self, fit: Fit) -> FittedSurface:
        return native_surface(self._mesh.faces, fit)

    def restored(self, header: dict[str, Any], arrays: dict[str, Array]) -> Fit:
        return restored(header, arrays, self.native)

    def rigid_points(self, fit: Fit) -> Points:
        return fit.arrays["shared"]

    def axes(self, points: Points) -> Matrix3:
        """The template's principal axes, which the mean keeps."""
        return self._axes

    @cached_property
    def _axes(self) -> Matrix3:
        return Pose.of(self._mesh).axes

    def spine(self, points: Points) -> tuple[Points, Vectors]:
        """The first principal axis stands in for one."""
        along = self.axes(points)[:, 0]
        heights = (points - points.mean(0)) @ along
        places = heights.min() + np.ptp(heights) * (np.arange(SECTIONS) + 0.5) / SECTIONS
        return points.mean(0) + np.outer(places, along), np.tile(along, (SECTIONS, 1))

    def features(self, shapes: Cases) -> AreaWeighted:
        return AreaWeighted(np.sqrt(self._mesh.vertex_areas / self._mesh.area + 1e-12)[:, None])

    def displacement(self, shapes: Iterable[Points], count: int, mean: Points) -> Field:
        normals = self.shape(mean).boundary.vertex_normals
        offsets = (dot(shape - mean, normals) for shape in shapes)
        return Field(np.fromiter(offsets, np.dtype((float, len(mean))), count))

    def boundary_thickness(self, thickness: Array) -> Field:
        return Field(thickness)

    def thickness_mesh(self, mean: Points) -> Mesh:
        return self.shape(mean).boundary

    def opposites(self) -> Edges:
        return np.zeros((0, 2), dtype=int)

    def nearest_place(self, mean: Points, position: Vector) -> int:
        return int(norm(mean - position).argmin())

    def inner_surface(self, mean: Points) -> None:
        return None

    def key_lines(self, mean: Points) -> Array:
        return np.zeros((0, 2, 3))

    def in_words(self, mean: Points, anatomy: Anatomy) -> str:
        along = self.axes(mean)[:, 0]
        return f"Its length runs from {anatomy.name(-along)} to {anatomy.name(along)}."

    def lists(self, folder: Path, cases: Sequence[Case]) -> tuple[dict[str, Rows], list[str]]:
        listing = CaseLists(folder, cases)
        return listing.of_boundaries(), listing.remarks("DWD needs")
