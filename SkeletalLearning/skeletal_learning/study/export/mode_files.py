"""The files of a study's modes of variation."""

from __future__ import annotations

from itertools import chain, product
from pathlib import Path

from ...io.mesh_files import write_polydata
from ...io.tables import write_table
from ..model import Study
from ..modes import LEAST_CASES

SHOWN = 3
ENDS = {"minus": -2, "plus": 2}  # standard deviations


def shown_modes(study: Study) -> range:
    """The numbers of the modes that have shapes and pictures."""
    cases = sum(result.included for result in study.results)
    if cases < LEAST_CASES or study.format_version == 1:
        return range(0)
    return range(1, min(SHOWN, cases - 1) + 1)


class ModeFiles:
    """The scores, the variance, and the leading modes' shapes, in the `modes` folder."""

    def __init__(self, study: Path, numbers: range = range(1, SHOWN + 1)) -> None:
        folder = study / "modes"
        self._scores = folder / "scores.csv"
        self._variance = folder / "variance.csv"
        self._shapes = {
            (mode, end): [
                folder / f"mode{mode}_{end}_2sd{suffix}"
                for suffix in (".srep.json", ".boundary.vtk")
            ]
            for mode, end in product(numbers, ENDS)
        }
        shapes = [path for paths in self._shapes.values() for path in paths]
        self.all = [self._scores, self._variance, *shapes] if shapes else []

    def write(self, study: Study) -> None:
        """Write them all."""
        if not self.all:
            return
        modes = study.modes
        numbers = range(1, len(modes) + 1)
        header = ["id", *(f"mode{mode}_mm" for mode in numbers)]
        scores = ([case_id, *row.tolist()] for case_id, row in zip(modes.ids, modes.scores))
        write_table(self._scores, chain([header], scores))
        variance = zip(numbers, modes.deviations, modes.explained, modes.explained.cumsum())
        write_table(self._variance, [["mode", "sd_mm", "explained", "cumulative"], *variance])
        for (mode, end), (srep_path, boundary_path) in self._shapes.items():
            shape = modes.shape(mode, ENDS[end])
            shape.save(srep_path)
            write_polydata(boundary_path, shape.boundary_polydata())
