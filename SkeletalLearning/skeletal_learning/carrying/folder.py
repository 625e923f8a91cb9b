"""Saving carried landmarks or regions in a folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Scalars
from ..io.markups import MARKUPS_SUFFIX, write_landmarks
from ..io.mesh_files import write_polydata
from ..io.outputs import ANY_NAME, Output, OutputFolder, names_of
from ..io.overwriting import Protection, ResultFiles, locked
from ..io.storage import PathLike, file_digest, read_json, report_header, require_version
from ..io.tables import read_table, write_table
from ..study.folder.manifest import StudyLike, one_study
from .model import Carried

FORMAT_VERSION = 1
RECORD = "carried.json"
LEDGER = ".carried-written.json"
REGIONS_SUFFIX = ".regions.vtk"


def save_carried(folder: PathLike, carried: Carried, overwrite: bool = False) -> Path:
    """Write a file for each case and for the mean, and the tables.

    Args:
        folder: Where they go.
        carried: What `carry` gave.
        overwrite: Also replace what was carried from another file or in another study.

    Returns:
        The path of the table of measures.

    Raises:
        InputError: Other files are in the way. Nothing has then been written.
    """
    folder = Path(os.path.abspath(folder))
    study = carried.study
    has_regions = carried.regions is not None
    cases = [(result.case.id, result.case.name) for result in study.included]
    outputs = list(_outputs(cases, has_regions))
    patterns = [
        name for kind in (True, False) for name in names_of(_outputs([("", ANY_NAME)], kind))
    ]
    source = {"study": str(study.folder), "source": str(carried.source), "made_on": carried.made_on}
    with locked(folder):
        protection = Protection([carried.source], overwrite)
        files = OutputFolder(folder, LEDGER, patterns)
        files.require_free(outputs, protection)
        identity = ResultFiles(list(files.paths(files.own)), folder / RECORD, source)
        identity.require_free(protection)
        record = {
            **report_header("carried", FORMAT_VERSION),
            "summary": carried.summary(),
            "source_sha256": file_digest(carried.source),
            "names": carried.names,
            "table": outputs[-1].names[0],
            "fits_digest": study.fits_digest,
        }
        with identity.writing(record):
            files.write(lambda: outputs, carried)
    return folder / outputs[-1].names[0]


def carried_measures(folder: PathLike, study: StudyLike) -> dict[str, Scalars]:
    """The measures in a folder that `save_carried` wrote, for each of the study's `data`."""
    study = one_study(study)
    try:
        record = read_json(Path(folder, RECORD))
        require_version("folder of carried results", record["format_version"], FORMAT_VERSION)
        if record["fits_digest"] != study.fits_digest:
            raise InputError(
                f"{folder} is not of this study as it now stands; run carry again", "carried"
            )
        table = read_table(Path(folder, Path(record["table"]).name), ["id"])
        rows = {row["id"]: row for row in table.rows.values()}
        names = table.headings[1:]
        return {
            name: np.array([float(rows[own][name]) for own in study.data.ids]) for name in names
        }
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} does not hold what carry wrote", "carried") from error


def _outputs(cases: Sequence[tuple[str, str]], has_regions: bool) -> Iterator[Output[Carried]]:
    """For cases with these IDs and names. The table of measures is the last."""
    ending, write = (
        (REGIONS_SUFFIX, _write_regions) if has_regions else (MARKUPS_SUFFIX, _write_marks)
    )
    yield Output([f"mean{ending}"], partial(write, None))
    for case_id, name in cases:
        yield Output([f"cases/{name}{ending}"], partial(write, case_id))
    if not has_regions:
        yield Output(
            ["landmarks.csv"], lambda carried, paths: write_table(paths[0], _positions(carried))
        )
    table = "regions.csv" if has_regions else "distances.csv"
    yield Output([table], lambda carried, paths: write_table(paths[0], _measures(carried)))


def _write_marks(case_id: str | None, carried: Carried, paths: list[Path]) -> None:
    write_landmarks(paths[0], carried.landmarks(case_id))


def _write_regions(case_id: str | None, carried: Carried, paths: list[Path]) -> None:
    write_polydata(paths[0], carried.labelled_surface(case_id))


def _positions(carried: Carried) -> Iterator[list[Any]]:
    yield ["id", "landmark", "x", "y", "z"]
    for case_id in carried.ids:
        names, points = carried.landmarks(case_id)
        yield from ([case_id, name, *point] for name, point in zip(names, points.tolist()))


def _measures(carried: Carried) -> Iterator[list[Any]]:
    """A row for every case of the study, which is blank if the case is left out."""
    yield ["id", *carried.measures]
    rows = carried.study.data.rows
    for result in carried.study.results:
        row = rows.get(result.case.id)
        yield [
            result.case.id,
            *(None if row is None else values[row] for values in carried.measures.values()),
        ]
