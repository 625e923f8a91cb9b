"""A study's data as arrays, for tables and statistics."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry.arrays import Affine, Array, Edges, Indices, Points, Scalars, norm
from ...geometry.mesh import Mesh
from ...geometry.spaces import transform_points
from ...io.spool import Stack
from ...stats.enhancement import Extent
from ...stats.fields import Field
from ..seam.fit import Fit, Shape
from ..seam.procrustes import MIRROR
from ..seam.protocols import Representation
from .profiles import Profiles


@dataclass(frozen=True, eq=False)
class PointData:
    """One quantity at corresponding points.

    Attributes:
        field: The `values`, in the form that statistics take.
        mesh: The points on the study's mean.
    """

    field: Field
    mesh: Mesh

    @cached_property
    def values(self) -> Array:
        """Each case's value at each point, in mm: (cases, points)."""
        return self.field.values()

    @property
    def areas(self) -> Scalars:
        """The area in mm2 that each point stands for."""
        return self.mesh.vertex_areas

    @property
    def neighbours(self) -> Edges:
        """Each pair of neighbouring points, once."""
        return self.mesh.edges


class MapSurface(NamedTuple):
    """Where a map is measured: the mean's boundary, or a sheet inside it.

    Attributes:
        mesh: That surface.
        vertices: For each of its own, the boundary's vertex that has its value.
        is_inner: Whether it is a sheet.
    """

    mesh: Mesh
    vertices: Indices
    is_inner: bool


class StudyData:
    """The cases that count in the statistics, in the order of `ids`, at corresponding indices.

    Where alignment removes size, it is gone from the shapes and from the two maps of the boundary.
    `thickness` and the measures are always in each case's native mm.

    Attributes:
        representation: The kind of the shapes.
        ids: The cases' IDs.
        rows: Each case's place in the arrays, by its ID.
        mean_points: The points of the study's mean.
        mean: That mean as a shape.
        shapes: The rows of `control_points`, for work that need not hold them all.
        maps: The quantities that it has at every vertex of the boundary.
        measures: Each measure that every case has, (cases,).
    """

    def __init__(
        self, representation: Representation, mean: Points, cases: Mapping[str, tuple[Fit, Affine]]
    ) -> None:
        fits = [fit for fit, _ in cases.values()]
        self.representation = representation
        self.ids = list(cases)
        self.rows = {case_id: row for row, case_id in enumerate(cases)}
        self.mean_points = mean
        self.mean: Shape = representation.mean_shape(mean, cases.values())
        self.maps = ("displacement", "thickness") if representation.is_closed else ("displacement",)
        self._fits = fits
        self.shapes = Stack(
            transform_points(fit.points, matrix @ MIRROR if fit.mirrored else matrix)
            for fit, matrix in cases.values()
        )
        self.measures: dict[str, Scalars] = {
            name: np.array([fit.measures[name] for fit in fits])
            for name in (fits[0].measures if fits else representation.measure_names)
            if all(name in fit.measures for fit in fits)
        }
        self._scales = np.array([norm(matrix[:3, 0]) for _, matrix in cases.values()])

    @cached_property
    def thickness(self) -> PointData:
        """At the places that the representation's `point_names` name."""
        if not self.representation.is_closed:
            raise InputError("the study's surfaces are open, so they have no thickness")
        places = self.representation.thickness_mesh(self.mean_points)
        values = self._stacked((fit.thickness for fit in self._fits), places.vertices[:, 0])
        return PointData(Field(values), places)

    @property
    def size_measure(self) -> str:
        """The name of the volume or, for open surfaces, of the area."""
        return "volume_mm3" if self.representation.is_closed else "area_mm2"

    @cached_property
    def control_points(self) -> Array:
        """Each case's points, aligned to the mean: (cases, points, 3)."""
        return self._stacked(self.shapes, self.mean_points)

    def _stacked(self, rows: Iterable[Array], like: Array) -> Array:
        """A row for each case, with no second copy on the way."""
        return np.fromiter(rows, np.dtype((float, like.shape)), len(self.ids))

    @cached_property
    def displacement(self) -> PointData:
        """Each aligned boundary vertex's offset from the mean's, along the mean's normal."""
        field = self.representation.displacement(self.shapes, len(self.ids), self.mean_points)
        return PointData(field, self.mean.boundary)

    @cached_property
    def boundary_thickness(self) -> PointData:
        """The thickness at each vertex of the aligned boundaries."""
        aligned = self._scales[:, None] * self.thickness.values
        return PointData(self.representation.boundary_thickness(aligned), self.mean.boundary)

    @cached_property
    def profiles(self) -> Profiles:
        """Thickness, width and cross-sectional area along the shapes' length."""
        cases = zip(self._fits, self.shapes, self._scales)
        return Profiles.of(self.representation, self.mean_points, cases)

    def extent(self, name: str) -> Extent:
        """Where a map's points are. The two ends of one thickness are neighbours too."""
        boundary = self.mean.boundary
        through = [self.representation.opposites()] * (name == "thickness")
        return Extent(np.vstack([boundary.edges, *through]), boundary.vertex_areas)

    def surface_of(self, name: str) -> MapSurface:
        """That of the map with this name."""
        if name == "thickness" and self._inner:
            return MapSurface(*self._inner, is_inner=True)
        boundary = self.mean.boundary
        return MapSurface(boundary, np.arange(len(boundary.vertices)), is_inner=False)

    @cached_property
    def _inner(self) -> tuple[Mesh, Indices] | None:
        return self.representation.inner_surface(self.mean_points)
