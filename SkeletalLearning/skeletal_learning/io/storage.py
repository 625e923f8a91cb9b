"""Writing files whole or not at all, and the versioned archives that hold weights and models."""

from __future__ import annotations

import hashlib
import json
import os
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar, Union

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Array
from ..version import __version__

PathLike = Union[str, "os.PathLike[str]"]
Value = TypeVar("Value")

LARGEST_ARCHIVE = 2**31  # bytes when unpacked
PAUSES = (0.02, 0.1, 0.4, 1.5)  # seconds
SCRATCH_PATTERN = f".{'[0-9a-f]' * 32}.partial"
DAMAGE = (
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    EOFError,
    OSError,
    zipfile.BadZipFile,
    zlib.error,
)


def patiently(action: Callable[..., Value], *args: Any) -> Value:
    """Do something to a file, waiting out the brief locks of virus scanners and indexers."""
    for pause in PAUSES:
        try:
            return action(*args)
        except PermissionError:
            time.sleep(pause)
    return action(*args)


def opened(path: PathLike, mode: Literal["rb", "wb"] = "rb") -> BinaryIO:
    """A binary file, opened patiently."""
    return patiently(lambda: Path(path).open(mode))


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    patiently(lambda: path.unlink(missing_ok=True))


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch file that takes the place of `path` once the block has succeeded."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        patiently(scratch.replace, path)
    except BaseException as error:
        with suppress(OSError):
            scratch.unlink()
        if isinstance(error, OSError) and error.strerror:  # a full disk names no file
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a file whole."""
    with replacing(path) as scratch:
        patiently(scratch.write_bytes, content)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text."""
    write_bytes(path, text.encode())


def write_pieces(path: PathLike, pieces: Iterable[str]) -> None:
    """Write UTF-8 text that is never all in memory."""
    with replacing(path) as scratch, opened(scratch, "wb") as file:
        file.writelines(map(str.encode, pieces))


def write_json(path: PathLike, content: Any) -> None:
    """Write strict JSON for people to read."""
    pieces = json.JSONEncoder(indent=2, allow_nan=False).iterencode(content)
    write_pieces(path, chain(pieces, ["\n"]))


def write_records(
    path: PathLike, content: Mapping[str, Any], name: str, records: Iterable[Any]
) -> None:
    """Write strict JSON: the content, and then a long list of this name, a record to a line."""
    encode = json.JSONEncoder(allow_nan=False).encode

    def pieces() -> Iterator[str]:
        yield "{\n"
        yield from (f"  {encode(key)}: {encode(value)},\n" for key, value in content.items())
        yield f"  {encode(name)}: ["
        for index, record in enumerate(records):
            yield f"{',' if index else ''}\n    {encode(record)}"
        yield "\n  ]\n}\n"

    write_pieces(path, pieces())


def read_json(path: Path) -> Any:
    """A JSON file's content."""
    return json.loads(patiently(path.read_bytes))


def digest(content: Any) -> str:
    """A name for exactly this stored form."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]


def array_digest(*arrays: Array) -> str:
    """A name for exactly these numbers."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def file_digest(path: Path) -> str:
    """A name for exactly this file's content."""
    total = hashlib.sha256()
    with opened(path) as file:
        while block := file.read(1 << 20):
            total.update(block)
    return total.hexdigest()


def report_header(kind: str, version: int) -> dict[str, Any]:
    """What each of our JSON files starts with."""
    return {"format": kind, "format_version": version, "software_version": __version__}


def require_version(what: str, found: object, newest: int) -> None:
    """Refuse a format version that this release does not know."""
    if found not in range(1, newest + 1):
        raise InputError(
            f"this {what} has format version {found}, and this release reads up to {newest}; "
            "upgrade it"
        )


def write_archive(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, Array],
    compressed: bool = True,
) -> None:
    """Write arrays with a JSON header that names their format."""
    text = json.dumps({"format": kind, "format_version": version, **header})
    members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    save = np.savez_compressed if compressed else np.savez
    with replacing(path) as scratch, opened(scratch, "wb") as file:
        save(file, **members)


def read_archive(
    path: PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and arrays of an archive of this kind. Nothing in the file is ever executed."""
    name = Path(path).name
    with opened(path) as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                members = archive.zip.infolist() if archive.zip else []
                if sum(member.file_size for member in members) > LARGEST_ARCHIVE:
                    raise ValueError
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            found = header["format"]
            finite = all(np.isfinite(array).all() for array in arrays.values())
        except DAMAGE as error:
            message = f"{name} is damaged, or is not a SkeletalLearning {kind} file"
            raise InputError(message) from error
    if found != kind:
        raise InputError(f"{name} is a {found} file, not a {kind} file")
    require_version(f"{kind} file", header.get("format_version"), version)
    if not finite:
        raise InputError(f"{name} is damaged: it holds numbers that are not finite")
    return header, arrays
