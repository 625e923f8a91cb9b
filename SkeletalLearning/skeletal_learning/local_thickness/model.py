"""A surface with its thickness."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..findings import Finding, with_doubts
from ..geometry.arrays import Affine, Scalars
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata, point_array, surface_polydata
from ..geometry.spaces import InSpace, Space, uniform_scale
from ..io.mesh_files import read_polydata, require_titled_version, write_polydata
from ..io.names import THICKNESS_SUFFIX, require_ending
from ..io.storage import PathLike, report_header
from ..io.tables import write_table
from ..results import Kind
from ..surface.region_files import polydata_with_regions, regions_of_polydata
from ..surface.regions import Regions

FORMAT_VERSION = 1
REPORT_VERSION = 1
TITLES = {
    "mean_mm": "Local thickness, mean (mm)",
    "sd_mm": "Local thickness, SD (mm)",
    "p05_mm": "Local thickness, 5th percentile (mm)",
    "median_mm": "Local thickness, median (mm)",
    "p95_mm": "Local thickness, 95th percentile (mm)",
    "area_mm2": "Surface area (mm2)",
}


@dataclass(frozen=True, eq=False, repr=False)
class ThicknessMap(InSpace):
    """Local thickness on the input's own surface.

    Attributes:
        boundary: That surface.
        values: The thickness at each of its vertices.
        space: "LPS", "RAS", or None if it is not known.
        regions: The labels that its vertices belong to, if there are several.
        findings: What was changed in the input, such as specks dropped.
    """

    boundary: Mesh
    values: Scalars
    space: Space | None = None
    regions: Regions | None = None
    findings: tuple[Finding, ...] = ()

    kind: ClassVar[Kind] = "thickness"

    def __repr__(self) -> str:
        return f"<ThicknessMap: {self.summary()}>"

    def measures(self) -> dict[str, float]:
        """Figures over the whole surface, weighted by area."""
        return _figures(self.values, self.boundary.vertex_areas)

    def regional_measures(self) -> dict[str, dict[str, float]]:
        """The same over each region that the surface touches, by its name."""
        if self.regions is None:
            return {}
        areas = self.boundary.vertex_areas
        members = {
            name: self.regions.of_vertex == index for index, name in enumerate(self.regions.names)
        }
        return {
            name: _figures(self.values[own], areas[own])
            for name, own in members.items()
            if areas[own].any()
        }

    def transformed(self, matrix: Affine) -> ThicknessMap:
        """The map under a 4 x 4 matrix that is rigid, or scales evenly."""
        matrix = np.asarray(matrix, dtype=float)
        return replace(
            self,
            boundary=self.boundary.transformed(matrix),
            values=self.values * uniform_scale(matrix),
        )

    def to_polydata(self) -> vtkPolyData:
        """The surface with the point array Thickness and, if it has regions, Region."""
        arrays = {"Thickness": self.values.astype(np.float32)}
        if self.regions is None:
            return surface_polydata(self.boundary, arrays)
        return polydata_with_regions(self.boundary, arrays, self.regions)

    def parts(self) -> dict[str, vtkPolyData]:
        """What there is to show, by name."""
        return {"thickness map": self.to_polydata()}

    def summary(self) -> str:
        """The outcome in a line."""
        text = "mean {mean_mm:.3g} mm, and nine tenths from {p05_mm:.3g} to {p95_mm:.3g} mm".format(
            **self.measures()
        )
        return with_doubts(text, self.findings)

    def titled_measures(self) -> dict[str, float]:
        """Its measures, under titles for people."""
        regional = {
            f"Local thickness of {name}, mean (mm)": figures["mean_mm"]
            for name, figures in self.regional_measures().items()
        }
        return {TITLES[name]: value for name, value in self.measures().items()} | regional

    def report(self) -> dict[str, Any]:
        """The content of STEM.thickness.json."""
        return {
            **report_header("thickness report", REPORT_VERSION),
            "measures": self.measures(),
            "regions": self.regional_measures(),
            "findings": [finding.record() for finding in self.findings],
        }

    def write(self, paths: list[Path]) -> None:
        """Write the map in LPS, and a table with a row for the whole and for each region."""
        own_file, table = paths
        self.save(own_file)
        rows = [("whole surface", self.measures()), *self.regional_measures().items()]
        write_table(
            table, [["region", *TITLES], *([name, *figures.values()] for name, figures in rows)]
        )

    def save(self, path: PathLike) -> None:
        """Write a `.thickness.vtk` file, in LPS."""
        require_ending(path, THICKNESS_SUFFIX)
        write_polydata(
            path,
            self.to_space("LPS").to_polydata(),
            f"thickness map, format version {FORMAT_VERSION}",
        )

    @classmethod
    def load(cls, path: PathLike) -> ThicknessMap:
        """Read a `.thickness.vtk` file, in LPS."""
        path = Path(path)
        polydata, space = read_polydata(path)
        require_titled_version(path, "thickness map", FORMAT_VERSION)
        values = point_array(polydata, "Thickness")
        if values is None:
            raise InputError(f"{path.name} has no point array named Thickness")
        regions = regions_of_polydata(polydata)
        return cls(from_polydata(polydata), values, space, regions).to_space("LPS")


def _figures(values: Scalars, areas: Scalars) -> dict[str, float]:
    shares = areas / areas.sum()
    mean = shares @ values
    order = np.argsort(values)
    quantiles = np.interp(
        [0.05, 0.5, 0.95], shares[order].cumsum() - shares[order] / 2, values[order]
    )
    return dict(
        zip(
            TITLES,
            map(float, [mean, np.sqrt(shares @ (values - mean) ** 2), *quantiles, areas.sum()]),
        )
    )
