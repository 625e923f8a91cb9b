"""A shape as an RBF network."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from vtkmodules.vtkCommonDataModel import vtkPolyData

from ..errors import InputError
from ..findings import Finding, with_doubts
from ..geometry.arrays import Affine, Array, Scalars, norm, unit
from ..geometry.distance import ClosestPoints
from ..geometry.mesh import Mesh
from ..geometry.polydata import surface_polydata
from ..geometry.sampling import Samples
from ..geometry.spaces import InSpace, Space, uniform_scale
from ..io.mesh_files import write_polydata
from ..io.names import RBF_SUFFIX, require_ending
from ..io.storage import PathLike, read_archive, report_header, write_archive
from ..parallel.threads import one_thread
from ..results import Kind
from .meshing import sampled, zero_mesh
from .network import CENTRE_STEP, WIDTH_STEPS, RbfNetwork, unit_search
from .options import RbfOptions

FORMAT = "RBF model"
FORMAT_VERSION = 1
REPORT_VERSION = 1
SPACING = 0.7  # the default mesh spacing, in median widths
MOST_VOLUME_LOST = 0.2  # by a coarser mesh
PROBES = 5000


@dataclass(frozen=True)
class SurfaceError:
    """How far one surface is from another, in mm: on average, for 99 % of it, and at worst."""

    mean: float
    p99: float
    max: float

    @classmethod
    def of(cls, gaps: Scalars) -> SurfaceError:
        """From evenly spread distances."""
        return cls(float(gaps.mean()), float(np.percentile(gaps, 99)), float(gaps.max()))

    def scaled(self, factor: float) -> SurfaceError:
        """The errors of a shape this many times as large."""
        return SurfaceError(factor * self.mean, factor * self.p99, factor * self.max)

    def record(self) -> dict[str, float]:
        """The stored form."""
        return {"mean": self.mean, "p99": self.p99, "max": self.max}

    @classmethod
    def from_record(cls, record: Mapping[str, float] | None) -> SurfaceError | None:
        """The inverse of `record`."""
        return cls(record["mean"], record["p99"], record["max"]) if record else None

    def __str__(self) -> str:
        return f"{self.mean:.2g} mm on average and under {self.p99:.2g} mm for 99%"


@dataclass(frozen=True, eq=False, repr=False)
class RbfShape(InSpace):
    """A smooth function that is positive inside a shape, zero on its surface and negative outside.

    Attributes:
        network: The units, in a frame of their own.
        matrix: The 4 x 4 similarity from that frame to the world.
        shell: How far the inside and outside training points were from the surface, in mm.
        space: "LPS", "RAS", or None if it is not known.
        error: From the input's surface to the function's zero surface.
        findings: What was changed in the input, and any tolerance that was missed.
        spacing: That of `boundary`'s grid in mm, if it is not the default.
        mesh_error: With a `spacing`, the further error from the zero surface to that mesh.
    """

    network: RbfNetwork
    matrix: Affine
    shell: float
    space: Space | None = None
    error: SurfaceError | None = None
    findings: tuple[Finding, ...] = ()
    spacing: float | None = None
    mesh_error: SurfaceError | None = None

    kind: ClassVar[Kind] = "rbf"

    @property
    def notes(self) -> tuple[str, ...]:
        """The findings' messages."""
        return tuple(finding.message for finding in self.findings)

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
        """The function at points (..., 3).

        It is roughly the signed distance in mm, positive inside.
        """
        local, shape = self._local(points)
        return self._scale * self.network(local).astype(float).reshape(shape)

    def normal(self, points: ArrayLike) -> Array:
        """The outward unit normal of the level surface through each point."""
        local, shape = self._local(points)
        return unit(-self.network.gradients(local) @ self.matrix[:3, :3].T).reshape(*shape, 3)

    def classify(self, points: ArrayLike, band: float | None = None) -> Array:
        """+1 inside, -1 outside, and 0 within `band` mm of the surface, or half of `shell`."""
        values = self.value(points)
        return (
            np.sign(values) * (np.abs(values) > (self.shell / 2 if band is None else band))
        ).astype(np.int8)

    def _zero_mesh(self, local_spacing: float) -> Mesh:
        with one_thread():
            return zero_mesh(self.network, local_spacing).transformed(self.matrix)

    @property
    def _usual_spacing(self) -> float:
        return SPACING * float(np.median(self.network.widths))

    @cached_property
    def _usual_mesh(self) -> Mesh:
        return self._zero_mesh(self._usual_spacing)

    def to_mesh(self, spacing: float | None = None) -> Mesh:
        """The closed, outward-facing zero surface, from a grid of this spacing in mm.

        The default suits the units' size. A spacing so coarse that the shape is lost is refused.
        """
        spacing = RbfOptions(spacing=spacing).spacing
        if spacing is None:
            return self._usual_mesh
        mesh = self._zero_mesh(spacing / self._scale)
        if spacing / self._scale > self._usual_spacing:
            change = abs(mesh.volume / self._usual_mesh.volume - 1)
            if change > MOST_VOLUME_LOST:
                loss = f"a spacing of {spacing:g} mm changes the shape's volume by {change:.0%}"
                raise InputError(f"{loss}; choose a smaller one", "spacing")
        return mesh

    def meshed_at(self, spacing: float) -> RbfShape:
        """The same function, with a `boundary` of this spacing and that mesh's own error."""
        probes = Samples.of(self._usual_mesh, PROBES).points
        error = SurfaceError.of(ClosestPoints(self.to_mesh(spacing)).distances(probes))
        return replace(self, spacing=spacing, mesh_error=error)

    @cached_property
    def boundary(self) -> Mesh:
        """`to_mesh` at this shape's `spacing`."""
        return self.to_mesh(self.spacing)

    def to_polydata(self, spacing: float | None = None) -> vtkPolyData:
        """`to_mesh`, as polydata with normals."""
        return surface_polydata(self.boundary if spacing is None else self.to_mesh(spacing))

    def to_labelmap(self, size: tuple[int, int, int], voxel_to_world: ArrayLike) -> Array:
        """An (i, j, k) array that is 1 where a voxel's centre is inside.

        The 4 x 4 matrix maps into this shape's space.
        """
        values, first = sampled(
            self.network, np.linalg.solve(self.matrix, np.asarray(voxel_to_world, dtype=float))
        )
        labels = np.zeros(size, dtype=np.uint8)
        low, high = np.clip([first, first + values.shape], 0, size)
        labels[tuple(map(slice, low, high))] = (
            values[tuple(map(slice, low - first, high - first))] > 0
        )
        return labels

    def transformed(self, matrix: Affine) -> RbfShape:
        """The shape under a 4 x 4 matrix that is rigid, or scales evenly.

        Only its parameters change.
        """
        matrix = np.asarray(matrix, dtype=float)
        scale = uniform_scale(matrix)
        return replace(
            self,
            matrix=matrix @ self.matrix,
            shell=scale * self.shell,
            error=self.error and self.error.scaled(scale),
            spacing=self.spacing and scale * self.spacing,
            mesh_error=self.mesh_error and self.mesh_error.scaled(scale),
        )

    def parts(self) -> dict[str, vtkPolyData]:
        """What there is to show, by name."""
        return {"RBF surface": self.to_polydata()}

    def summary(self) -> str:
        """The outcome in a line."""
        words = f"{self.units:,} units"
        if self.error:
            words += f", error {self.error}"
        if self.mesh_error:
            words += f"; its mesh adds {self.mesh_error}"
        return with_doubts(words, self.findings)

    def titled_measures(self) -> dict[str, float]:
        """Its measures, under titles for people."""
        rows = {"RBF volume (mm3)": self.boundary.volume}
        if self.error:
            rows["RBF error, mean (mm)"] = self.error.mean
            rows["RBF error, 99% (mm)"] = self.error.p99
        return rows

    def report(self) -> dict[str, Any]:
        """The content of STEM.rbf.json."""
        return {
            **report_header("RBF report", REPORT_VERSION),
            "units": self.units,
            "error_mm": self.error and self.error.record(),
            "mesh_error_mm": self.mesh_error and self.mesh_error.record(),
            "notes": self.notes,
        }

    def write(self, paths: list[Path]) -> None:
        """Write the model and its surface, in LPS."""
        own_file, mesh = paths
        write_polydata(mesh, self.to_space("LPS").to_polydata())
        self.save(own_file)

    def save(self, path: PathLike) -> None:
        """Write a `.rbf.npz` file, in LPS. It holds the function exactly."""
        require_ending(path, RBF_SUFFIX)
        shape = self.to_space("LPS")
        network = self.network
        header = {
            "space": "LPS",
            "shell": self.shell,
            "error": self.error and self.error.record(),
            "notes": self.notes,
            "findings": [finding.record() for finding in self.findings],
            "spacing": self.spacing,
            "mesh_error": self.mesh_error and self.mesh_error.record(),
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
        if count < 2 or {name: arrays[name].shape for name in shapes} != shapes:
            raise ValueError
        uniform_scale(arrays["matrix"])
        widths = 2.0 ** (arrays["widths"] / -WIDTH_STEPS)
        network = RbfNetwork(
            unit_search(arrays["centres"].T * CENTRE_STEP),
            widths,
            arrays["outputs"].T.astype(float),
            arrays["guarded"],
        )
        if "findings" in header:
            findings = tuple(map(Finding.from_record, header["findings"]))
        else:
            findings = tuple(Finding("input.stored", "note", note) for note in header["notes"])
        return cls(
            network,
            arrays["matrix"],
            float(header["shell"]),
            "LPS",
            SurfaceError.from_record(header["error"]),
            findings,
            header.get("spacing"),
            SurfaceError.from_record(header.get("mesh_error")),
        )
