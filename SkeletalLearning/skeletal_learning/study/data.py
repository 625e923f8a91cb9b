"""A study's data as arrays, for tables and statistics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geometry.arrays import Affine, Array, Edges, Scalars, norm
from ..geometry.mesh import Mesh
from ..geometry.spaces import transform_points
from ..io.spool import Stack
from ..srep.grid import REVERSED_LINES, ControlPoints, Grid, distinct
from ..srep.interpolation import boundary_basis, boundary_density
from ..srep.measures import TITLES
from ..srep.model import SRep
from ..stats.fields import Field
from .cache import Fit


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

    Where alignment removes size, it is gone from the shapes and from the two maps of the boundary.
    `thickness` and the measures are always in each case's native mm.

    Attributes:
        ids: The cases.
        mean: The study's mean s-rep.
        shapes: The rows of `control_points`, for work that need not hold them all.
        thickness: At the distinct grid points, which `mean.grid.sheet_names` names.
        measures: Each measure that every case has, (cases,).
        scales: How many times larger alignment made each case.
    """

    ids: list[str]
    mean: SRep
    shapes: Stack
    thickness: PointData
    measures: dict[str, Scalars]
    scales: Scalars

    @classmethod
    def of(cls, mean: SRep, cases: Sequence[tuple[str, Fit, Affine]]) -> StudyData:
        """From each case's ID, fit, and matrix to the mean's space."""
        grid = mean.grid
        reversed_lines = grid.relabelling(REVERSED_LINES)
        fits = [fit for _, fit, _ in cases]

        def aligned(fit: Fit, matrix: Affine) -> ControlPoints:
            points = transform_points(fit.control_points, matrix)
            return points[reversed_lines] if fit.mirrored else points

        shapes = Stack(aligned(fit, matrix) for _, fit, matrix in cases)
        thickness = np.empty((len(cases), grid.sheet_size))
        for row, fit in enumerate(fits):
            table = fit.thickness
            if fit.mirrored:
                table = grid.relabel_table(table, REVERSED_LINES)
            thickness[row] = distinct(table, grid.sheet_index)
        sheet = Mesh(mean.control_points[: grid.sheet_size], grid.sheet_faces)
        names = [
            name
            for name in (fits[0].measures if fits else TITLES)
            if all(name in fit.measures for fit in fits)
        ]
        measures = {name: np.array([fit.measures[name] for fit in fits]) for name in names}
        ids = [case_id for case_id, _, _ in cases]
        scales = np.array([norm(matrix[:3, 0]) for _, _, matrix in cases])
        return cls(ids, mean, shapes, PointData(Field(thickness), sheet), measures, scales)

    @cached_property
    def control_points(self) -> Array:
        """Aligned to the mean, (cases, control points, 3)."""
        return self._stacked(self.shapes, self.mean.control_points)

    def _stacked(self, rows: Iterable[Array], like: Array) -> Array:
        """A row for each case, with no second copy on the way."""
        return np.fromiter(rows, np.dtype((float, like.shape)), len(self.ids))

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each case's place in the arrays, by its ID."""
        return {case_id: row for row, case_id in enumerate(self.ids)}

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
        tips = slice(self.grid.sheet_size, None)
        mean_tips = self.mean.control_points[tips]
        offsets = self._stacked((shape[tips] - mean_tips for shape in self.shapes), mean_tips)
        along_normals = self._basis[:, :, None] * self.mean.boundary.vertex_normals[:, None]
        basis = along_normals.reshape(len(self._basis), -1).T
        return PointData(Field(offsets.reshape(len(offsets), -1), basis), self.mean.boundary)

    @cached_property
    def boundary_thickness(self) -> PointData:
        """Thickness at each vertex of the boundary. The crest takes that of the sheet's edge."""
        basis = (self._basis @ np.eye(self.grid.sheet_size)[self.grid.base_index]).T
        aligned = self.scales[:, None] * self.thickness.values
        return PointData(Field(aligned, basis), self.mean.boundary)
