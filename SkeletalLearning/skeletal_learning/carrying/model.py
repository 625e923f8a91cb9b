"""Landmarks or regions on every case of a study."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError, counted
from ..geometry.arrays import Affine, Scalars
from ..geometry.mesh import Mesh
from ..geometry.spaces import transform_points
from ..io.markups import Landmarks
from ..measures import REGIONAL, REGIONAL_AREA
from ..study.finished.model import CaseResult, Study
from ..surface.region_files import polydata_with_regions
from ..surface.regions import Regions
from .landmarks import Anchors, distance_names, distances


@dataclass(frozen=True, eq=False, repr=False)
class Carried:
    """What `carry` gives. It has landmarks or regions, and never both.

    Attributes:
        study: The study.
        source: The file that they came from.
        made_on: The ID of the case that they were made on, or None for the mean.
        anchors: The landmarks' places on the corresponding vertices.
        regions: Each corresponding vertex's region.
    """

    study: Study
    source: Path
    made_on: str | None
    anchors: Anchors | None = None
    regions: Regions | None = None

    def __repr__(self) -> str:
        return f"<Carried: {self.summary()}>"

    @property
    def names(self) -> list[str]:
        """Those of the landmarks, or of the regions."""
        return list(self.regions.names if self.regions else self._anchors.names)

    @property
    def ids(self) -> list[str]:
        """The cases that have them: those that count in the study's statistics."""
        return self.study.data.ids

    @property
    def _anchors(self) -> Anchors:
        if self.anchors is None:
            raise InputError("regions were carried, and no landmarks")
        return self.anchors

    def landmarks(self, case_id: str | None) -> Landmarks:
        """On one case in its own space, or with None on the mean. They are in LPS."""
        aligned, to_native = boundary_of(self.study, case_id)
        return Landmarks(
            self.names, transform_points(self._anchors.on(aligned.vertices), to_native)
        )

    def labelled_surface(self, case_id: str | None) -> vtkPolyData:
        """One case's boundary in its own space, or with None the mean's, with the array Region."""
        if self.regions is None:
            raise InputError("landmarks were carried, and no regions")
        aligned, to_native = boundary_of(self.study, case_id)
        return polydata_with_regions(aligned.transformed(to_native), {}, self.regions)

    @cached_property
    def measures(self) -> dict[str, Scalars]:
        """Each distance between landmarks, or each region's area and thickness: (cases,)."""
        if self.regions:
            return regional_measures(self.study, self.regions)
        rows = np.array([distances(self.landmarks(case_id).points) for case_id in self.ids])
        return dict(zip(distance_names(self.names), rows.T))

    def summary(self) -> str:
        """What was carried, in a line."""
        cargo = counted(len(self.names), "region" if self.regions else "landmark")
        text = (
            f"carried {cargo} from {self.made_on or 'the mean'} to {counted(len(self.ids), 'case')}"
        )
        if self.regions:
            areas = self.study.data.mean.boundary.vertex_areas
            share = areas @ (self.regions.of_vertex >= 0) / areas.sum()
            return f"{text}; they cover {share:.0%} of the surface"
        gaps = self._anchors.gaps
        return (
            f"{text}; they were placed {np.median(gaps):.2g} mm from the surface at the median, "
            f"and {gaps.max():.2g} mm at most"
        )


def boundary_of(study: Study, case_id: str | None) -> tuple[Mesh, Affine]:
    """A case's aligned boundary, or with None the mean's, and the matrix to its own space."""
    if case_id is None:
        return study.data.mean.boundary, np.eye(4)
    result = _included(study, case_id)
    assert result.aligned is not None
    assert result.matrix is not None
    return result.aligned.boundary, np.linalg.inv(result.matrix)


def _included(study: Study, case_id: str) -> CaseResult:
    if case_id in study.data.rows:
        return study.included[study.data.rows[case_id]]
    for result in study.results:
        if result.case.id == case_id:
            raise InputError(f"{case_id} is left out of the study: {result.why_left_out}")
    raise InputError(f"the study has no case {case_id!r}; its measures.csv lists the IDs")


def regional_measures(study: Study, regions: Regions) -> dict[str, Scalars]:
    """Each region's area and any mean thickness, in each included case's own mm."""
    records = []
    for result in study.included:
        aligned, to_native = boundary_of(study, result.case.id)
        areas = aligned.transformed(to_native).vertex_areas
        record = {REGIONAL_AREA + name: area for name, area in regions.totals(areas).items()}
        if study.representation.is_closed and result.fit:
            thickness = study.representation.boundary_thickness(result.fit.thickness[None])
            means = regions.means(thickness.values()[0], areas)
            record |= {REGIONAL + name: mean for name, mean in means.items()}
        records.append(record)
    return {name: np.array([record[name] for record in records]) for name in records[0]}
