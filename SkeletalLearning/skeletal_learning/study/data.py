"""A study's data as arrays, for tables and statistics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Affine, Array, Edges, Scalars
from ..geometry.mesh import Mesh
from ..srep.grid import REVERSED_LINES, Grid, distinct
from ..srep.interpolation import boundary_basis, boundary_density
from ..srep.measures import TITLES
from ..srep.model import SRep
from ..stats.fields import Field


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
        """(cases, points), in mm."""
        return self.field.values()

    @property
    def areas(self) -> Scalars:
        """The area in mm2 that each point stands for."""
        return self.mesh.vertex_areas

    @property
    def neighbours(self) -> Edges:
        """Each pair of neighbouring points, once."""
        return self.mesh.edges


@dataclass(frozen=True, eq=False)
class StudyData:
    """The cases that count in the statistics, in the order of `ids`, at corresponding indices.

    Thickness and the measures are in each case's native mm, even where alignment removes size.

    Attributes:
        ids: The cases.
        mean: The study's mean s-rep.
        control_points: Aligned to the mean, (cases, control points, 3).
        thickness: At the distinct grid points, which `mean.grid.sheet_names` names.
        measures: Each measure that every case has, (cases,).
    """

    ids: list[str]
    mean: SRep
    control_points: Array
    thickness: PointData
    measures: dict[str, Scalars]

    @classmethod
    def of(
        cls, mean: SRep, cases: Sequence[tuple[str, SRep, Affine, dict[str, float]]]
    ) -> StudyData:
        """From each case's ID, native s-rep, matrix to the mean's space, and measures."""
        grid = mean.grid
        control_points = np.empty((len(cases), *mean.control_points.shape))
        thickness = np.empty((len(cases), grid.sheet_size))
        for row, (_, native, matrix, _) in enumerate(cases):
            control_points[row] = native.transformed(matrix).control_points
            table = native.thickness
            if np.linalg.det(matrix) < 0:
                table = grid.relabel_table(table, REVERSED_LINES)
            thickness[row] = distinct(table, grid.sheet_index)
        sheet = Mesh(mean.control_points[: grid.sheet_size], grid.sheet_faces)
        names = [
            name
            for name in (cases[0][3] if cases else TITLES)
            if all(name in case[3] for case in cases)
        ]
        measures = {name: np.array([case[3][name] for case in cases]) for name in names}
        ids = [case[0] for case in cases]
        return cls(ids, mean, control_points, PointData(Field(thickness), sheet), measures)

    @property
    def grid(self) -> Grid:
        """Every s-rep's."""
        return self.mean.grid

    @cached_property
    def _basis(self) -> Array:
        return boundary_basis(self.grid, boundary_density(self.grid))

    @cached_property
    def displacement(self) -> PointData:
        """Each aligned boundary vertex's offset from the mean's, along the mean's normal."""
        offsets = (self.control_points - self.mean.control_points)[:, self.grid.sheet_size :]
        along_normals = self._basis[:, :, None] * self.mean.boundary.vertex_normals[:, None]
        basis = along_normals.reshape(len(self._basis), -1).T
        return PointData(Field(offsets.reshape(len(offsets), -1), basis), self.mean.boundary)

    @cached_property
    def boundary_thickness(self) -> PointData:
        """Thickness at each vertex of the boundary. The crest takes that of the sheet's edge."""
        basis = (self._basis @ np.eye(self.grid.sheet_size)[self.grid.base_index]).T
        return PointData(Field(self.thickness.values, basis), self.mean.boundary)
