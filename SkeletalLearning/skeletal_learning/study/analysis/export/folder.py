"""Saving a study's statistics in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ....io.mesh_files import write_polydata
from ....io.overwriting import Protection, ResultFiles
from ....io.storage import (
    PathLike,
    digest,
    file_digest,
    read_json,
    remove,
    report_header,
    write_bytes,
    write_text,
)
from ....io.tables import write_table
from ....srep.measures import title
from ...export.pages import page
from ...model import Study
from ..results import Answer
from . import tables
from .arrays import boundary_maps, sheet_maps
from .asked import MESHES, Asked
from .figures import printed_figures
from .methods import methods
from .sections import Section, sections

FORMAT = "statistics"
FORMAT_VERSION = 2  # in version 1, a term's contrasts had no p of their own
RECORD = "statistics.json"
REPORT = "report.html"


def save_statistics(
    folder: PathLike, *answers: Answer | Mapping[str, Answer], overwrite: bool = False
) -> Path:
    """Write the tables, the mean's meshes with the maps, the figures and the report.

    Args:
        folder: Where they go.
        *answers: What `analyse`, `classify` and `reliability` gave for one study.
        overwrite: Also replace the results of another study or another question.

    Returns:
        The report's path.

    Raises:
        InputError: Other results are in the way. Nothing has then been written.
    """
    folder = Path(os.path.abspath(folder))
    parts = sections(answers)
    files = free_files(folder, [section.asked for section in parts], overwrite)
    writers = _writers(parts)
    earlier = _earlier_files(folder)
    record = {
        **report_header(FORMAT, FORMAT_VERSION),
        "results": list(map(_outcome, parts)),
        "files": list(writers),
    }
    with files.writing(record):
        for path in earlier:
            remove(path)
        for name, write in writers.items():
            write(folder / name)
    return folder / REPORT


def free_files(folder: PathLike, questions: Sequence[Asked], overwrite: bool) -> ResultFiles:
    """The files that answers to these may write or remove. It is an error if any is in the way."""
    folder = Path(os.path.abspath(folder))
    names = [*(name for asked in questions for name in asked.file_names()), REPORT]
    paths = [*(folder / name for name in names), *_earlier_files(folder)]
    files = ResultFiles(paths, folder / RECORD, {"asked": [asked.record() for asked in questions]})
    files.require_free(Protection(_inputs(questions), overwrite))
    return files


def _writers(parts: Sequence[Section]) -> dict[str, Callable[[Path], None]]:
    """What writes each file, by its name. The report is last."""
    writers: dict[str, Callable[[Path], None]] = {
        name: partial(write_table, rows=rows) for name, rows in tables.tables(parts).items()
    }
    figures = {section: printed_figures(section) for section in parts}
    for section in parts:
        for name, maps in zip(MESHES, (boundary_maps, sheet_maps)):
            writers[section.asked.mesh_name(name)] = partial(write_polydata, polydata=maps(section))
        for name, figure in figures[section].items():
            for kind, content in figure.files.items():
                writers[section.asked.figure_name(name, kind)] = partial(
                    write_bytes, content=content
                )
    report = page("statistics.html", figures=figures, tables=tables, methods=methods, title=title)
    return writers | {REPORT: partial(write_text, text=report)}


def _earlier_files(folder: Path) -> list[Path]:
    """Those that the folder's record lists.

    It could name any, so only its own folders are believed.
    """
    try:
        record = read_json(folder / RECORD)
        paths = [folder / name for name in record["files"]] if record["format"] == FORMAT else []
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return []
    return [
        path for path in paths if path.parent in (folder, folder / "figures") and path.is_file()
    ]


def _inputs(questions: Sequence[Asked]) -> list[PathLike | None]:
    """The further tables, and the studies' own files that have the names of ours."""
    folders = [asked.study for asked in questions]
    folders += [asked.study.parent for asked in questions if asked.structure]
    own = [folder / name for folder in folders for name in (REPORT, "measures.csv")]
    return [*own, *(table for asked in questions for table in asked.tables)]


def _outcome(section: Section) -> dict[str, Any]:
    answers = {
        kind: {
            "summary": answer.summary(),
            "options": answer.options.record(),
            "table_sha256": answer.options.table and file_digest(Path(answer.options.table)),
            "cases": len(answer.sample.ids),
            "left_out": answer.sample.left_out,
            "findings": [finding.record() for finding in answer.findings],
        }
        for kind, answer in section.answers.items()
    }
    return {
        "structure": section.structure,
        "study_digest": _study_digest(section.study),
        "study_provenance": section.study.provenance,
        **answers,
        "methods": methods(section),
    }


def _study_digest(study: Study) -> str:
    return digest([(result.key, result.case.record()) for result in study.results])
