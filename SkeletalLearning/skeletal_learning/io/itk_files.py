"""MetaImage and GIPL files, through SimpleITK. VTK's own reader drops their direction."""

from __future__ import annotations

import gzip
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.spaces import affine
from .detached import data_files
from .image_model import Image
from .limits import DEFLATE_RATIO, require_image_size, require_modest_inflation
from .names import suffix

GIPL_HEADER_BYTES = 256


def read_with_itk(path: Path) -> Image:
    """Read a .mha, .mhd or .gipl file."""
    itk = _simple_itk(path)
    stored = sum(file.stat().st_size for file in [path, *data_files(path)])
    reader = itk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO("GiplImageIO" if "gipl" in suffix(path) else "MetaImageIO")
    try:
        reader.ReadImageInformation()
        size = reader.GetSize()
        if len(size) < 3 or math.prod(size[3:]) * reader.GetNumberOfComponents() != 1:
            raise InputError("the image is not one three-dimensional volume")
        require_image_size(size)
        voxel_bytes = itk.Image(1, 1, 1, reader.GetPixelID()).GetSizeOfPixelComponent()
        declared = math.prod(size) * voxel_bytes
        require_modest_inflation(declared, stored)
        if declared > _most_voxel_bytes(path, stored):
            raise EOFError
        image = reader.Execute()
    except RuntimeError as error:
        raise ValueError from error
    directions = np.reshape(image.GetDirection(), (len(size), -1))
    linear = (directions * image.GetSpacing())[:3, :3]
    voxels = itk.GetArrayFromImage(image).T.reshape(size[:3])
    return Image(voxels[None], affine(linear, np.array(image.GetOrigin()[:3])))


def _most_voxel_bytes(path: Path, stored: int) -> int:
    """How much the file can hold. ITK would read a GIPL file that ends early, and say nothing."""
    if suffix(path) == ".gipl.gz":
        with gzip.open(path) as file:
            return file.seek(0, os.SEEK_END) - GIPL_HEADER_BYTES
    return stored - GIPL_HEADER_BYTES if suffix(path) == ".gipl" else stored * DEFLATE_RATIO


def _simple_itk(path: Path) -> Any:
    try:
        import SimpleITK
    except ImportError as error:
        raise InputError(
            f"reading {suffix(path)} needs SimpleITK, from the extra skeletal-learning[itk]: "
            "run `pip install SimpleITK`, or save the image as .nrrd"
        ) from error
    return SimpleITK
