"""Writing files whole or not at all, and the versioned `.npz` archives that hold weights and models."""

from __future__ import annotations

import json
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Union

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..version import __version__

PathLike = Union[str, "os.PathLike[str]"]
LARGEST_ARCHIVE = 2**31  # bytes when unpacked


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block has succeeded."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text."""
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def write_json(path: PathLike, content: Any) -> None:
    """Write strict JSON for people to read."""
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def report_header(kind: str, version: int) -> dict[str, Any]:
    """What each of our JSON files starts with."""
    return {"format": kind, "format_version": version, "software_version": __version__}


def require_version(what: str, found: object, newest: int) -> None:
    """Refuse a format version that this release does not know."""
    if found not in range(1, newest + 1):
        raise InputError(
            f"this {what} has format version {found}, and this release reads up to {newest}; upgrade it"
        )


def write_archive(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write arrays with a JSON header that names their format."""
    text = json.dumps({"format": kind, "format_version": version, **header})
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]


def read_archive(
    path: PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and arrays of an archive of this kind. Nothing in the file is ever executed."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                if (
                    sum(member.file_size for member in zipfile.ZipFile(file).infolist())
                    > LARGEST_ARCHIVE
                ):
                    raise ValueError
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            found = header["format"]
            finite = all(np.isfinite(array).all() for array in arrays.values())
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            EOFError,
            OSError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(
                f"{Path(path).name} is damaged, or is not a SkeletalLearning {kind} file"
            ) from error
    if found != kind:
        raise InputError(f"{Path(path).name} is a {found} file, not a {kind} file")
    require_version(f"{kind} file", header.get("format_version"), version)
    if not finite:
        raise InputError(f"{Path(path).name} is damaged: it holds numbers that are not finite")
    return header, arrays
