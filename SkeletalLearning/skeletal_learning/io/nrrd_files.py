"""NRRD files, and Slicer's segmentations among them."""

from __future__ import annotations

import bz2
import math
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Affine, Array, Mask, Vector
from ..geometry.spaces import affine
from .detached import data_files
from .image_model import Image, Scan, Segment
from .limits import DEFLATE_RATIO, inflated_blocks, require_image_size, require_modest_stream
from .nrrd_header import header_lines, segment_fields

Header = Mapping[str, Any]

SIGNS_TO_LPS = {
    **dict.fromkeys(("leftposteriorsuperior", "lps"), (1, 1, 1)),
    **dict.fromkeys(("rightanteriorsuperior", "ras"), (-1, -1, 1)),
    **dict.fromkeys(("leftanteriorsuperior", "las"), (1, -1, 1)),
}
UNORIENTED_SPACES = ("scannerxyz", "3drighthanded", "3dlefthanded")
UNITS_IN_MM = {
    **dict.fromkeys(("m", "meter", "metre"), 1e3),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 10.0),
    **dict.fromkeys(("", "mm", "millimeter", "millimetre"), 1.0),
    **dict.fromkeys(("um", "\u03bcm", "micron", "micrometer", "micrometre"), 1e-3),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-6),
}
HARMLESS_BYTES = 2**28  # a stream that cannot inflate past this is not counted first


def read_nrrd(path: Path) -> Image:
    """Read a .nrrd file, or a .nhdr file and its data."""
    import nrrd

    try:
        with path.open("rb") as file:
            header = nrrd.read_header(list(header_lines(file)))
            require_image_size(header["sizes"])
            detached = data_files(path) if "data file" in header else []
            _require_modest_data(header, *((detached[0], 0) if detached else (path, file.tell())))
            voxels = nrrd.read_data(header, file, str(path))
    except nrrd.NRRDError as error:
        raise ValueError from error
    spatial = _spatial_axes(header)
    matrix, notes = _placement(header, spatial)
    layers = voxels[None] if spatial.all() else np.moveaxis(voxels, int(spatial.argmin()), 0)
    segments, more_notes = _segments(header, len(layers))
    return Image(layers, matrix, segments, _scan(header), notes=(*notes, *more_notes))


def _require_modest_data(header: Header, path: Path, offset: int) -> None:
    """Count what the data inflates to, since pynrrd keeps it all before it looks at the size."""
    stored = path.stat().st_size
    most = 8 * math.prod(map(int, header["sizes"])) + max(header.get("byte skip", 0), 0)
    with path.open("rb") as file:
        file.seek(offset)
        for _ in zip(range(header.get("line skip", 0)), file):
            pass
        if header["encoding"] in ("gzip", "gz") and stored * DEFLATE_RATIO > HARMLESS_BYTES:
            require_modest_stream(inflated_blocks(file), stored, most)
        elif header["encoding"] in ("bzip2", "bz2"):
            with bz2.open(file) as stream:
                require_modest_stream(iter(lambda: stream.read(2**22), b""), stored, most)


def _directions(header: Header) -> Array:
    """A row for each axis; one that is not in space has NaN."""
    rows = header["space directions"]
    return np.array([np.full(3, np.nan) if row is None else row for row in rows], dtype=float)


def _spatial_axes(header: Header) -> Mask:
    spatial = np.ones(len(header["sizes"]), dtype=bool)
    in_three_dimensions = True
    if "space directions" in header:
        directions = _directions(header)
        spatial &= np.isfinite(directions).all(1)
        in_three_dimensions = directions.shape[1] == 3
    elif len(spatial) > 3 and "spacings" in header:
        spatial = np.isfinite(header["spacings"])
    if spatial.sum() != 3 or not in_three_dimensions:
        raise InputError("the image is not three-dimensional")
    return spatial


def _placement(header: Header, spatial: Mask) -> tuple[Affine, list[str]]:
    """The matrix to LPS, in mm, and notes on the header."""
    spacing, first_centre, notes = _along_axes(header, spatial)
    has_directions = "space directions" in header
    linear = _directions(header)[spatial].T if has_directions else np.diag(spacing)
    origin = np.asarray(header.get("space origin", first_centre))
    matrix = affine(linear, np.zeros(3) if np.isnan(origin).all() else origin)
    units = header.get("space units") or np.array(header.get("units", [""] * len(spatial)))[spatial]
    scales, unit_notes = _scales(list(map(str, units)))
    signs, space_notes = _signs(header.get("space", "LPS"))
    matrix[:3] *= (scales * signs)[:, None]
    return matrix, notes + unit_notes + space_notes


def _along_axes(header: Header, spatial: Mask) -> tuple[Vector, Vector, list[str]]:
    """The spacing and the first voxel's centre, from the fields that describe each axis alone."""
    spacing, least, most = (
        np.asarray(header.get(name, np.full(len(spatial), np.nan)), dtype=float)[spatial]
        for name in ("spacings", "axis mins", "axis maxs")
    )
    on_nodes = np.array(header.get("centerings", ["cell"] * len(spatial)))[spatial] == "node"
    from_ends = (most - least) / (header["sizes"][spatial] - on_nodes)
    uses_ends = np.isnan(spacing) & np.isfinite(from_ends)
    spacing = np.nan_to_num(np.where(uses_ends, from_ends, spacing), nan=1)
    first_centre = np.nan_to_num(least + np.where(on_nodes, 0, spacing / 2))
    note = "the voxels' size comes from the header's axis mins and maxs, where Slicer takes 1 mm"
    return spacing, first_centre, [note] if uses_ends.any() else []


def _scales(units: list[str]) -> tuple[Vector, list[str]]:
    known = [UNITS_IN_MM.get(re.sub(r"(?<=\w{3})s$", "", unit.casefold())) for unit in units]
    notes = [
        f"the header's unit {unit!r} is converted to mm, which Slicer does not do"
        if scale
        else f"the header's unit {unit!r} is not known, and is taken as mm"
        for unit, scale in dict(zip(units, known)).items()
        if scale != 1
    ]
    return np.array([scale or 1 for scale in known]), notes


def _signs(space: str) -> tuple[Vector, list[str]]:
    key = re.sub(r"[\W_]", "", space.lower())
    if key in UNORIENTED_SPACES:
        return np.ones(3), [f"the space {space!r} has no left or right; it is read as LPS"]
    if key not in SIGNS_TO_LPS:
        raise InputError(f"the header's space {space!r} is not one of NRRD's: LPS, RAS or LAS")
    return np.array(SIGNS_TO_LPS[key]), []


def _segments(header: Header, layer_count: int) -> tuple[tuple[Segment, ...], list[str]]:
    """Older segmentations have a layer for each segment, and name neither layers nor labels."""
    all_fields = segment_fields(header)
    segments = []
    notes = []
    on_layer: Counter[int] = Counter()
    for index, fields in enumerate(all_fields):
        layer = int(fields.get("Layer", index if layer_count > 1 else 0))
        if not 0 <= layer < layer_count:
            raise ValueError
        on_layer[layer] += 1
        label = int(fields.get("LabelValue", on_layer[layer]))
        if "LabelValue" not in fields and label > 1:
            notes.append(f"the segment {fields['Name']!r} names no label; it is taken as {label}")
        segments.append(Segment(fields["Name"], layer, label))
    return tuple(segments), notes


def _scan(header: Header) -> Scan | None:
    parameters = header.get("Segmentation_ConversionParameters", "")
    geometry = re.search(r"Reference image geometry\|([^|]*)", parameters)
    return Scan.parse(geometry[1]) if geometry else None
