"""The s-rep: a skeletal sheet, and spokes from it to the boundary."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..errors import InputError
from ..findings import Finding
from ..geometry.arrays import Affine, Points, Scalars, Vector, norm, unit
from ..geometry.mesh import Mesh
from ..geometry.spaces import InSpace, Space, transform_points
from ..io.names import SREP_SUFFIX, require_ending
from ..io.storage import PathLike, remove, report_header
from ..measures import REGIONAL, title
from ..results import Kind
from . import interpolation, measures, meshes
from .grid import (
    GRID_SYMMETRIES,
    REVERSED_LINES,
    ControlPoints,
    Grid,
    SheetTable,
    SpokeTable,
    distinct,
)
from .orientation import is_ambiguous, symmetry_misfits
from .quality import Quality
from .salt_json import read_srep, write_srep

if TYPE_CHECKING:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

REPORT_VERSION = 1
VERDICT_WORDS = {"good": "A good fit", "check": "Check this fit", "failed": "No fit"}
AMBIGUOUS = Finding(
    "case.ambiguous", "check", "two labellings of the grid match the reference about equally well"
)


@dataclass(frozen=True, eq=False, repr=False)
class SRep(InSpace):
    """An s-rep on SlicerSALT's elliptical grid, with its lines clockwise seen from the up side.

    Attributes:
        bases: Where each spoke starts, (lines, 2 * steps + 3, 3). A line's spokes run from the
            spine along the up side, through the crest, and back along the down side. Lines i and -i
            share their spine point.
        tips: Where each spoke ends, in the same layout.
        space: "LPS", "RAS", or None if it is not known.
        quality: How well a fit matches its surface, with the verdict.
        distances: For a fit, the distance from each vertex of `boundary` to the surface.
        display: SlicerSALT's display settings, kept from a file that had them.
        regional_thickness: For a fit to several joined labels, the mean thickness under each.
    """

    bases: SpokeTable
    tips: SpokeTable
    space: Space | None = None
    quality: Quality | None = None
    distances: Scalars | None = None
    display: Any = None
    regional_thickness: Mapping[str, float] = field(default_factory=dict)

    kind: ClassVar[Kind] = "srep"

    def __repr__(self) -> str:
        verdict = f", {self.quality.verdict}" if self.quality else ""
        space = self.space or "an unknown space"
        return f"<SRep {self.grid.lines} x {self.grid.steps} in {space}{verdict}>"

    @classmethod
    def of(cls, grid: Grid, control_points: ControlPoints, space: Space | None = "LPS") -> SRep:
        """The s-rep with these control points."""
        return cls(*grid.spoke_tables(control_points), space)

    @cached_property
    def grid(self) -> Grid:
        """The numbers of lines and steps."""
        return Grid(len(self.tips), (self.tips.shape[1] - 3) // 2)

    @property
    def sheet(self) -> SheetTable:
        """The skeletal points, (lines, steps + 1, 3), from the spine outward."""
        return self.grid.up(self.bases)

    @property
    def up_tips(self) -> SheetTable:
        """(lines, steps + 1, 3)."""
        return self.grid.up(self.tips)

    @property
    def down_tips(self) -> SheetTable:
        """(lines, steps + 1, 3)."""
        return self.grid.down(self.tips)

    @property
    def crest_tips(self) -> Points:
        """(lines, 3)."""
        return self.tips[:, self.grid.crest]

    @property
    def spoke_lengths(self) -> SpokeTable:
        """(lines, 2 * steps + 3), laid out as `bases`."""
        return norm(self.tips - self.bases)

    @property
    def spoke_directions(self) -> SpokeTable:
        """Unit vectors, (lines, 2 * steps + 3, 3), laid out as `bases`."""
        return unit(self.tips - self.bases)

    @property
    def control_points(self) -> ControlPoints:
        """The distinct points: the sheet, then the up, down and crest tips."""
        sheet = distinct(self.sheet, self.grid.sheet_index)
        return np.concatenate([sheet, distinct(self.tips, self.grid.spoke_index)])

    @cached_property
    def thickness(self) -> SheetTable:
        """Up length plus down length at every grid point, (lines, steps + 1)."""
        lengths = self.spoke_lengths
        return self.grid.up(lengths) + self.grid.down(lengths)

    @cached_property
    def _length_and_width(self) -> tuple[float, float]:
        return measures.length_and_width(self.sheet, self.crest_tips)

    @property
    def length(self) -> float:
        """The arc from crest to crest along the spine."""
        return self._length_and_width[0]

    @property
    def width(self) -> float:
        """The arc from crest to crest across the middle of the sheet."""
        return self._length_and_width[1]

    @property
    def volume(self) -> float:
        """The volume inside `boundary`."""
        return self.boundary.volume

    @property
    def mean_thickness(self) -> float:
        """The mean over the distinct grid points."""
        return float(distinct(self.thickness, self.grid.sheet_index).mean())

    def measures(self) -> dict[str, float]:
        """The whole-shape measures, under the names that files and tables give them."""
        return {
            "length_mm": self.length,
            "width_mm": self.width,
            "mean_thickness_mm": self.mean_thickness,
            "max_thickness_mm": float(self.thickness.max()),
            "volume_mm3": self.volume,
            **{REGIONAL + name: value for name, value in self.regional_thickness.items()},
        }

    def profiles(self) -> dict[str, Scalars]:
        """The position, the thickness and the width at each spine point, from line 0's end."""
        positions, widths = measures.positions_and_widths(self.sheet, self.crest_tips)
        thickness = self.thickness[: self.grid.spine_size, 0]
        return {"position_mm": positions, "thickness_mm": thickness, "width_mm": widths}

    @property
    def _density(self) -> int:
        return interpolation.boundary_density(self.grid)

    @cached_property
    def boundary(self) -> Mesh:
        """The implied boundary: the closed, smooth surface through the tips.

        Its vertices correspond between s-reps of one grid size.
        """
        vertices = interpolation.on_boundary(self.tips, self.grid, self._density)
        return Mesh(vertices, interpolation.boundary_grid(self.grid, self._density).boundary_faces)

    @property
    def boundary_thickness(self) -> Scalars:
        """`thickness` at each vertex of `boundary`. The crest takes that of the sheet's edge."""
        table = np.hstack([self.thickness, self.thickness[:, -1:], self.thickness[:, ::-1]])
        return np.maximum(interpolation.on_boundary(table, self.grid, self._density), 0)

    def interpolate(self, lines: int, steps: int) -> SRep:
        """The same s-rep on a grid of another size."""
        grid = Grid(lines, steps)
        up = interpolation.interpolate_sheet(self.grid.up(self.bases), grid)
        down = interpolation.interpolate_sheet(self.grid.down(self.bases), grid)
        crest = interpolation.round_lines(self.bases[:, self.grid.crest, None], lines)
        bases = np.concatenate([up, crest, down[:, ::-1]], axis=1)
        latitudes = interpolation.ring_latitudes(steps)
        tips = interpolation.interpolate_spoke_table(self.tips, lines, latitudes)

        # Other tools find a spine point's two copies by exact equality.
        bases = distinct(bases, grid.spoke_index)[grid.spoke_index]
        tips = distinct(tips, grid.spoke_index)[grid.spoke_index]
        return SRep(bases, tips, self.space, display=self.display)

    def _relabelled(self, signs: Vector) -> SRep:
        distances = self.distances
        if distances is not None:
            fine = interpolation.boundary_grid(self.grid, self._density)
            distances = distances[fine.relabelling(signs)[fine.sheet_size :] - fine.sheet_size]
        bases = self.grid.relabel_table(self.bases, signs)
        tips = self.grid.relabel_table(self.tips, signs)
        return replace(self, bases=bases, tips=tips, distances=distances)

    def _clockwise(self) -> SRep:
        tips = Mesh(distinct(self.tips, self.grid.spoke_index), self.grid.boundary_faces)
        return self if tips.volume >= 0 else self._relabelled(REVERSED_LINES)

    def turned(self, turn: int) -> SRep:
        """The same spokes, with the grid half-turned about its up (1), length (2) or width (3)."""
        return self._relabelled(GRID_SYMMETRIES[turn])

    def misfits_to(self, reference: SRep) -> Scalars:
        """How badly each of the four turns matches another s-rep, in any pose and size."""
        if self.space and reference.space:
            reference = reference.to_space(self.space)
        target = interpolation.resample_control_points(
            reference.control_points, reference.grid, self.grid
        )
        return symmetry_misfits(self.grid, self.control_points, target)

    def labelled_like(self, reference: SRep) -> SRep:
        """The turn that best matches another s-rep. `quality` says so if the choice is unclear."""
        misfits = self.misfits_to(reference)
        srep = self.turned(int(misfits.argmin()))
        return srep.with_findings([AMBIGUOUS]) if is_ambiguous(misfits) else srep

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Those of `quality`."""
        return self.quality.findings if self.quality else ()

    def with_findings(self, findings: Iterable[Finding]) -> SRep:
        """The same s-rep, with further findings in its `quality`."""
        return replace(self, quality=self.quality and self.quality.with_findings(findings))

    def transformed(self, matrix: Affine) -> SRep:
        """The s-rep under a 4 x 4 matrix. A mirror image keeps its up side, and reverses its lines.

        What was measured against the surface is kept only if the matrix keeps lengths.
        """
        matrix = np.asarray(matrix, dtype=float)
        bases = transform_points(self.bases, matrix)
        tips = transform_points(self.tips, matrix)
        moved = replace(self, bases=bases, tips=tips)._clockwise()
        keeps_lengths = np.allclose(matrix[:3, :3].T @ matrix[:3, :3], np.eye(3))
        return (
            moved
            if keeps_lengths
            else SRep(moved.bases, moved.tips, self.space, display=self.display)
        )

    def boundary_polydata(self) -> vtkPolyData:
        """`boundary` with the point arrays Thickness and, for a fit, Distance."""
        distances = {} if self.distances is None else {"Distance": self.distances}
        return meshes.surface_with(
            self.boundary, {"Thickness": self.boundary_thickness, **distances}
        )

    def sheet_polydata(self) -> vtkPolyData:
        """The sheet as triangles, with the point array Thickness."""
        mesh, thickness = meshes.smooth_sheet(self.grid, self.sheet, self.thickness)
        return meshes.surface_with(mesh, {"Thickness": np.maximum(thickness, 0)})

    def spokes_polydata(self, side: meshes.SpokeSide | None = None) -> vtkPolyData:
        """The "up", "down" or "crest" spokes as lines, or all, with the arrays Side and Length."""
        return meshes.spoke_lines(self.grid, self.bases, self.tips, side)

    def parts(self) -> dict[str, vtkPolyData]:
        """What there is to show, by name."""
        spokes = {f"{side} spokes": self.spokes_polydata(side) for side in meshes.SPOKE_SIDES}
        return {"sheet": self.sheet_polydata(), **spokes, "boundary": self.boundary_polydata()}

    def summary(self) -> str:
        """The verdict and its cause."""
        if self.quality is None:
            return "Read from a file, with no record of its fit"
        return f"{VERDICT_WORDS[self.quality.verdict]}: {self.quality.reason}"

    def titled_measures(self) -> dict[str, float]:
        """The measures and the fit's errors, under titles for people."""
        rows = {title(name): value for name, value in self.measures().items()}
        if self.quality:
            rows["Boundary error, mean (mm)"] = self.quality.mean_distance_mm
            rows["Boundary error, worst (mm)"] = self.quality.max_distance_mm
            rows["Spoke angle (degrees)"] = self.quality.spoke_angle_deg
        return rows

    @property
    def _has_failed(self) -> bool:
        return self.quality is not None and self.quality.verdict == "failed"

    def report(self) -> dict[str, Any]:
        """The content of STEM.report.json. A failed fit has no measures."""
        quality = self.quality
        measured = {**self.measures(), "thickness_mm": self.thickness.tolist()}
        profiles = {name: values.tolist() for name, values in self.profiles().items()}
        return {
            **report_header("s-rep report", REPORT_VERSION),
            "verdict": quality and quality.verdict,
            "reason": quality and quality.reason,
            "notes": quality and quality.notes,
            "findings": [finding.record() for finding in self.findings],
            "quality": quality.figures() if quality else {},
            "measures": None if self._has_failed else measured,
            "profiles": None if self._has_failed else profiles,
        }

    def write(self, paths: list[Path]) -> None:
        """Write the s-rep, boundary, sheet and spokes in LPS. A failed fit removes older ones."""
        from ..io.mesh_files import write_polydata

        if self._has_failed:
            for path in paths:
                remove(path)
            return
        srep = self.to_space("LPS")
        own_file, boundary, sheet, spokes = paths
        srep.save(own_file)
        write_polydata(boundary, srep.boundary_polydata())
        write_polydata(sheet, srep.sheet_polydata())
        write_polydata(spokes, srep.spokes_polydata())

    def save(self, path: PathLike) -> None:
        """Write a `.srep.json` file for SlicerSALT, in LPS."""
        require_ending(path, SREP_SUFFIX)
        srep = self.to_space("LPS")
        ours = self.quality.record() if self.quality else {}
        ours["regional_thickness"] = dict(self.regional_thickness)
        write_srep(path, srep.bases, srep.tips, ours, self.display)

    @classmethod
    def load(cls, path: PathLike) -> SRep:
        """Read a `.srep.json`, ours or SlicerSALT's, in LPS. Anticlockwise lines are reversed."""
        bases, tips, ours, display = read_srep(path)
        try:
            quality = Quality.from_record(ours) if "quality" in ours else None
        except (TypeError, KeyError) as error:
            message = f"{Path(path).name} is damaged: its record of the fit is incomplete"
            raise InputError(message) from error
        regional = ours.get("regional_thickness", {})
        return cls(bases, tips, "LPS", quality, None, display, regional)._clockwise()
