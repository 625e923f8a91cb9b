"""What `stats` found, on the study's mean shape."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import Any

import numpy as np

from skeletal_learning.errors import InputError, listed
from skeletal_learning.geometry.drawing import SIGNED_RAMP, coloured
from skeletal_learning.geometry.polydata import from_polydata, point_array, surface_polydata
from skeletal_learning.geometry.spaces import conversion
from skeletal_learning.io.mesh_files import read_polydata
from skeletal_learning.io.names import safe_name
from skeletal_learning.io.storage import read_json, require_version

from ..colouring import show_legend, show_scalars
from .case_view import clear_case
from .stage import show_only, study_node

READS_VERSION = 2  # of statistics.json
EFFECT = re.compile(r"(thickness|displacement)_effect(?:_(\d+))?")
SHADES = 255  # odd, so that no effect is exactly grey


class Maps:
    """One structure's maps, from a folder that `stats` wrote.

    Attributes:
        folder: That folder.
        summary: The finding, in a line.
        lines: The same at more length, with any classification.
        names: The maps, such as "thickness: patient minus control".
    """

    def __init__(self, folder: str | Path, structure: str | None = None) -> None:
        structure = structure or None
        self.folder = Path(folder)
        answers = _answers(self.folder, structure)
        self.summary = answers[0]["summary"]
        self.lines = [line for each in answers for line in each.get("lines", [each["summary"]])]
        self._of = " asymmetry" if answers[0].get("options", {}).get("asymmetry") else ""
        lead = f"{safe_name(structure)}." if structure else ""
        self._polydata, space = read_polydata(self.folder / f"{lead}maps.boundary.vtk")
        self._mesh = from_polydata(self._polydata).transformed(conversion(space, "RAS"))
        contrasts = _contrasts(self.folder, structure)
        data = self._polydata.GetPointData()
        arrays = map(data.GetArrayName, range(data.GetNumberOfArrays()))
        self._effects = {
            f"{found[1]}{self._of}: {contrasts[int(found[2] or 1) - 1]}": found
            for found in map(EFFECT.fullmatch, arrays)
            if found
        }
        self.names = sorted(self._effects, key=lambda name: not name.startswith("thickness"))

    def show(self, name: str = "thickness", alpha: float = 0.05) -> Any:
        """Show the first map whose name starts so, grey where the corrected p is above `alpha`.

        A map's contrasts share one colour scale. Returns the model, which has the point arrays
        Effect, p and Significant effect.
        """
        found = next((self._effects[own] for own in self.names if own.startswith(name)), None)
        if found is None:
            raise InputError(f"there is no map {name!r}; there are {listed(self.names)}")
        effect = np.asarray(point_array(self._polydata, found[0]))
        own_p = found[0].replace("_effect", "_p")
        has_own_p = self._polydata.GetPointData().HasArray(own_p)  # version 1 has only the term's
        p = np.asarray(point_array(self._polydata, own_p if has_own_p else f"{found[1]}_p"))
        arrays = {"Effect": effect, "p": p, "Significant effect": np.where(p <= alpha, effect, 0)}
        clear_case()
        model = show_only({"map": surface_polydata(self._mesh, arrays)})["map"]
        show_scalars(model, "Significant effect", signed_colours().GetID())
        of_map = [own[0] for own in self._effects.values() if own[1] == found[1]]
        limit = float(
            np.abs([np.asarray(point_array(self._polydata, own)) for own in of_map]).max()
        )
        model.GetDisplayNode().SetScalarRange(-limit, limit)
        masked = f"{'p' if has_own_p else 'overall p'} <= {alpha:g}"
        show_legend(model, f"{found[1].capitalize()}{self._of} (mm), {masked}", "%.2f", 0.03)
        return model


def _answers(folder: Path, structure: str | None) -> list[dict[str, Any]]:
    """The records of the model and of any classification."""
    try:
        record = read_json(folder / "statistics.json")
        require_version("folder of statistics", record["format_version"], READS_VERSION)
        result = {result["structure"] or None: result for result in record["results"]}[structure]
        return [result["model"], *filter(None, [result.get("classification")])]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        subject = f" of {structure}" if structure else ""
        raise InputError(f"{folder} holds no finished test{subject}") from error


def _contrasts(folder: Path, structure: str | None) -> list[str]:
    with (folder / "measures.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("structure") == structure]
    return list(dict.fromkeys(row["contrast"] for row in rows))


def signed_colours() -> Any:
    """The scene's colour table from blue through grey to red."""
    table = study_node("colours", "vtkMRMLColorTableNode")
    if table.GetNumberOfColors() != SHADES:
        table.SetTypeToUser()
        table.SetNumberOfColors(SHADES)
        for index, colour in enumerate(coloured(np.arange(SHADES), 0, SHADES - 1, SIGNED_RAMP)):
            table.SetColor(index, str(index), *colour / 255, 1)
    return table
