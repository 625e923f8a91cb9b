"""Skeletal points: spheres inside a shape, each with a spoke to its surface."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.arrays import Array
from ..geometry.mesh import Mesh
from ..geometry.polydata import from_polydata, point_array, surface_polydata, to_polydata
from ..geometry.spaces import InSpace, transform_points, uniform_scale
from ..io.mesh_files import read_polydata, write_polydata
from ..io.names import POINTS_SUFFIX, require_ending
from ..io.storage import PathLike, require_version
from .envelope import envelope

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class SkeletalPoints(InSpace):
    """Unordered skeletal points. Unlike an s-rep's, they do not correspond between shapes.

    Attributes:
        points: The spheres' centres, (n, 3).
        radii: Their radii, (n,).
        spokes: The whole vector from each point to its tip, (n, 3).
        space: "LPS", "RAS", or None if it is not known.
        notes: What was changed in the input, such as specks dropped.
    """

    points: Array
    radii: Array
    spokes: Array
    space: str | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<SkeletalPoints: {len(self.points)} in {self.space or 'an unknown space'}>"

    @property
    def tips(self) -> Array:
        """Where the spokes end, (n, 3)."""
        return self.points + self.spokes

    @cached_property
    def boundary(self) -> Mesh:
        """The closed surface reconstructed from the spheres alone."""
        return envelope(self.points, self.radii)

    def transformed(self, matrix: Array) -> SkeletalPoints:
        """The points under a 4 x 4 matrix that is rigid, or scales evenly."""
        matrix = np.asarray(matrix, dtype=float)
        radii, spokes = self.radii * uniform_scale(matrix), self.spokes @ matrix[:3, :3].T
        return replace(
            self, points=transform_points(self.points, matrix), radii=radii, spokes=spokes
        )

    def to_polydata(self) -> vtkPolyData:
        """The points, with the point arrays Radius and Spoke."""
        return to_polydata(
            self.points,
            np.arange(len(self.points))[:, None],
            {"Radius": self.radii, "Spoke": self.spokes},
        )

    def spokes_polydata(self) -> vtkPolyData:
        """The spokes as lines."""
        ends = np.stack([self.points, self.tips], axis=1).reshape(-1, 3)
        return to_polydata(
            ends, np.arange(len(ends)).reshape(-1, 2), {"Radius": self.radii.repeat(2)}
        )

    def spheres_polydata(self) -> vtkPolyData:
        """`boundary`."""
        return surface_polydata(self.boundary)

    def save(self, path: PathLike) -> None:
        """Write a `.points.vtk` file, in LPS."""
        require_ending(path, POINTS_SUFFIX)
        write_polydata(
            path,
            self.to_space("LPS").to_polydata(),
            f"skeletal points, format version {FORMAT_VERSION}",
        )

    @classmethod
    def load(cls, path: PathLike) -> SkeletalPoints:
        """Read a `.points.vtk` file, in LPS. One that Slicer has saved again is read too."""
        polydata, space = read_polydata(Path(path))
        version = re.search(rb"format version (\d+)", Path(path).read_bytes()[:256])
        require_version(
            "skeletal points file", int(version[1]) if version else FORMAT_VERSION, FORMAT_VERSION
        )
        points, radii, spokes = (
            from_polydata(polydata).vertices,
            *(point_array(polydata, n) for n in ("Radius", "Spoke")),
        )
        if (
            radii is None
            or spokes is None
            or spokes.shape != points.shape
            or not np.isfinite(spokes.T + radii).all()
        ):
            raise InputError(
                f"{Path(path).name} is damaged, or does not hold skeletal points with Radius and Spoke"
            )
        return cls(points, radii, spokes, space).to_space("LPS")
