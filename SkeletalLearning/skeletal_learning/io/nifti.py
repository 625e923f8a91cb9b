"""NIfTI, Analyze and MGH files. nibabel parses their headers, and they lie as Slicer shows them."""

from __future__ import annotations

import gzip
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..geometry.arrays import Affine, Array, Vector
from ..geometry.spaces import affine, conversion
from .detached import data_files
from .image_model import Image
from .limits import DEFLATE_RATIO, require_image_size, require_modest_inflation
from .names import PAIR_DATA_SUFFIXES, PAIR_HEADER_SUFFIXES, suffix

UNITS_IN_MM = {1: 1000.0, 3: 0.001}  # by NIfTI's codes for metres and microns
SPACE_UNIT_BITS = 7
SCANNER_CODE = 1
MOST_SHEAR = 1e-4  # in the cosine between two axes, as in ITK
MOST_DISAGREEMENT = 1e-3
MGH_UNSIGNED_SHORT = 10
LONGEST_HEADER = 540
BLOCK_BYTES = 2**22


def read_mgh(path: Path) -> Image:
    """Read FreeSurfer's .mgh or .mgz."""
    from nibabel.freesurfer.mghformat import MGHError, MGHHeader
    from nibabel.wrapstruct import WrapStructError

    header_class: Any = MGHHeader
    try:
        header = header_class(_start(path), check=False)
    except (MGHError, WrapStructError) as error:
        raise ValueError from error
    if header["version"] % 256 != 1:  # the higher bytes may hold an intent, such as "labels"
        raise ValueError
    is_unsigned = header["type"] == MGH_UNSIGNED_SHORT  # only the newest nibabel knows that type
    if is_unsigned:
        header.set_data_dtype(np.int16)
    voxels = _stored_voxels(path, header, header.get_data_offset())
    voxels = voxels.view(">u2") if is_unsigned else voxels
    return Image(_as_layers(voxels), conversion("RAS", "LPS") @ header.get_affine())


def read_nifti(path: Path) -> Image:
    """Read a NIfTI file, or either file of a NIfTI or Analyze pair."""
    from nibabel.spatialimages import HeaderDataError

    header_path = data_path = path
    if suffix(path) in PAIR_HEADER_SUFFIXES:
        (data_path,) = data_files(path)
    elif suffix(path) in PAIR_DATA_SUFFIXES:
        (header_path,) = data_files(path)
    is_pair = header_path != data_path
    try:
        header = _header(_start(header_path), is_pair)
        offset = max(header.get_data_offset(), 0 if is_pair else header.single_vox_offset)
        voxels = _scaled(_stored_voxels(data_path, header, offset), *header.get_slope_inter())
    except HeaderDataError as error:
        raise ValueError from error
    matrix, notes = _placement(header)
    return Image(_as_layers(voxels), matrix, notes=tuple(notes))


def header_extensions(path: Path) -> bytes:
    """What lies between a NIfTI file's header and its voxels. Any other file has nothing there."""
    if suffix(path) not in (".nii", ".nii.gz"):
        return b""
    try:
        header = _header(_start(path), is_pair=False)
        with _stream(path) as file:
            start = file.read(min(max(header.get_data_offset(), 0), BLOCK_BYTES))
    except (OSError, EOFError, ValueError, OverflowError, StopIteration, zlib.error):
        return b""  # reading the voxels will name the fault
    return bytes(start[header.sizeof_hdr :])


def _is_compressed(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


def _stream(path: Path) -> Any:
    return gzip.open(path) if _is_compressed(path) else path.open("rb")


def _start(path: Path) -> bytes:
    with _stream(path) as file:
        return bytes(file.read(LONGEST_HEADER))


def _header(start: bytes, is_pair: bool) -> Any:
    """The header as it is stored. nibabel's checks would mend what Slicer takes as it is."""
    import nibabel

    kinds: list[Any] = [nibabel.Nifti1Header, nibabel.Nifti2Header]
    if is_pair:
        kinds.append(nibabel.Spm2AnalyzeHeader)
    kind = next(kind for kind in kinds if kind.may_contain_header(start))
    return kind(start[: kind.sizeof_hdr], check=False)


def _stored_voxels(path: Path, header: Any, offset: int) -> Array:
    shape = tuple(map(int, header.get_data_shape()))
    dtype = header.get_data_dtype()
    require_image_size(shape)
    declared = math.prod(shape) * dtype.itemsize
    stored = path.stat().st_size
    if offset + declared > stored * (DEFLATE_RATIO if _is_compressed(path) else 1):
        raise EOFError
    is_scaled = header.get_slope_inter() not in ((None, None), (1, None), (1, 0))
    require_modest_inflation(8 * math.prod(shape) if is_scaled else declared, stored)
    content = np.empty(declared, np.uint8)
    with _stream(path) as file:
        file.seek(offset)
        for start in range(0, declared, BLOCK_BYTES):
            block = content[start : start + BLOCK_BYTES]
            if file.readinto(block) < len(block):
                raise EOFError
        while file.read(BLOCK_BYTES):  # gzip's checksum is at the end
            pass
    return content.view(dtype).reshape(shape, order="F")


def _scaled(stored: Array, slope: float | None, intercept: float | None) -> Array:
    """The values that are meant. Labels that were rescaled on saving are made whole again."""
    if slope is None or (slope == 1 and not intercept):
        return stored
    voxels = stored * np.float64(slope)
    voxels += intercept or 0
    if stored.dtype.kind in "iu" and abs(slope) < 1:
        values = np.unique(stored) * np.float64(slope) + (intercept or 0)
        # Rescaling moves a label by up to half a step, and the slope is itself rounded.
        most = abs(slope) / 2 + 1e-6 * np.abs(values).max()
        if np.abs(values - np.rint(values)).max() <= most:
            np.rint(voxels, out=voxels)
    return voxels


def _as_layers(voxels: Array) -> Array:
    is_one_volume = math.prod(voxels.shape[3:]) == 1
    return voxels.reshape(voxels.shape[:3])[None] if is_one_volume else voxels[None]


def _placement(header: Any) -> tuple[Affine, list[str]]:
    """The matrix to LPS that Slicer uses, in mm, and notes on the header."""
    pixdim = header["pixdim"][1:4].astype(float)
    spacing = np.where(pixdim == 0, 1, np.abs(pixdim))
    is_nifti = "sform_code" in header
    if is_nifti and (header["sform_code"] or header["qform_code"]):
        to_ras, notes = _chosen_form(header, spacing)
        matrix = conversion("RAS", "LPS") @ to_ras
    else:
        matrix = np.diag([*spacing, 1])
        notes = ["the header has no orientation, so left and right are unknown; it is read as LPS"]
    if (pixdim < 0).any():
        matrix[:3, :3] *= np.where(pixdim < 0, -1, 1)
        notes.append("the header's pixdim is negative; that axis is reversed, as in Slicer")
    if is_nifti:
        matrix[:3] *= UNITS_IN_MM.get(int(header["xyzt_units"]) & SPACE_UNIT_BITS, 1)
    return matrix, notes


def _chosen_form(header: Any, spacing: Vector) -> tuple[Affine, list[str]]:
    """The sform or the qform, by ITK's rule."""
    if not header["sform_code"]:
        return _qform(header, spacing), []
    sform = header.get_sform()
    lengths = np.linalg.norm(sform[:3, :3], axis=0)
    axes = sform[:3, :3] / lengths
    is_square = np.abs(axes @ axes.T - np.eye(3)).max() <= MOST_SHEAR
    if header["qform_code"]:
        qform = _qform(header, spacing)
        if not is_square:
            fault = "sheared" if np.isfinite(axes).all() else "empty"
            return qform, [f"the header's sform is {fault}; its qform is used, as in Slicer"]
        agree = np.allclose(sform, qform, atol=10 * MOST_DISAGREEMENT * spacing.min())
        uses_sform = header["sform_code"] == SCANNER_CODE
        chosen = "sform" if uses_sform else "qform"
        choice = f"the header's sform and qform differ; the {chosen} is used, as in Slicer"
        notes = [] if agree else [choice]
        if not uses_sform:
            return qform, notes
    elif is_square:
        notes = []
    else:
        return sform, ["the header's sform is sheared; it is used, though Slicer refuses it"]
    if not np.allclose(lengths, spacing, rtol=MOST_DISAGREEMENT, atol=0):
        sform[:3, :3] = axes * spacing
        notes.append("the header's sform and pixdim differ; pixdim sizes the voxels, as in Slicer")
    return sform, notes


def _qform(header: Any, spacing: Vector) -> Affine:
    """NIfTI's method 2. A quaternion that was rounded to over unit length is a half turn."""
    from nibabel.quaternions import quat2mat

    vector = np.array([header[f"quatern_{name}"] for name in "bcd"], dtype=float)
    rest = 1 - vector @ vector
    rotation = quat2mat([math.sqrt(rest) if rest > 1e-7 else 0, *vector])
    handedness = -1 if header["pixdim"][0] < 0 else 1
    origin = np.array([header[f"qoffset_{axis}"] for axis in "xyz"], dtype=float)
    return affine(rotation * spacing * [1, 1, handedness], origin)
