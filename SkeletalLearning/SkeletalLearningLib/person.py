"""An object of the scene against norms, and its maps on the person's own scan."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from skeletal_learning.errors import InputError, listed
from skeletal_learning.geometry.polydata import from_polydata, point_array, surface_polydata
from skeletal_learning.geometry.spaces import conversion
from skeletal_learning.io.mesh_files import read_polydata, write_polydata
from skeletal_learning.io.names import safe_name
from skeletal_learning.io.storage import read_json
from skeletal_learning.norms.options import Z_REACH, AssessOptions
from skeletal_learning.surface.loading import load_surface
from skeletal_learning.surface.selection import Selection

from .colouring import show_legend, show_scalars
from .source import Source
from .study.maps import signed_colours
from .study.stage import show_only

MAPS = ("thickness", "displacement")
OUTLINED = ", where p <= 0.05"


def assessment_arguments(source: Source, norms: str | Path, **options: Any) -> list[str]:
    """Write the object's surface in a new folder, and give the command that assesses it there."""
    surface = load_surface(
        source.shape(), Selection(source.labels), space="RAS", whole=True, unclosed=True
    )
    # A file of its surface would not show what is doubtful about its voxels.
    doubts = [finding.message for finding in surface.findings if finding.severity != "note"]
    if doubts:
        raise InputError(f"'{source.name}' cannot be compared with norms: {'; '.join(doubts)}")
    folder = Path(tempfile.mkdtemp(prefix="SkeletalLearning-", dir=slicer.app.temporaryPath))
    path = folder / f"{safe_name(source.name)}.vtk"
    write_polydata(path, surface_polydata(surface.mesh.transformed(conversion("RAS", "LPS")), {}))
    source.make_translucent()
    given = f"--norms={os.path.abspath(norms)}", *AssessOptions(**options).arguments()
    return ["assess", str(path), f"--output={folder / 'assessed'}", *given]


class PersonMaps:
    """The one case in a folder that `assess` wrote.

    Attributes:
        summary: Its finding, in a line.
        warnings: What a reader must know.
        page: The path of its page to print.
        names: Its maps of z, each whole and then only where its corrected p is at most 0.05.
    """

    def __init__(self, folder: str | Path) -> None:
        (record,) = read_json(Path(folder, "assessment.json"))["results"]
        self.summary = record["summary"]
        self.warnings = record["warnings"]
        if not record["maps"]:
            raise InputError(f"it was {self.summary}")
        self.page = Path(folder, record["page"])
        self._polydata, space = read_polydata(Path(folder, record["maps"]))
        self._mesh = from_polydata(self._polydata).transformed(conversion(space, "RAS"))
        maps = [name for name in MAPS if self._polydata.GetPointData().HasArray(f"{name}_z")]
        self.names = [*maps, *(name + OUTLINED for name in maps)]

    def show(self, name: str | None = None) -> Any:
        """Show one map, or the first. Returns the model, which has the point array z."""
        name = name or self.names[0]
        if name not in self.names:
            raise InputError(f"there is no map {name!r}; there are {listed(self.names)}")
        z, p = (
            np.asarray(point_array(self._polydata, f"{name.removesuffix(OUTLINED)}_{kind}"))
            for kind in "zp"
        )
        arrays = {"z": np.where(p <= 0.05, z, 0) if name.endswith(OUTLINED) else z}
        model = show_only({"person": surface_polydata(self._mesh, arrays)})["person"]
        show_scalars(model, "z", signed_colours().GetID())
        model.GetDisplayNode().SetScalarRange(-Z_REACH, Z_REACH)
        show_legend(model, f"z of {name}", "%.1f", 0.03)
        return model
