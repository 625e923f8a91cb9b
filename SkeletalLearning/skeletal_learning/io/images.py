"""Image files as voxels with their full voxel-to-LPS matrix."""

from __future__ import annotations

import gzip
import zlib
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry.arrays import Affine, Array
from ..geometry.spaces import conversion
from .image_model import Image, Scan, Segment
from .itk_files import read_with_itk
from .names import ITK_SUFFIXES, MGH_SUFFIXES, NRRD_SUFFIXES, suffix
from .nifti import read_mgh, read_nifti
from .nrrd_files import read_nrrd
from .storage import write_bytes

__all__ = ["Image", "Scan", "Segment", "read_image", "write_mask"]

READERS = {
    **dict.fromkeys(NRRD_SUFFIXES, read_nrrd),
    **dict.fromkeys(MGH_SUFFIXES, read_mgh),
    **dict.fromkeys(ITK_SUFFIXES, read_with_itk),
}
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    ArithmeticError,
    StopIteration,
    zlib.error,
)


def read_image(path: Path) -> Image:
    """Read any of the image formats."""
    try:
        with np.errstate(all="ignore"):
            image = READERS.get(suffix(path), read_nifti)(path)
    except (InputError, PermissionError):
        raise
    except DAMAGE as error:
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


def write_mask(path: Path, mask: Array, to_lps: Affine) -> None:
    """Write a label map of ones and zeros as .nii.gz. The same voxels give the same bytes."""
    import nibabel

    image = nibabel.Nifti1Image(mask.astype(np.uint8), conversion("LPS", "RAS") @ to_lps)
    write_bytes(path, gzip.compress(image.to_bytes(), mtime=0))
