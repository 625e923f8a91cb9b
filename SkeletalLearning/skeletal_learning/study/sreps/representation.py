"""S-reps behind the seam. `Representation` says what each member is for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ...geometry.arrays import (
    Affine,
    Array,
    Edges,
    Indices,
    Matrix3,
    Points,
    Vector,
    Vectors,
    norm,
    unit,
)
from ...geometry.drawing import Camera
from ...geometry.mesh import Mesh
from ...measures import title
from ...roster.cases import Case
from ...srep import measures
from ...srep.grid import ControlPoints, Grid, distinct
from ...srep.interpolation import boundary_basis, boundary_density, boundary_grid, interpolate_sheet
from ...srep.model import SRep
from ...srep.prediction import srep_network
from ...stats.blocks import Cases
from ...stats.fields import Field
from ..options import StudyOptions
from ..seam.anatomy import Anatomy
from ..seam.fit import Fit
from ..seam.protocols import Rows
from . import files
from .features import EuclideanFeatures
from .fitter import CohortFitter
from .pictures import sheet_in
from .stored import native_srep, restored, stored
from .template import grid_axes


class SReps:
    """S-reps on one grid. Their points are the sheet's, and then the spokes' tips."""

    name = "srep"
    plural = "s-reps"
    measure_names: Sequence[str] = measures.NAMES
    quality_names: Sequence[str] = (
        "surface_volume_mm3",
        "mean_distance_mm",
        "max_distance_mm",
        "spoke_angle_deg",
        "asymmetry",
        "crossed_cells",
        "sheet_points_outside",
        "thickness_ratio",
    )
    thickness_methods = "Thickness is the sum of the up and down spokes' lengths."
    visit_methods = "one sheet and one set of spoke directions"
    spine_methods = "each point of the s-rep's spine"
    feature_methods = "s-rep features made Euclidean"
    view_names: Sequence[str] = ("the up side", "the down side", "one edge", "the other edge")
    is_closed = True
    has_profiles = True
    native_files = files.NATIVE
    aligned_files = files.ALIGNED
    mean_files = files.MEAN
    mode_files = files.MODE
    list_names: Sequence[str] = files.LIST_NAMES
    title = staticmethod(title)
    native = staticmethod(native_srep)
    stored = staticmethod(stored)
    restored = staticmethod(restored)

    def __init__(self, settings: StudyOptions) -> None:
        self.settings = settings
        self.grid = Grid(settings.lines, settings.steps)
        self.point_names: Sequence[str] = self.grid.sheet_names
        self._sheet = slice(self.grid.sheet_size)
        self._tips = slice(self.grid.sheet_size, None)
        self._density = boundary_density(self.grid)

    def fitter(self, is_remote: bool) -> CohortFitter:
        srep_network(self.settings.model, "cpu" if is_remote else self.settings.device)
        return CohortFitter(self.settings)

    def fitting_methods(self, software: str) -> str:
        refined = " and refined against each surface" if self.settings.refine else ""
        refitted = ", and fitted again starting from it" if refined and self.settings.refit else ""
        return (
            f"S-reps of {self.grid.lines} lines and {self.grid.steps} steps were predicted by a "
            f"network{refined} ({software}). "
            f"Each grid was labelled to match the cohort's mean{refitted}."
        )

    def shape(self, points: ControlPoints) -> SRep:
        return SRep.of(self.grid, points)

    def mean_shape(self, mean: ControlPoints, cases: Iterable[tuple[Fit, Affine]]) -> SRep:
        return self.shape(mean)

    def rigid_points(self, fit: Fit) -> ControlPoints:
        return fit.points[self._sheet]

    def axes(self, points: ControlPoints) -> Matrix3:
        return grid_axes(self.grid, points)

    def spine(self, points: ControlPoints) -> tuple[Points, Vectors]:
        spine = points[self.grid.sheet_index[: self.grid.lines // 2 + 1, 0]]
        return spine, unit(np.gradient(spine, axis=0))

    def features(self, shapes: Cases) -> EuclideanFeatures:
        return EuclideanFeatures.of(shapes, self.grid.base_index)

    def displacement(self, shapes: Iterable[Array], count: int, mean: ControlPoints) -> Field:
        """The boundary is linear in the tips, so their offsets are the field's weights."""
        tips = mean[self._tips]
        offsets = (shape[self._tips] - tips for shape in shapes)
        weights = np.fromiter(offsets, np.dtype((float, tips.shape)), count)
        basis = boundary_basis(self.grid, self._density)
        along_normals = basis[:, :, None] * self.shape(mean).boundary.vertex_normals[:, None]
        return Field(weights.reshape(count, -1), along_normals.reshape(len(basis), -1).T)

    def boundary_thickness(self, thickness: Array) -> Field:
        """The crest takes that of the sheet's edge."""
        return Field(thickness, self._thickness_basis)

    @cached_property
    def _thickness_basis(self) -> Array:
        of_spokes = np.eye(self.grid.sheet_size)[self.grid.base_index]
        return (boundary_basis(self.grid, self._density) @ of_spokes).T

    def thickness_mesh(self, mean: ControlPoints) -> Mesh:
        return Mesh(mean[self._sheet], self.grid.sheet_faces)

    def opposites(self) -> Edges:
        size = boundary_grid(self.grid, self._density).sheet_size
        return np.arange(size)[:, None] + [0, size]

    def nearest_place(self, mean: ControlPoints, position: Vector) -> int:
        return int(self.grid.base_index[norm(mean[self._tips] - position).argmin()])

    def inner_surface(self, mean: ControlPoints) -> tuple[Mesh, Indices]:
        fine = Grid(self._density * self.grid.lines, self._density * self.grid.steps)
        points = distinct(interpolate_sheet(self.shape(mean).sheet, fine), fine.sheet_index)
        up_side = boundary_grid(self.grid, self._density).sheet_index[:, : fine.steps + 1]
        return Mesh(points, fine.sheet_faces), distinct(up_side, fine.sheet_index)

    def picture(self, mean: SRep, camera: Camera) -> Array:
        return sheet_in(mean.boundary, mean, camera, mean.thickness)

    def key_lines(self, mean: ControlPoints) -> Array:
        return self.shape(mean).sheet

    def in_words(self, mean: ControlPoints, anatomy: Anatomy) -> str:
        along, across, up = self.axes(mean).T
        return (
            f"Thickness runs from {anatomy.name(-up)} (the down side) to {anatomy.name(up)} "
            f"(the up side). Line 0 points {anatomy.name(-along)}, and the lines go on round by "
            f"the {anatomy.name(across)} edge."
        )

    def lists(self, folder: Path, cases: Sequence[Case]) -> tuple[dict[str, Rows], list[str]]:
        return files.module_lists(folder, cases, self.grid)
