"""Skeletal points: spheres inside a shape, each with a spoke to its surface."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..findings import Finding, with_doubts
from ..geometry.arrays import Affine, Points, Scalars, Vectors
from ..geometry.mesh import Mesh
from ..geometry.polydata import (
    balls_at,
    from_polydata,
    point_array,
    surface_polydata,
    to_polydata,
)
from ..geometry.spaces import InSpace, Space, transform_points, uniform_scale
from ..io.mesh_files import read_polydata, require_titled_version, write_polydata
from ..io.names import POINTS_SUFFIX, require_ending
from ..io.storage import PathLike, report_header
from ..results import Kind
from .envelope import envelope

FORMAT_VERSION = 1
REPORT_VERSION = 1
MARKER_SIZE = 0.12  # of the mean radius


@dataclass(frozen=True, eq=False, repr=False)
class SkeletalPoints(InSpace):
    """Unordered skeletal points. Unlike an s-rep's, they do not correspond between shapes.

    Attributes:
        points: The spheres' centres, (n, 3).
        radii: Their radii, (n,).
        spokes: The whole vector from each point to its tip, (n, 3).
        space: "LPS", "RAS", or None if it is not known.
        findings: What was changed in the input, such as specks dropped.
    """

    points: Points
    radii: Scalars
    spokes: Vectors
    space: Space | None = None
    findings: tuple[Finding, ...] = ()

    kind: ClassVar[Kind] = "points"

    def __repr__(self) -> str:
        return f"<SkeletalPoints: {len(self.points)} in {self.space or 'an unknown space'}>"

    @property
    def notes(self) -> tuple[str, ...]:
        """The findings' messages."""
        return tuple(finding.message for finding in self.findings)

    @property
    def tips(self) -> Points:
        """Where the spokes end, (n, 3)."""
        return self.points + self.spokes

    @cached_property
    def boundary(self) -> Mesh:
        """The closed surface reconstructed from the spheres alone."""
        return envelope(self.points, self.radii)

    def transformed(self, matrix: Affine) -> SkeletalPoints:
        """The points under a 4 x 4 matrix that is rigid, or scales evenly."""
        matrix = np.asarray(matrix, dtype=float)
        return replace(
            self,
            points=transform_points(self.points, matrix),
            radii=self.radii * uniform_scale(matrix),
            spokes=self.spokes @ matrix[:3, :3].T,
        )

    def to_polydata(self) -> vtkPolyData:
        """The points, with the point arrays Radius and Spoke."""
        cells = np.arange(len(self.points))[:, None]
        return to_polydata(self.points, cells, {"Radius": self.radii, "Spoke": self.spokes})

    def spokes_polydata(self) -> vtkPolyData:
        """The spokes as lines."""
        ends = np.stack([self.points, self.tips], axis=1).reshape(-1, 3)
        lines = np.arange(len(ends)).reshape(-1, 2)
        return to_polydata(ends, lines, {"Radius": self.radii.repeat(2)})

    def spheres_polydata(self) -> vtkPolyData:
        """`boundary`."""
        return surface_polydata(self.boundary)

    def parts(self) -> dict[str, vtkPolyData]:
        """What there is to show, by name."""
        return {
            "points": balls_at(self.to_polydata(), MARKER_SIZE * self.radii.mean()),
            "point spokes": self.spokes_polydata(),
            "spheres": self.spheres_polydata(),
        }

    def summary(self) -> str:
        """The outcome in a line."""
        radii = f"radii {self.radii.min():.3g} to {self.radii.max():.3g} mm"
        return with_doubts(f"{len(self.points)} points, {radii}", self.findings)

    def titled_measures(self) -> dict[str, float]:
        """Its measures, under titles for people."""
        return {
            "Mean sphere radius (mm)": float(self.radii.mean()),
            "Largest sphere radius (mm)": float(self.radii.max()),
        }

    def report(self) -> dict[str, Any]:
        """The content of STEM.points.json."""
        header = report_header("skeletal points report", REPORT_VERSION)
        return {**header, "points": len(self.points), "notes": self.notes}

    def write(self, paths: list[Path]) -> None:
        """Write the points and the surface round their spheres, in LPS."""
        own_file, spheres = paths
        self.save(own_file)
        write_polydata(spheres, self.to_space("LPS").spheres_polydata())

    def save(self, path: PathLike) -> None:
        """Write a `.points.vtk` file, in LPS."""
        require_ending(path, POINTS_SUFFIX)
        title = f"skeletal points, format version {FORMAT_VERSION}"
        write_polydata(path, self.to_space("LPS").to_polydata(), title)

    @classmethod
    def load(cls, path: PathLike) -> SkeletalPoints:
        """Read a `.points.vtk` file, in LPS. One that Slicer has saved again is read too."""
        path = Path(path)
        polydata, space = read_polydata(path)
        require_titled_version(path, "skeletal points file", FORMAT_VERSION)
        points = from_polydata(polydata).vertices
        radii = point_array(polydata, "Radius")
        spokes = point_array(polydata, "Spoke")
        if radii is None or spokes is None or spokes.shape != points.shape:
            raise InputError(f"{path.name} does not hold skeletal points with Radius and Spoke")
        if not np.isfinite(spokes.T + radii).all():
            raise InputError(f"{path.name} is damaged: it holds numbers that are not finite")
        return cls(points, radii, spokes, space).to_space("LPS")
