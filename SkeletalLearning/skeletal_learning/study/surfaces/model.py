"""One shape of a study of surfaces."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ...geometry.arrays import Affine, Scalars
from ...geometry.mesh import Mesh
from ...geometry.polydata import surface_polydata
from ...geometry.spaces import InSpace, Space, uniform_scale
from ...points.model import SkeletalPoints


@dataclass(frozen=True, eq=False, repr=False)
class FittedSurface(InSpace):
    """The study's mean mesh, carried onto a shape. An index is the same place in every shape.

    Attributes:
        boundary: That mesh.
        thickness: The local thickness at each vertex. An open surface and a mode have none.
        skeleton: The medial spheres, if it has a thickness.
        space: "LPS" or "RAS".
    """

    boundary: Mesh
    thickness: Scalars | None = None
    skeleton: SkeletalPoints | None = None
    space: Space | None = "LPS"

    def __repr__(self) -> str:
        return f"<FittedSurface: {len(self.boundary.vertices):,} vertices in {self.space}>"

    @property
    def boundary_thickness(self) -> Scalars | None:
        """The same as `thickness`, under the name that an s-rep has for it."""
        return self.thickness

    def transformed(self, matrix: Affine) -> FittedSurface:
        """The same under a 4 x 4 matrix that is rigid, or scales evenly."""
        matrix = np.asarray(matrix, dtype=float)
        return replace(
            self,
            boundary=self.boundary.transformed(matrix),
            thickness=None if self.thickness is None else self.thickness * uniform_scale(matrix),
            skeleton=self.skeleton and self.skeleton.transformed(matrix),
        )

    def to_space(self, space: Space) -> FittedSurface:
        """The same in "LPS" or "RAS" coordinates."""
        skeleton = self.skeleton and self.skeleton.to_space(space)
        return replace(super().to_space(space), skeleton=skeleton)

    def boundary_polydata(self) -> vtkPolyData:
        """The mesh, with the point array Thickness if it has one."""
        arrays = {} if self.thickness is None else {"Thickness": self.thickness.astype(np.float32)}
        return surface_polydata(self.boundary, arrays)
