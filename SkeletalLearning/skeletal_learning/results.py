"""What every kind of result can do, and the files that each kind writes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeVar

from .findings import Finding
from .io.names import POINTS_SUFFIX, RBF_SUFFIX, SREP_SUFFIX, THICKNESS_SUFFIX

if TYPE_CHECKING:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

    from .geometry.arrays import Affine
    from .geometry.mesh import Mesh
    from .geometry.spaces import Space
    from .io.overwriting import ResultFiles
    from .io.storage import PathLike

Kind = Literal["srep", "points", "rbf", "thickness"]
Self = TypeVar("Self")


class Result(Protocol):
    """An s-rep, a set of skeletal points, an RBF surface or a thickness map."""

    kind: ClassVar[Kind]

    @property
    def space(self) -> Space | None:
        """The coordinates' space, if it is known."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was changed in the input, and any doubts about the result."""

    @property
    def boundary(self) -> Mesh:
        """The closed surface that it describes."""

    def to_space(self: Self, space: Space) -> Self:
        """The same in "LPS" or "RAS" coordinates."""

    def transformed(self: Self, matrix: Affine) -> Self:
        """The same under a 4 x 4 matrix."""

    def parts(self) -> dict[str, vtkPolyData]:
        """What there is to show, by name."""

    def summary(self) -> str:
        """The outcome in a line, with every finding that is more than a note."""

    def titled_measures(self) -> dict[str, float]:
        """Its measures, under titles for people."""

    def report(self) -> dict[str, Any]:
        """The content of its JSON report."""

    def write(self, paths: list[Path]) -> None:
        """Write a file for each of its kind's `suffixes`, in LPS."""

    def save(self, path: PathLike) -> None:
        """Write the one file that `load` reads back."""


@dataclass(frozen=True)
class KindOfResult:
    """A kind's title, its public function, and its files, of which `load` reads the first."""

    title: str
    fit_name: str
    suffixes: tuple[str, ...]
    report_suffix: str

    @property
    def own_suffix(self) -> str:
        """That of the file which holds the result itself."""
        return self.suffixes[0]

    def paths(self, folder: Path, stem: str) -> list[Path]:
        """Where a result's files go, but for its report."""
        return [folder / (stem + suffix) for suffix in self.suffixes]

    def files(self, folder: Path, stem: str, source: Mapping[str, Any]) -> ResultFiles:
        """All of a result's files, to be written for this source."""
        from .io.overwriting import ResultFiles

        return ResultFiles(self.paths(folder, stem), folder / (stem + self.report_suffix), source)


KINDS: dict[Kind, KindOfResult] = {
    "srep": KindOfResult(
        "S-rep",
        "fit_srep",
        (SREP_SUFFIX, ".boundary.vtk", ".sheet.vtk", ".spokes.vtk"),
        ".report.json",
    ),
    "points": KindOfResult(
        "Skeletal points",
        "fit_skeletal_points",
        (POINTS_SUFFIX, ".spheres.vtk"),
        ".points.json",
    ),
    "rbf": KindOfResult("RBF surface", "fit_rbf", (RBF_SUFFIX, ".rbf.vtk"), ".rbf.json"),
    "thickness": KindOfResult(
        "Thickness map", "thickness", (THICKNESS_SUFFIX, ".thickness.csv"), ".thickness.json"
    ),
}


def kind_of_file(path: PathLike) -> Kind | None:
    """The kind of result that a file of this name holds, if any."""
    name = Path(path).name.lower()
    return next((kind for kind in KINDS if name.endswith(KINDS[kind].own_suffix)), None)


def write_result(result: Result, files: ResultFiles, **recorded: Any) -> None:
    """Write a result's files, and last its report, with any further entries."""
    with files.writing({**result.report(), **recorded}):
        result.write(list(files.paths))
