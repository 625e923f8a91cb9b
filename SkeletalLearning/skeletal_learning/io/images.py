"""Image files as voxels with their full voxel-to-LPS matrix."""

from __future__ import annotations

import gzip
import itertools
import math
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Affine, Array
from ..geometry.spaces import Space, affine, conversion
from .limits import require_image_size
from .names import suffix
from .storage import opened, write_bytes

NIFTI_UNITS_IN_MM = {"meter": 1000.0, "micron": 0.001}
NRRD_SIGNS = {
    "left-posterior-superior": (1, 1, 1),
    "right-anterior-superior": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "lps": (1, 1, 1),
    "ras": (-1, -1, 1),
    "las": (1, -1, 1),
}


@dataclass(frozen=True)
class Segment:
    """A named segment of a Slicer segmentation."""

    name: str
    layer: int
    label: int


@dataclass(frozen=True, eq=False)
class Scan:
    """The grid of the scan on which a segmentation was drawn: its matrix to LPS, and its size."""

    matrix: Affine
    size: tuple[int, ...]

    @classmethod
    def parse(cls, geometry: str) -> Scan | None:
        """From Slicer's "Reference image geometry": a matrix to RAS, then three pairs of limits."""
        numbers = np.array(geometry.replace(";", " ").split(), dtype=float)
        if len(numbers) != 22:
            return None
        first, last = numbers[16:].reshape(3, 2).T
        matrix = conversion("RAS", "LPS") @ numbers[:16].reshape(4, 4) @ affine(np.eye(3), first)
        return cls(matrix, tuple((last - first + 1).astype(int)))


@dataclass(frozen=True, eq=False)
class Image:
    """A label map, a probability map or a segmentation.

    Attributes:
        layers: The voxels, (layers, i, j, k).
        matrix: From (i, j, k) to mm in `space`.
        segments: Any named segments.
        scan: For a segmentation, which may be cropped, the scan's own grid if it is known.
        space: That of `matrix`.
    """

    layers: Array
    matrix: Affine
    segments: tuple[Segment, ...] = ()
    scan: Scan | None = None
    space: Space = "LPS"


def read_image(path: Path) -> Image:
    """Read a NIfTI, MGZ or NRRD file."""
    try:
        image = _read_nrrd(path) if suffix(path).endswith(".nrrd") else _read_nibabel(path)
    except (InputError, PermissionError):
        raise
    except (OSError, EOFError, ValueError, KeyError, TypeError, StopIteration, zlib.error) as error:
        raise InputError(
            f"the file is truncated or damaged, or is not a {suffix(path)} image"
        ) from error
    if (
        image.layers.ndim != 4
        or not image.layers.size
        or image.layers.dtype.kind not in "biuf"
        or (len(image.layers) > 1 and not image.segments)
    ):
        raise InputError(
            "the image is not one three-dimensional volume; "
            "save the frame or channel that you want on its own"
        )
    if not np.isfinite(image.matrix).all() or not np.linalg.det(image.matrix):
        raise InputError("the image's voxel-to-world matrix is singular or not finite")
    return image


def _read_nibabel(path: Path) -> Image:
    import nibabel
    from nibabel.arrayproxy import ArrayProxy
    from nibabel.filebasedimages import ImageFileError
    from nibabel.freesurfer.mghformat import MGHError
    from nibabel.spatialimages import HeaderDataError

    try:
        image: Any = nibabel.load(path, mmap=False)
    except (ImageFileError, HeaderDataError, MGHError) as error:
        raise ValueError from error
    require_image_size(image.shape)
    matrix = (
        conversion("RAS", "LPS") @ image.affine
        if suffix(path) == ".mgz"
        else _nifti_matrix(image.header)
    )
    stored = image.dataobj
    with (open if suffix(path) == ".nii" else gzip.open)(path, "rb") as file:
        layout = stored.shape, stored.dtype, stored.offset, stored.slope, stored.inter
        voxels = np.asanyarray(ArrayProxy(file, layout, mmap=False))
        while file.read(
            2**20
        ):  # nibabel stops short of the checksum, and would pass damaged voxels
            pass
    return Image(
        voxels.reshape(voxels.shape[:3])[None]
        if math.prod(voxels.shape[3:]) == 1
        else voxels[None],
        matrix,
    )


def _nifti_matrix(header: Any) -> Array:
    """The matrix that Slicer uses, in mm."""
    if header["sform_code"] or header["qform_code"]:
        use_sform = header["sform_code"] == 1 or not header["qform_code"]
        matrix = conversion("RAS", "LPS") @ (
            header.get_sform() if use_sform else header.get_qform()
        )
    else:
        matrix = np.diag([*header["pixdim"][1:4], 1]).astype(float)
    matrix[:3] *= NIFTI_UNITS_IN_MM.get(header.get_xyzt_units()[0], 1)
    return matrix


def _read_nrrd(path: Path) -> Image:
    import nrrd

    try:
        with path.open("rb") as file:
            header = nrrd.read_header(line.decode(errors="replace") for line in file)
            require_image_size(header["sizes"])
            voxels = nrrd.read_data(header, file, str(path))
    except nrrd.NRRDError as error:
        raise ValueError from error
    directions = np.asarray(
        header.get("space directions", np.diag(header.get("spacings", np.ones(voxels.ndim))))
    )
    spatial = np.isfinite(directions).all(1)
    if directions[spatial].shape != (3, 3):
        raise InputError("the image is not three-dimensional")
    matrix = affine(directions[spatial].T, header.get("space origin", np.zeros(3)))
    matrix[:3] *= np.array(NRRD_SIGNS.get(header.get("space", "").lower(), (1, 1, 1)))[:, None]
    layers = voxels[None] if spatial.all() else np.moveaxis(voxels, int(spatial.argmin()), 0)
    segments: list[Segment] = []
    while f"Segment{len(segments)}_Name" in header:
        key = f"Segment{len(segments)}"
        layer = int(
            header.get(f"{key}_Layer", len(segments))
        )  # older segmentations have one layer a segment
        if not 0 <= layer < len(layers):
            raise ValueError
        segments.append(
            Segment(header[f"{key}_Name"], layer, int(header.get(f"{key}_LabelValue", 1)))
        )
    conversion_parameters = header.get("Segmentation_ConversionParameters", "")
    geometry = re.search(r"Reference image geometry\|([^|]*)", conversion_parameters)
    return Image(layers, matrix, tuple(segments), Scan.parse(geometry[1]) if geometry else None)


def segment_names(path: Path) -> list[str]:
    """The names of a Slicer segmentation's segments, from its header alone."""
    if not suffix(path).endswith(".nrrd"):
        return []
    with opened(path) as file:
        header = b"".join(itertools.takewhile(bytes.strip, file)).decode(errors="replace")
    return re.findall(r"^Segment\d+_Name:=(.*?)\r?$", header, re.MULTILINE)


def write_mask(path: Path, mask: Array, to_lps: Affine) -> None:
    """Write a label map of ones and zeros as .nii.gz. The same voxels give the same bytes."""
    import nibabel

    image = nibabel.Nifti1Image(mask.astype(np.uint8), conversion("LPS", "RAS") @ to_lps)
    write_bytes(path, gzip.compress(image.to_bytes(), mtime=0))
