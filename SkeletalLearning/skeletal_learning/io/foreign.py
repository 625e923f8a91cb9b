"""Formats that people bring and that we do not read, each with the way to convert it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError


class ForeignFormat(NamedTuple):
    """A format's name, and what to do with its files."""

    name: str
    remedy: str

    def refusal(self) -> InputError:
        """The error for one file."""
        return InputError(f"{self.name} files are not supported; {self.remedy}")


DICOM = ForeignFormat("DICOM", "load them in Slicer, and save the segmentation as .seg.nrrd")
MINC = ForeignFormat("MINC", "convert them to NIfTI with mnc2nii")
MNI_OBJ = ForeignFormat("MNI .obj", "convert them to .vtk with VTK's vtkMNIObjectReader")
TETRAHEDRAL = ForeignFormat("tetrahedral mesh", "convert them to .vtu with `meshio convert`")
FREESURFER = ForeignFormat("FreeSurfer surface", "convert them to GIFTI with mris_convert")
BY_ENDING = {
    (".dcm", ".dicom", ".ima"): DICOM,
    (".mnc", ".mnc.gz"): MINC,
    (".msh", ".mesh", ".meshb", ".node", ".ele", ".inp"): TETRAHEDRAL,
    (".pial", ".white"): FREESURFER,
}


def foreign_format(path: Path) -> ForeignFormat | None:
    """The format of a file that we do not read, if we know it. DICOM often has no extension."""
    for endings, known in BY_ENDING.items():
        if path.name.lower().endswith(endings):
            return known
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return DICOM if file.read(132)[128:] == b"DICM" else None
    return None
