"""Opening any stored result."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import InputError
from .io.storage import PathLike
from .norms.options import NORMS_SUFFIX
from .results import KINDS, Result, kind_of_file

if TYPE_CHECKING:
    from .norms.model import Norms
    from .study.finished.model import Studies, Study


def load(path: PathLike) -> Result | Study | Studies | Norms:
    """Read what any `save` wrote, an s-rep of SlicerSALT's, or a study's folder, in LPS."""
    if os.path.isdir(path):
        from .study.folder.manifest import read_folder

        return read_folder(Path(path))
    if os.fspath(path).endswith(NORMS_SUFFIX):
        from .norms.file import read_norms

        return read_norms(path)
    return load_result(path)


def load_result(path: PathLike) -> Result:
    """Read an s-rep, skeletal points, an RBF model or a thickness map, in LPS."""
    from .local_thickness.model import ThicknessMap
    from .points.model import SkeletalPoints
    from .rbf.model import RbfShape
    from .srep.model import SRep

    for result_class in (SRep, SkeletalPoints, RbfShape, ThicknessMap):
        if result_class.kind == kind_of_file(path):
            return result_class.load(path)
    endings = ", ".join(kind.own_suffix for kind in KINDS.values())
    name = os.path.basename(path)
    raise InputError(f"{name} is not a stored result: its name does not end in {endings}")
