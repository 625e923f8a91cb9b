"""The names of an image's labels: its own, a look-up table's, or FreeSurfer's."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import takewhile
from pathlib import Path

from ..errors import InputError
from ..sides import SIDE_WORDS
from .names import NRRD_SUFFIXES, SURFACE_SEGMENTS_SUFFIX, stem, suffix
from .nifti import header_extensions
from .nrrd_header import read_fields, segment_fields
from .storage import patiently
from .surface_segments import read_surface_segments
from .tables import NUMBER, heading_key, read_table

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
    **{labels[0]: f"Left-{name}" for name, labels in _PAIRED.items()},
    **{labels[1]: f"Right-{name}" for name, labels in _PAIRED.items()},
    14: "3rd-Ventricle",
    15: "4th-Ventricle",
    16: "Brain-Stem",
}
# An aseg's other labels under 100: tissues, cerebellum, vessels, lesions and the like.
OTHER_ASEG_LABELS = {2, 3, 5, 7, 8, 24, 30, 31, 41, 42, 44, 46, 47, 62, 63, 72, *range(77, 83), 85}
MOST_FOREIGN = 0.1  # of an image's labels under 100

NUMBER_HEADINGS = ("index", "labelvalue", "id", "label", "labels", "value")
NAME_HEADINGS = ("name", "labelname", "structure", "structures", "region", "label")
SIDE_HEADINGS = ("hemisphere", "hemi", "side", "laterality")
HEADER_LABEL = re.compile(r'<Label [^>]*?Key="(\d+)"[^>]*>\s*(?:<!\[CDATA\[)?([^<\]]+)')


def segment_names(path: Path) -> list[str]:
    """The names of a Slicer segmentation's segments. No voxels are read."""
    if suffix(path) == SURFACE_SEGMENTS_SUFFIX:
        return [segment.name for segment in read_surface_segments(path)]
    if suffix(path) in NRRD_SUFFIXES:
        return [fields["Name"] for fields in segment_fields(read_fields(path))]
    return []


def header_names(path: Path) -> dict[int, str]:
    """The label table that TotalSegmentator and Connectome Workbench put in a NIfTI header."""
    text = header_extensions(path).decode(errors="replace")
    return {int(label): name for label, name in HEADER_LABEL.findall(text) if int(label)}


def is_named_as_freesurfers(path: Path) -> bool:
    """Whether an image's name says that it has FreeSurfer's labels."""
    pattern = r"(?<![a-z])(aparc)?aseg|wmparc|synthseg|firstseg"
    return bool(re.search(pattern, path.name.casefold()))


def could_be_freesurfers(labels: Collection[int]) -> bool:
    """FreeSurfer leaves half of the numbers under 100 unused, and other atlases do not."""
    low = {label for label in labels if label < 100}
    return len(low - FREESURFER.keys() - OTHER_ASEG_LABELS) <= MOST_FOREIGN * len(low)


def find_lookup_table(image: Path) -> Path | None:
    """The BIDS table for an image: its own, or else the nearest that it inherits."""
    entities = set(stem(image).split("_"))
    for folder in list(image.absolute().parents)[: 4 if image.name.startswith("sub-") else 1]:
        tables = [*folder.glob("*dseg.tsv"), *filter(Path.exists, [folder / f"{stem(image)}.tsv"])]
        fitting = [table for table in tables if set(table.stem.split("_")) - {"dseg"} <= entities]
        if fitting:
            return max(fitting, key=lambda table: len(table.name))
    return None


def read_lookup_table(path: Path) -> dict[int, str]:
    """Each label's name, from a table with headings or from a list with a label on each line."""
    pairs = _tabled(path) if path.suffix.lower() in (".tsv", ".csv", ".xlsx") else _listed(path)
    names = {int(label): name for label, name in pairs if label.isdecimal() and int(label) and name}
    if not names:
        raise InputError(f"{path.name} is not a look-up table: it has no label with a name")
    return names


def _tabled(path: Path) -> list[tuple[str, str]]:
    """A side that has a column of its own is put before the name."""
    pairs = []
    for row in read_table(path, NUMBER_HEADINGS).rows.values():
        cells = {heading_key(heading): cell for heading, cell in row.items()}
        label, name, side = (
            next(filter(None, map(cells.get, headings)), "")
            for headings in (NUMBER_HEADINGS, NAME_HEADINGS, SIDE_HEADINGS)
        )
        words = re.findall(r"[a-z]+", name.casefold())
        adds_side = side.casefold() in SIDE_WORDS and not set(words) & set(SIDE_WORDS)
        pairs.append((label, f"{side} {name}" if adds_side else name * (name != label)))
    return pairs


def _listed(path: Path) -> list[tuple[str, str]]:
    """The name is in quotes, as in ITK-SNAP's, or else is the words before any colour."""
    text = patiently(path.read_bytes).decode("utf-8-sig", errors="replace")
    pairs = []
    for label, rest in re.findall(r"^[ \t]*(\d+)[ \t]+(.+)", text, re.MULTILINE):
        quoted = re.search(r'"(.*)"', rest)
        words = takewhile(lambda word: not NUMBER.fullmatch(word) and word[0] != "#", rest.split())
        pairs.append((label, quoted[1] if quoted else " ".join(words)))
    return pairs
