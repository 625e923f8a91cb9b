"""The names of an image's labels: its own, a look-up table's, or FreeSurfer's."""

from __future__ import annotations

import re
from pathlib import Path

from ..errors import InputError
from .names import NRRD_SUFFIXES, SURFACE_SEGMENTS_SUFFIX, stem, suffix
from .nrrd_header import read_fields, segment_fields
from .storage import patiently
from .surface_segments import read_surface_segments
from .tables import heading_key, read_table

_PAIRED = {
    "Lateral-Ventricle": (4, 43),
    "Thalamus": (10, 49),
    "Caudate": (11, 50),
    "Putamen": (12, 51),
    "Pallidum": (13, 52),
    "Hippocampus": (17, 53),
    "Amygdala": (18, 54),
    "Accumbens-area": (26, 58),
    "VentralDC": (28, 60),
}
FREESURFER = {
    **{f"Left-{name}": labels[0] for name, labels in _PAIRED.items()},
    **{f"Right-{name}": labels[1] for name, labels in _PAIRED.items()},
    "3rd-Ventricle": 14,
    "4th-Ventricle": 15,
    "Brain-Stem": 16,
}


def segment_names(path: Path) -> list[str]:
    """The names of a Slicer segmentation's segments. No voxels are read."""
    if suffix(path) == SURFACE_SEGMENTS_SUFFIX:
        return [segment.name for segment in read_surface_segments(path)]
    if suffix(path) in NRRD_SUFFIXES:
        return [fields["Name"] for fields in segment_fields(read_fields(path))]
    return []


def is_freesurfers(path: Path) -> bool:
    """Whether an image's name says that it has FreeSurfer's labels."""
    return bool(re.search(r"aseg|wmparc|synthseg", path.name.casefold()))


def find_lookup_table(image: Path) -> Path | None:
    """The BIDS table for an image: its own, or else the nearest that it inherits."""
    entities = set(stem(image).split("_"))
    for folder in list(image.absolute().parents)[: 4 if image.name.startswith("sub-") else 1]:
        tables = [*folder.glob("*dseg.tsv"), *filter(Path.exists, [folder / f"{stem(image)}.tsv"])]
        fitting = [table for table in tables if set(table.stem.split("_")) - {"dseg"} <= entities]
        if fitting:
            return max(fitting, key=lambda table: len(table.name))
    return None


def read_lookup_table(path: Path) -> dict[str, int]:
    """Each name's label, from BIDS's .tsv, Slicer's .csv, .ctbl or .txt, or FreeSurfer's .txt."""
    if path.suffix.lower() in (".tsv", ".csv"):
        table = read_table(path, ("index", "labelvalue", "label", "id"))
        rows = [
            {heading_key(key): cell for key, cell in row.items()} for row in table.rows.values()
        ]
        keys = ("index", "labelvalue", "label", "id")
        pairs = [(next(filter(None, map(row.get, keys)), ""), row.get("name", "")) for row in rows]
    else:
        text = patiently(path.read_bytes).decode(errors="replace")
        pairs = re.findall(r"^\ufeff?[ \t]*(\d+)[ \t]+(\S+)", text, re.MULTILINE)
    names = {name: int(label) for label, name in pairs if label.isdecimal() and int(label) and name}
    if not names:
        raise InputError(f"{path.name} is not a look-up table: it has no label with a name")
    return names
