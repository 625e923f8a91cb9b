"""Inputs that are several files: a header, and the data that it names."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .names import PAIR_DATA_SUFFIXES, PAIR_HEADER_SUFFIXES, SURFACE_SEGMENTS_SUFFIX, stem, suffix
from .nrrd_header import read_fields
from .storage import digest, file_digest, opened

SEARCHED_BYTES = 2**22
SLICE_FILES = re.compile(r"LIST\b|.*%\d*d.* \d+")
NAMED_IN = {
    ".mha": rb"(?m)^ElementDataFile *= *(.*)",
    ".mhd": rb"(?m)^ElementDataFile *= *(.*)",
    ".gii": rb'ExternalFileName="([^"]*)"',
    ".surf.gii": rb'ExternalFileName="([^"]*)"',
    SURFACE_SEGMENTS_SUFFIX: rb'<DataSet [^>]*?file="([^"]*)"',
}


def data_files(path: Path) -> list[Path]:
    """The other files that an input needs. It is an error if one is missing."""
    if suffix(path) in PAIR_HEADER_SUFFIXES:
        files = [_partner(path, PAIR_DATA_SUFFIXES)]
    elif suffix(path) in PAIR_DATA_SUFFIXES:
        files = [_partner(path, PAIR_HEADER_SUFFIXES)]
    else:
        names = _names(path)
        if any(map(SLICE_FILES.match, names)):
            raise InputError("the image has a file for each slice; save it as one .nrrd file")
        files = [path.parent / name for name in names]
    for file in files:
        if not os.path.isfile(file):
            raise InputError(f"it needs the file {file}, which is missing")
    return files


def _partner(path: Path, endings: Sequence[str]) -> Path:
    spellings = [*endings, *map(str.upper, endings)]
    candidates = [path.with_name(stem(path) + ending) for ending in spellings]
    return next(filter(Path.exists, candidates), candidates[0])


def _names(path: Path) -> list[str]:
    if suffix(path).endswith((".nhdr", ".nrrd")):
        names = [read_fields(path).get("data file", "")]
    elif suffix(path) in NAMED_IN:
        with opened(path) as file:
            found = re.findall(NAMED_IN[suffix(path)], file.read(SEARCHED_BYTES))
        names = [html.unescape(name.decode(errors="replace")).strip() for name in found]
    else:
        return []
    return [name for name in names if name.upper() not in ("", "LOCAL")]


def without_data_files(paths: Sequence[Path]) -> list[Path]:
    """The paths, less the files and folders that only hold the data of others among them."""
    data = set()
    for path in paths:
        if suffix(path) not in PAIR_DATA_SUFFIXES and os.path.isfile(path):
            with suppress(InputError, OSError):  # reading it will say what is wrong
                for file in data_files(path):
                    data |= {file, file.parent} - {path, *path.parents}
    return [path for path in paths if path not in data]


def content_digest(path: Path) -> str:
    """A name for exactly this input's content, its data files' included."""
    digests = [file_digest(file) for file in [path, *data_files(path)]]
    return digest(digests) if len(digests) > 1 else digests[0]
