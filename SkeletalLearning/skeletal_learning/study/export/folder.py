"""Writing a study's folder."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ...errors import InputError
from ...io.mesh_files import write_polydata
from ...io.storage import write_json, write_text
from ...progress import Progress
from ...srep.outputs import RESULT_SUFFIXES, write_geometry
from ..model import MANIFEST, Study
from .report import report_html
from .slicersalt import case_files, module_lists, write_legacy
from .tables import Tables, csv_text

LEDGER = ".written.json"  # every file that a run has written or was about to; nothing else is ever replaced or removed
MEAN_FILES = tuple(f"mean{suffix}" for suffix in RESULT_SUFFIXES)
TOP_LEVEL = (
    MANIFEST,
    *MEAN_FILES,
    "measures.csv",
    "thickness.csv",
    "transforms.csv",
    "report.html",
)
FOLDERS = ("native", "aligned", "slicersalt")


def _ledger(folder: Path) -> set[Path]:
    try:
        names = json.loads((folder / LEDGER).read_bytes()) if (folder / LEDGER).exists() else []
        return {
            folder / name
            for name in names
            if Path(name).parts[0] in (*TOP_LEVEL, *FOLDERS) and ".." not in Path(name).parts
        }
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"{folder / LEDGER} is damaged; choose another output folder") from error


def _record(folder: Path, paths: Iterable[Path]) -> None:
    write_json(folder / LEDGER, sorted(path.relative_to(folder).as_posix() for path in paths))


def require_own_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder in which the results would overwrite an input, or a file that is not a study's."""
    ours = _ledger(folder)
    if {path.resolve() for path in ours}.intersection(path.resolve() for path in inputs):
        raise InputError("the results would overwrite an input; choose another output folder")
    if not ours and not (folder / "fits").is_dir():
        for name in (*TOP_LEVEL, *FOLDERS):
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name} is in the way, and is not from a study; choose another output folder"
                )


def write_study(study: Study, progress: Progress) -> None:
    """Write every file, and remove those of an earlier run that this one does not have. The manifest comes last."""
    folder, mean, tables = study.folder, study.mean_srep, Tables(study)
    lists, remarks = module_lists(study) if mean else ({}, [])
    wanted = {folder / name for name in TOP_LEVEL if mean or name not in MEAN_FILES}
    wanted |= {folder / "slicersalt" / name for name in lists}
    wanted |= {
        path
        for each in study.results
        if each.matrix is not None
        for path in case_files(folder, each.case.name).values()
    }
    before = _ledger(folder)
    _record(folder, before | wanted)
    for path in [
        *(before - wanted),
        *folder.rglob(f".{'?' * 32}.partial"),
    ]:  # the second are what a killed run left
        path.unlink(missing_ok=True)
    measured = {}
    for done, result in enumerate(study.results, 1):
        native, aligned, files = result.native, result.aligned, case_files(folder, result.case.name)
        measured[result.case.id] = tables.add(result, native)
        if native and aligned:
            native.save(files["native"])
            aligned.save(files["aligned"])
            write_polydata(files["boundary"], aligned.boundary_polydata())
            write_legacy(files, aligned)
        progress("writing", done, len(study.results), "")
    if mean:
        write_geometry(mean, folder, "mean")
    for name, rows in tables.rows.items():
        write_text(folder / name, csv_text(rows))
    for name, rows in lists.items():
        write_text(folder / "slicersalt" / name, csv_text(rows, for_people=False))
    write_text(folder / "report.html", report_html(study, measured, [*lists], remarks))
    study.save()
    _record(folder, wanted)
