"""Saving a study's statistics in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from ...analysis.results import Answer
from ...io.mesh_files import write_polydata
from ...io.outputs import ANY_NAME, Output, OutputFolder
from ...io.overwriting import Protection, ResultFiles, locked
from ...io.storage import (
    PathLike,
    digest,
    file_digest,
    read_json,
    report_header,
    write_bytes,
    write_text,
)
from ...io.tables import write_table
from ...options import takes
from ...study.finished.model import Study
from ..pages import page
from ..viewing import scene
from . import tables
from .arrays import MESHES
from .figures import FIGURE_FORMATS, FIGURES, Printed, printed_figures
from .methods import methods
from .options import FigureOptions
from .sections import KINDS, Asked, Section, sections

FORMAT = "statistics"
FORMAT_VERSION = 2  # in version 1, a term's contrasts had no p of their own
RECORD = "statistics.json"
LEDGER = ".statistics-written.json"
REPORT = "report.html"


class _Content(NamedTuple):
    """All that is saved: the sections and their figures by their files' prefix, and the tables."""

    sections: dict[str, Section]
    figures: dict[str, dict[str, Printed]]
    tables: dict[str, list[list[Any]]]


@takes(FigureOptions)
def save_statistics(
    folder: PathLike,
    *answers: Answer | Mapping[str, Answer],
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write the tables, the mean's meshes with the maps, the figures and the report.

    Args:
        folder: Where they go.
        *answers: What `analyse`, `classify` and `reliability` gave for one study.
        overwrite: Also replace the results of another study or another question.
        **options: Those below.

    Returns:
        The report's path.

    Raises:
        InputError: Other results are in the way. Nothing has then been written.
    """
    folder = Path(os.path.abspath(folder))
    parts = sections(answers)
    questions = [section.asked for section in parts]
    require_free(folder, questions, overwrite)
    content = _Content(
        {section.asked.prefix: section for section in parts},
        {
            section.asked.prefix: printed_figures(section, FigureOptions.of(options))
            for section in parts
        },
        tables.tables(parts),
    )
    record = {**report_header(FORMAT, FORMAT_VERSION), "results": list(map(_outcome, parts))}
    with locked(folder):
        identity, files = require_free(folder, questions, overwrite)  # another run may have come
        with identity.writing(record):
            files.write(partial(_outputs, list(content.sections), KINDS), content)
    return folder / REPORT


def require_free(
    folder: PathLike, questions: Sequence[Asked], overwrite: bool
) -> tuple[ResultFiles, OutputFolder]:
    """Refuse a folder with other results or the user's files in the way of these answers'."""
    folder = Path(os.path.abspath(folder))
    protection = Protection(_inputs(questions), overwrite)
    patterns = [name for output in _outputs(["", ANY_NAME], KINDS) for name in output.names]
    files = OutputFolder(folder, LEDGER, patterns, _listed_by_version_1(folder))
    kinds = [kind for asked in questions for kind in asked.kinds]
    files.require_free(_outputs([asked.prefix for asked in questions], kinds), protection)
    asked = {"asked": [asked.record() for asked in questions]}
    identity = ResultFiles(list(files.paths(files.own)), folder / RECORD, asked)
    identity.require_free(protection)
    return identity, files


def _outputs(prefixes: Sequence[str], kinds: Sequence[str]) -> Iterator[Output[_Content]]:
    """Every file that answers of these kinds may have, for structures with these prefixes."""
    for name, (kind, _) in tables.TABLES.items():
        if kind in (None, *kinds):
            yield _table(name)
    for prefix, (name, maps) in product(prefixes, MESHES.items()):
        yield _mesh(prefix, name, maps)
    for prefix, (name, kind) in product(prefixes, FIGURES.items()):
        if kind in (None, *kinds):
            yield _figure(prefix, name)
    yield Output([REPORT], _write_report)


def _table(name: str) -> Output[_Content]:
    return Output(
        [name],
        lambda content, paths: write_table(paths[0], content.tables[name]),
        lambda content: name in content.tables,
    )


def _mesh(prefix: str, name: str, maps: Callable[[Section], Any]) -> Output[_Content]:
    return Output(
        [f"{prefix}maps.{name}.vtk"],
        lambda content, paths: write_polydata(paths[0], maps(content.sections[prefix])),
        lambda content: maps(content.sections[prefix]) is not None,
    )


def _figure(prefix: str, name: str) -> Output[_Content]:
    def write(content: _Content, paths: list[Path]) -> None:
        for path, kind in zip(paths, FIGURE_FORMATS):
            write_bytes(path, content.figures[prefix][name].files[kind])

    names = [f"figures/{prefix}{name}.{kind}" for kind in FIGURE_FORMATS]
    return Output(names, write, lambda content: name in content.figures[prefix])


def _write_report(content: _Content, paths: list[Path]) -> None:
    figures = dict(zip(content.sections.values(), content.figures.values()))
    scenes = [
        scene(section.study, [shown for figure in own.values() for shown in figure.maps])
        for section, own in figures.items()
    ]
    parts = {"figures": figures, "scenes": scenes, "tables": tables, "methods": methods}
    write_text(paths[0], page("statistics.html", has_viewer=True, **parts))


def _listed_by_version_1(folder: Path) -> list[str]:
    """It had no ledger, and listed its files in its record."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(map(str, read_json(folder / RECORD)["files"]))
    return []


def _inputs(questions: Sequence[Asked]) -> list[PathLike | None]:
    """The further tables, and the studies' own files that have the names of ours."""
    folders = [asked.study for asked in questions]
    folders += [asked.study.parent for asked in questions if asked.structure]
    namesakes = [folder / name for folder in folders for name in (REPORT, "measures.csv")]
    return [*namesakes, *(table for asked in questions for table in asked.tables)]


def _outcome(section: Section) -> dict[str, Any]:
    answers = {
        kind: {
            "summary": answer.summary(),
            "lines": answer.lines(),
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
