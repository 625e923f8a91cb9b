"""The s-rep: a skeletal sheet, and spokes from it to the boundary."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array, norm
from ..geometry.mesh import Mesh
from ..geometry.spaces import InSpace, transform_points
from ..io.names import SREP_SUFFIX, require_ending
from ..io.storage import PathLike
from . import interpolation
from .grid import GRID_SYMMETRIES, Grid
from .orientation import is_ambiguous, symmetry_misfits
from .quality import Quality
from .salt_json import read_srep, write_srep

if TYPE_CHECKING:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

BOUNDARY_VERTICES = 3600  # the least; each cell is split evenly until there are this many


@dataclass(frozen=True, eq=False, repr=False)
class SRep(InSpace):
    """An s-rep on SlicerSALT's elliptical grid, with its lines clockwise seen from the up side.

    Attributes:
        bases: Where each spoke starts, (lines, 2 * steps + 3, 3). A line's spokes run from the spine along the up side,
            through the crest, and back along the down side. Lines i and -i share their spine point.
        tips: Where each spoke ends, in the same layout.
        space: "LPS", "RAS", or None if it is not known.
        quality: How well a fit matches its surface, with the verdict.
        distances: For a fit, the distance from each vertex of `boundary` to the surface.
        display: SlicerSALT's display settings, kept from a file that had them.
    """

    bases: Array
    tips: Array
    space: str | None = None
    quality: Quality | None = None
    distances: Array | None = None
    display: Any = None

    def __repr__(self) -> str:
        verdict = f", {self.quality.verdict}" if self.quality else ""
        return f"<SRep {self.grid.lines} x {self.grid.steps} in {self.space or 'an unknown space'}{verdict}>"

    @cached_property
    def grid(self) -> Grid:
        """The numbers of lines and steps."""
        return Grid(len(self.tips), (self.tips.shape[1] - 3) // 2)

    def _up(self, skin: Array) -> Array:
        return skin[:, : self.grid.steps + 1]

    def _down(self, skin: Array) -> Array:
        return skin[:, : self.grid.steps + 1 : -1]

    @property
    def sheet(self) -> Array:
        """The skeletal points, (lines, steps + 1, 3), from the spine outward."""
        return self._up(self.bases)

    @property
    def up_tips(self) -> Array:
        """(lines, steps + 1, 3)."""
        return self._up(self.tips)

    @property
    def down_tips(self) -> Array:
        """(lines, steps + 1, 3)."""
        return self._down(self.tips)

    @property
    def crest_tips(self) -> Array:
        """(lines, 3)."""
        return self.tips[:, self.grid.steps + 1]

    @property
    def control_points(self) -> Array:
        """The distinct points: the sheet, then the up, down and crest tips."""
        return np.concatenate(
            [
                interpolation.distinct(self.sheet, self.grid.sheet_index),
                interpolation.distinct(self.tips, self.grid.spoke_index),
            ]
        )

    @cached_property
    def thickness(self) -> Array:
        """Up length plus down length at every grid point, (lines, steps + 1)."""
        lengths = norm(self.tips - self.bases)
        return self._up(lengths) + self._down(lengths)

    @cached_property
    def _extents(self) -> tuple[float, float]:
        fine = Grid(8 * self.grid.lines, 4 * self.grid.steps)
        crest = interpolation.round_lines(self.crest_tips, fine.lines)
        paths = np.concatenate(
            [interpolation.interpolate_sheet(self.sheet, fine), crest[:, None]], axis=1
        )
        outward = norm(np.diff(paths, axis=1)).sum(1)[:: fine.lines // 4]
        spine = norm(np.diff(paths[: fine.lines // 2 + 1, 0], axis=0)).sum()
        return float(outward[0] + spine + outward[2]), float(outward[1] + outward[3])

    @property
    def length(self) -> float:
        """The arc from crest to crest along the spine."""
        return self._extents[0]

    @property
    def width(self) -> float:
        """The arc from crest to crest across the middle of the sheet."""
        return self._extents[1]

    @property
    def volume(self) -> float:
        """The volume inside `boundary`."""
        return self.boundary.volume

    @property
    def mean_thickness(self) -> float:
        """The mean over the distinct grid points."""
        return float(interpolation.distinct(self.thickness, self.grid.sheet_index).mean())

    @property
    def _density(self) -> int:
        return int(np.ceil(np.sqrt(BOUNDARY_VERTICES / self.grid.spoke_count)))

    @cached_property
    def boundary(self) -> Mesh:
        """The closed, smooth surface through the tips. Its vertices correspond between s-reps of one grid size."""
        faces = interpolation.boundary_grid(self.grid, self._density).boundary_faces
        return Mesh(interpolation.on_boundary(self.tips, self.grid, self._density), faces)

    @property
    def boundary_thickness(self) -> Array:
        """`thickness` at each vertex of `boundary`. The crest takes that of the sheet's edge."""
        skin = np.hstack([self.thickness, self.thickness[:, -1:], self.thickness[:, ::-1]])
        return np.maximum(interpolation.on_boundary(skin, self.grid, self._density), 0)

    def interpolate(self, lines: int, steps: int) -> SRep:
        """The same s-rep on a grid of another size."""
        grid = Grid(lines, steps)
        up, down = (
            interpolation.interpolate_sheet(side(self.bases), grid)
            for side in (self._up, self._down)
        )
        crest = interpolation.round_lines(self.bases[:, self.grid.steps + 1, None], lines)
        tips = interpolation.interpolate_spoke_table(
            self.tips, lines, interpolation.ring_latitudes(steps)
        )
        skins = (np.concatenate([up, crest, down[:, ::-1]], axis=1), tips)
        bases, tips = (
            interpolation.distinct(skin, grid.spoke_index)[grid.spoke_index] for skin in skins
        )
        return SRep(bases, tips, self.space, display=self.display)

    def _relabelled(self, signs: Array) -> SRep:
        bases, tips = (self.grid.relabel_table(skin, signs) for skin in (self.bases, self.tips))
        fine = interpolation.boundary_grid(self.grid, self._density)
        order = fine.relabelling(signs)[fine.sheet_size :] - fine.sheet_size
        return replace(
            self,
            bases=bases,
            tips=tips,
            distances=None if self.distances is None else self.distances[order],
        )

    def _clockwise(self) -> SRep:
        skin = Mesh(
            interpolation.distinct(self.tips, self.grid.spoke_index), self.grid.boundary_faces
        )
        return self if skin.volume >= 0 else self._relabelled(np.array([1, -1, 1]))

    def turned(self, turn: int) -> SRep:
        """The same spokes with the grid half-turned about its up axis (1), its length (2) or its width (3)."""
        return self._relabelled(GRID_SYMMETRIES[turn])

    def misfits_to(self, reference: SRep) -> Array:
        """How badly each of the four turns matches another s-rep, whatever their poses and sizes."""
        if self.space and reference.space:
            reference = reference.to_space(self.space)
        return symmetry_misfits(
            self.grid,
            self.control_points,
            interpolation.resample_control_points(
                reference.control_points, reference.grid, self.grid
            ),
        )

    def labelled_like(self, reference: SRep) -> SRep:
        """The turn that best matches another s-rep. Its `quality` says so if the choice is not clear."""
        misfits = self.misfits_to(reference)
        srep = self.turned(int(misfits.argmin()))
        return (
            srep.doubted("two labellings of the grid match the reference about equally well")
            if is_ambiguous(misfits)
            else srep
        )

    def doubted(self, *reasons: str) -> SRep:
        """The same s-rep, with further reasons to look at it in its `quality`."""
        return replace(self, quality=self.quality.doubted(*reasons) if self.quality else None)

    def transformed(self, matrix: Array) -> SRep:
        """The s-rep under a 4 x 4 affine matrix. A mirror image keeps its up side, and has its lines reversed.

        `quality` and `distances` are kept only if the matrix keeps lengths.
        """
        matrix = np.asarray(matrix, dtype=float)
        linear = matrix[:3, :3]
        moved = replace(
            self,
            bases=transform_points(self.bases, matrix),
            tips=transform_points(self.tips, matrix),
        )._clockwise()
        return (
            moved
            if np.allclose(linear.T @ linear, np.eye(3))
            else replace(moved, quality=None, distances=None)
        )

    def boundary_polydata(self) -> vtkPolyData:
        """`boundary` with the point arrays Thickness and, for a fit, Distance."""
        from .meshes import boundary_polydata

        return boundary_polydata(self)

    def sheet_polydata(self) -> vtkPolyData:
        """The sheet as triangles, with the point array Thickness."""
        from .meshes import sheet_polydata

        return sheet_polydata(self)

    def spokes_polydata(self, side: str | None = None) -> vtkPolyData:
        """The "up", "down" or "crest" spokes as lines, or all of them, with the point arrays Side and Length."""
        from .meshes import spokes_polydata

        return spokes_polydata(self, side)

    def save(self, path: PathLike) -> None:
        """Write a `.srep.json` file for SlicerSALT, in LPS."""
        require_ending(path, SREP_SUFFIX)
        srep = self.to_space("LPS")
        write_srep(
            path,
            srep.bases,
            srep.tips,
            {"quality": asdict(self.quality)} if self.quality else {},
            self.display,
        )

    @classmethod
    def load(cls, path: PathLike) -> SRep:
        """Read a `.srep.json` file, ours or SlicerSALT's, in LPS. Anticlockwise lines are reversed."""
        bases, tips, ours, display = read_srep(path)
        try:
            quality = Quality.from_dict(ours["quality"]) if "quality" in ours else None
        except (TypeError, KeyError) as error:
            raise InputError(
                f"{Path(path).name} is damaged: its record of the fit's quality is incomplete"
            ) from error
        return cls(bases, tips, "LPS", quality, display=display)._clockwise()
