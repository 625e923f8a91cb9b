"""A shape as an RBF network."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..geometry.arrays import Array, norm, unit
from ..geometry.mesh import Mesh
from ..geometry.polydata import surface_polydata
from ..geometry.spaces import InSpace, uniform_scale
from ..io.names import RBF_SUFFIX, require_ending
from ..io.storage import PathLike, read_archive, write_archive
from ..parallel.threads import one_thread
from .meshing import sampled, zero_mesh
from .network import CENTRE_STEP, WIDTH_STEPS, RbfNetwork

FORMAT, FORMAT_VERSION = "RBF model", 1
SPACING = 0.7  # the default mesh spacing, in median widths


@dataclass(frozen=True)
class SurfaceError:
    """How far the input's surface is from the zero surface, in mm: on average, for 99 % of it, and at worst."""

    mean: float
    p99: float
    max: float


@dataclass(frozen=True, eq=False, repr=False)
class RbfShape(InSpace):
    """A smooth function that is positive inside a shape, zero on its surface and negative outside.

    Attributes:
        network: The units, in a frame of their own.
        matrix: The 4 x 4 similarity from that frame to the world.
        shell: How far the inside and outside training points were from the surface, in mm.
        space: "LPS", "RAS", or None if it is not known.
        error: The error that the fit reached.
        notes: What was changed in the input, and any tolerance that was missed.
    """

    network: RbfNetwork
    matrix: Array
    shell: float
    space: str | None = None
    error: SurfaceError | None = None
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<RbfShape of {self.units} units in {self.space or 'an unknown space'}>"

    @property
    def units(self) -> int:
        """The number of units."""
        return len(self.network.centres)

    @property
    def _scale(self) -> float:
        return float(norm(self.matrix[:3, 0]))

    def _local(self, points: ArrayLike) -> tuple[Array, tuple[int, ...]]:
        array = np.asarray(points, dtype=float)
        if array.shape[-1:] != (3,) or not np.isfinite(array).all():
            raise InputError("points must be finite, with three coordinates along the last axis")
        return (array.reshape(-1, 3) - self.matrix[:3, 3]) @ (
            self.matrix[:3, :3] / self._scale**2
        ), array.shape[:-1]

    def value(self, points: ArrayLike) -> Array:
        """The function at points (..., 3). It is roughly the signed distance in mm, positive inside."""
        local, shape = self._local(points)
        return self._scale * self.network(local).astype(float).reshape(shape)

    def normal(self, points: ArrayLike) -> Array:
        """The outward unit normal of the level surface through each point."""
        local, shape = self._local(points)
        return unit(-self.network.gradients(local) @ self.matrix[:3, :3].T).reshape(*shape, 3)

    def classify(self, points: ArrayLike, band: float | None = None) -> Array:
        """+1 inside, -1 outside, and 0 within `band` mm of the surface, which by default is half of `shell`."""
        values = self.value(points)
        return (
            np.sign(values) * (np.abs(values) > (self.shell / 2 if band is None else band))
        ).astype(np.int8)

    def to_mesh(self, spacing: float | None = None) -> Mesh:
        """The closed, outward-facing zero surface, from a grid of this spacing in mm. The default suits the units' size."""
        if spacing is not None and not 0 < spacing < np.inf:
            raise InputError("the spacing must be positive")
        with one_thread():
            local = (
                SPACING * float(np.median(self.network.widths))
                if spacing is None
                else spacing / self._scale
            )
            return zero_mesh(self.network, local).transformed(self.matrix)

    @cached_property
    def boundary(self) -> Mesh:
        """`to_mesh` at the default spacing."""
        return self.to_mesh()

    def to_polydata(self, spacing: float | None = None) -> vtkPolyData:
        """`to_mesh`, as polydata with normals."""
        return surface_polydata(self.boundary if spacing is None else self.to_mesh(spacing))

    def to_labelmap(self, size: tuple[int, int, int], voxel_to_world: ArrayLike) -> Array:
        """An (i, j, k) array that is 1 where a voxel's centre is inside. The 4 x 4 matrix maps into this shape's space."""
        values, first = sampled(
            self.network, np.linalg.solve(self.matrix, np.asarray(voxel_to_world, dtype=float))
        )
        labels = np.zeros(size, dtype=np.uint8)
        low, high = np.clip([first, first + values.shape], 0, size)
        labels[tuple(map(slice, low, high))] = (
            values[tuple(map(slice, low - first, high - first))] > 0
        )
        return labels

    def transformed(self, matrix: Array) -> RbfShape:
        """The shape under a 4 x 4 matrix that is rigid, or scales evenly. Only its parameters change."""
        matrix = np.asarray(matrix, dtype=float)
        scale = uniform_scale(matrix)
        error = self.error and SurfaceError(*(scale * each for each in asdict(self.error).values()))
        return replace(self, matrix=matrix @ self.matrix, shell=scale * self.shell, error=error)

    def save(self, path: PathLike) -> None:
        """Write a `.rbf.npz` file, in LPS. It holds the function exactly."""
        require_ending(path, RBF_SUFFIX)
        shape, network = self.to_space("LPS"), self.network
        header = {
            "space": "LPS",
            "shell": self.shell,
            "error": self.error and asdict(self.error),
            "notes": self.notes,
        }
        arrays = {
            "matrix": shape.matrix,
            "centres": np.rint(network.centres.T / CENTRE_STEP).astype(np.int16, order="C"),
            "widths": np.rint(-WIDTH_STEPS * np.log2(network.widths)).astype(np.uint8),
            "outputs": network.outputs.T.astype(np.float16, order="C"),
            "guarded": network.guarded,
        }
        write_archive(path, FORMAT, FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> RbfShape:
        """Read a `.rbf.npz` file, in LPS."""
        header, arrays = read_archive(path, FORMAT, FORMAT_VERSION)
        try:
            return cls._from_stored(header, arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{Path(path).name} is damaged: its arrays are not those of an RBF model"
            ) from error

    @classmethod
    def _from_stored(cls, header: dict[str, Any], arrays: dict[str, Array]) -> RbfShape:
        count = len(arrays["widths"])
        shapes = {
            "matrix": (4, 4),
            "centres": (3, count),
            "widths": (count,),
            "outputs": (4, count),
            "guarded": (count, 2),
        }
        if count < 2 or {name: array.shape for name, array in arrays.items()} != shapes:
            raise ValueError
        uniform_scale(arrays["matrix"])
        widths = 2.0 ** (arrays["widths"] / -WIDTH_STEPS)
        network = RbfNetwork(
            arrays["centres"].T * CENTRE_STEP,
            widths,
            arrays["outputs"].T.astype(float),
            arrays["guarded"],
        )
        error = header["error"] and SurfaceError(**header["error"])
        return cls(
            network, arrays["matrix"], float(header["shell"]), "LPS", error, tuple(header["notes"])
        )
