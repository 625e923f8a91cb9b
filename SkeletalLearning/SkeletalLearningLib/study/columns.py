"""A study's columns, as the panel offers them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from skeletal_learning import Study
from skeletal_learning.errors import InputError, listed
from skeletal_learning.geometry.arrays import Mask, Scalars
from skeletal_learning.io.tables import is_missing

MOST_GROUPS = 8


def columns(study: Study) -> dict[str, list[str]]:
    """The cells of each column that varies, for the cases that count in the statistics."""
    rows = [{"release": result.release} | result.case.columns for result in study.included]
    names = dict.fromkeys(name for row in rows for name in row if name != "subject")
    cells = {name: [row.get(name, "") for row in rows] for name in names}
    return {name: column for name, column in cells.items() if len(_levels(column)) > 1}


def group_columns(study: Study) -> list[str]:
    """The columns that have few enough values to make groups."""
    return [name for name, cells in columns(study).items() if len(_levels(cells)) <= MOST_GROUPS]


def groups(study: Study, column: str) -> dict[str, Mask]:
    """Which rows of the study's `data` are in each of a column's groups."""
    if column not in group_columns(study):
        choices = listed(group_columns(study)) or "none"
        raise InputError(f"{column!r} makes no groups; the columns that do are {choices}")
    cells = columns(study)[column]
    return {level: np.array(cells) == level for level in _levels(cells)}


def mode_count(study: Study) -> int:
    """How many modes of variation there are."""
    return len(study.modes) if study.shown_modes else 0


def quantities(study: Study) -> dict[str, Scalars]:
    """All that can be plotted, by its title: the modes' scores, the measures and any numbers."""
    found = {
        f"Mode {mode + 1} (mm)": study.modes.scores[:, mode] for mode in range(mode_count(study))
    }
    if study.mean is not None:
        found |= {
            study.representation.title(name): values for name, values in study.data.measures.items()
        }
    for name, cells in columns(study).items():
        with suppress(ValueError):  # a column of words
            found[name] = np.array([np.nan if is_missing(cell) else float(cell) for cell in cells])
    return found


def _levels(cells: Iterable[str]) -> list[str]:
    return sorted(cell for cell in set(cells) if not is_missing(cell))
