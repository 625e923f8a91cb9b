"""The .norms.npz file. It has only numbers and text, so opening it runs no code."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..io.overwriting import Protection
from ..io.storage import DAMAGE, PathLike, read_archive, write_archive
from ..stats.normative import Normal, Scores
from ..study.finished.model import Study
from ..study.options import StudyOptions
from ..study.seam.template import Template
from .model import Norms, Odds, Reference
from .options import NORMS_SUFFIX
from .predictors import Predictors

FORMAT = "norms"
FORMAT_VERSION = 1
OF_FRAME = ("mean", "target", "template", "provenance")
PLAIN = ("structure", "tuned_weights", "classes", "source", "methods")


def require_free(path: Path, source: str | None, overwrite: bool) -> None:
    """Refuse a name that is not for norms, and a file that came from another source."""
    if not path.name.endswith(NORMS_SUFFIX):
        raise InputError(f"the name of a file of norms must end in {NORMS_SUFFIX}", "output")
    with suppress(InputError, OSError):
        if source in (None, read_norms(path).source):
            return
    Protection(overwrite=overwrite).require_free([path])


def save_norms(path: PathLike, norms: Norms, overwrite: bool = False) -> Path:
    """Write a file whose name ends in .norms.npz. Other norms that are there need `overwrite`."""
    path = Path(path)
    require_free(path, norms.source, overwrite)
    arrays: dict[str, Array] = {}
    content = {
        **{name: getattr(norms, name) for name in PLAIN},
        **{name: getattr(norms.frame, name) for name in OF_FRAME},
        "settings": norms.frame.settings.record(),
        "references": norms.references,
    }
    write_archive(path, FORMAT, FORMAT_VERSION, _packed(content, arrays), arrays)
    return Path(os.path.abspath(path))


def read_norms(path: PathLike) -> Norms:
    """Read a file that `save_norms` wrote."""
    header, arrays = read_archive(path, FORMAT, FORMAT_VERSION)
    try:
        content = _unpacked(header, arrays)
        content["template"] = Template(**content["template"])
        settings = replace(StudyOptions.of(content["settings"]), model=None, device="cpu")
        frame = Study(Path(), settings, [], **{name: content[name] for name in OF_FRAME})
        references = {side: _reference(own, frame) for side, own in content["references"].items()}
        return Norms(frame, references=references, **{name: content[name] for name in PLAIN})
    except (*DAMAGE, IndexError) as error:
        raise InputError(f"{os.path.basename(path)} is damaged") from error


def _reference(record: dict[str, Any], frame: Study) -> Reference:
    parts = {"predictors": Predictors, "normal": Normal, "scores": Scores, "odds": Odds}
    reference = Reference(
        **record | {name: record[name] and kind(**record[name]) for name, kind in parts.items()}
    )
    count = len(reference.maps) * len(frame.data.mean.boundary.vertex_areas) + len(
        reference.measures
    )
    if reference.normal.coefficients.shape != (reference.predictors.to_basis.shape[1], count):
        raise ValueError
    return reference


def _packed(value: Any, arrays: dict[str, Array]) -> Any:
    """As JSON, in which each array is a list of "array" and its name among the `arrays`."""
    if isinstance(value, np.ndarray):
        arrays[f"array{len(arrays)}"] = value
        return ["array", len(arrays) - 1]
    if is_dataclass(value):
        value = {member.name: getattr(value, member.name) for member in fields(value)}
    if isinstance(value, dict):
        return {name: _packed(member, arrays) for name, member in value.items()}
    return value


def _unpacked(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, dict):
        return {name: _unpacked(member, arrays) for name, member in value.items()}
    is_array = isinstance(value, list) and value[:1] == ["array"] and isinstance(value[-1], int)
    return arrays[f"array{value[1]}"] if is_array else value
