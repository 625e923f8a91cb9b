"""A study's `study.json`. It is written last, so a folder that has one is whole."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Union

import numpy as np

from ...errors import InputError, listed
from ...findings import Finding
from ...geometry.arrays import Array
from ...io.storage import (
    PathLike,
    patiently,
    read_json,
    remove,
    report_header,
    require_version,
    write_json,
    write_records,
)
from ...records import from_fields
from ...roster.cases import Case
from ...roster.structures import folder_of
from ..finished.model import CaseResult, Studies, Study, each_study
from ..options import StudyOptions
from ..representations import representation_of
from ..seam.template import Template
from .cache import KEY, FitCache
from .upgrade import upgrade

StudyLike = Union[Study, Studies, PathLike]

FORMAT_VERSION = 5
OVERVIEW_VERSION = 1
TEMPLATE_ARRAYS = ("points", "from_scanner")
OVERVIEW = "structures.json"
MANIFEST = "study.json"
SET_ASIDE = ".study-before.json"  # the last manifest, while a run replaces the files that it lists


def write_manifest(study: Study) -> None:
    """Mark the study as finished. Its fits are already in the cache."""
    content = {
        **report_header("study", FORMAT_VERSION),
        "settings": study.settings.record(),
        "why_chosen": study.why_chosen,
        "provenance": study.provenance,
        "findings": [finding.record() for finding in study.findings],
        "mean": _listed(study.mean),
        "target": _listed(study.target),
        "template": study.template and _template_record(study.template),
    }
    write_records(study.folder / MANIFEST, content, "cases", map(_case_record, study.results))
    remove(study.folder / SET_ASIDE)


def set_aside(folder: Path) -> None:
    """Mark the study as unfinished, without forgetting which cases it has."""
    if (folder / MANIFEST).exists():
        patiently((folder / MANIFEST).replace, folder / SET_ASIDE)


def read_study(folder: Path) -> Study:
    """Open a finished study's folder, wherever it has been moved."""
    if not (folder / MANIFEST).is_file():
        if (folder / "fits").is_dir():
            raise InputError(f"the study in {folder} is unfinished; run its command again")
        raise InputError(f"{folder} is not a finished study: it has no {MANIFEST}")
    study = _read(folder / MANIFEST)
    for result in study.results:
        if result.key and result.fit is None:
            damage = f"the study's fit of {result.case.id} is missing or damaged"
            raise InputError(f"{damage}; run its command again")
    return study


def write_overview(
    folder: Path, names: Iterable[str], findings: Sequence[Finding], finished: bool
) -> None:
    """Record which structures have studies under a folder, and whether all are written."""
    content = {
        **report_header("structures", OVERVIEW_VERSION),
        "structures": sorted(names),
        "findings": [finding.record() for finding in findings],
        "finished": finished,
    }
    write_json(folder / OVERVIEW, content)


def read_overview(folder: Path) -> dict[str, Any] | None:
    """What `write_overview` recorded, if anything."""
    path = folder / OVERVIEW
    if not path.is_file():
        return None
    try:
        content = read_json(path)
        require_version("overview", content["format_version"], OVERVIEW_VERSION)
        return {key: content[key] for key in ("structures", "findings", "finished")}
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedManifest(f"{path} is damaged, or is not a study's") from error


def read_folder(folder: Path) -> Study | Studies:
    """Open a finished study, or the studies of several structures."""
    overview = read_overview(folder)
    if overview is None:
        return read_study(folder)
    if not overview["finished"]:
        raise InputError(f"the study in {folder} is unfinished; run its command again")
    studies = {name: read_study(folder_of(folder, name)) for name in overview["structures"]}
    return Studies(folder, studies, list(map(Finding.from_record, overview["findings"])))


def opened(study: StudyLike) -> Study | Studies:
    """A study, or the studies of several structures, from itself or from its folder."""
    return study if isinstance(study, (Study, Studies)) else read_folder(Path(study).absolute())


def one_study(study: StudyLike) -> Study:
    """The same, for what takes one structure at a time."""
    first, *others = each_study(opened(study))
    if others:
        folders = listed([str(each.folder) for each in (first, *others)], 3)
        raise InputError(f"the study has several structures; give the folder of one: {folders}")
    return first


def last_study(folder: Path) -> Study | None:
    """What a folder's last finished run left, even if a later one stopped or some fits are gone."""
    for name in (MANIFEST, SET_ASIDE):
        if (folder / name).is_file():
            return _read(folder / name)
    return None


def _read(path: Path) -> Study:
    try:
        content = read_json(path)
        require_version("study", content["format_version"], FORMAT_VERSION)
        upgrade(content, path.parent)
        settings = StudyOptions.of(content["settings"])
        template = content["template"] and _template(content["template"])
        cache = FitCache(path.parent, representation_of(settings, template))
        results = content["cases"]
        for index, record in enumerate(results):  # in place, so that each record is freed
            results[index] = _case_result(record, cache)
        return Study(
            folder=path.parent,
            settings=settings,
            results=results,
            mean=_array(content["mean"]),
            template=template,
            provenance=content["provenance"],
            findings=tuple(map(Finding.from_record, content["findings"])),
            format_version=content["format_version"],
            target=_array(content["target"]),
            why_chosen=content["why_chosen"],
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedManifest(f"{path} is damaged, or is not a study's") from error


class DamagedManifest(InputError):
    """A file has the manifest's name, but does not say what the study holds."""


def _template_record(template: Template) -> dict[str, Any]:
    arrays = {name: array.tolist() for name, array in template.arrays.items()}
    own = {name: _listed(getattr(template, name)) for name in TEMPLATE_ARRAYS}
    return vars(template) | own | {"arrays": arrays}


def _template(record: Mapping[str, Any]) -> Template:
    arrays = {name: np.array(values) for name, values in record["arrays"].items()}
    converted = {name: _array(record[name]) for name in TEMPLATE_ARRAYS}
    return from_fields(Template, record, arrays=arrays, **converted)


def _case_record(result: CaseResult) -> dict[str, Any]:
    record = {name: value for name, value in vars(result).items() if name != "fit"}
    return record | {
        "case": result.case.record(),
        "error": result.error.message if result.error else "",
        "error_option": result.error and result.error.option,
        "matrix": _listed(result.matrix),
    }


def _case_result(record: Mapping[str, Any], cache: FitCache) -> CaseResult:
    case = Case.from_record(record["case"])
    # Both become paths, so those in someone else's study must not lead out of its folder.
    if not re.fullmatch(f"({KEY})?", record["key"]) or re.search(r"[/\\:*]|^$", case.name):
        raise ValueError(case.name)
    return from_fields(
        CaseResult,
        record,
        case=case,
        fit=cache.get(record["key"]) if record["key"] else None,
        error=InputError(record["error"], record["error_option"]) if record["error"] else None,
        matrix=_array(record["matrix"]),
    )


def _listed(array: Array | None) -> Any:
    return None if array is None else array.tolist()


def _array(values: Any) -> Array | None:
    return None if values is None else np.array(values, dtype=float)
