"""Opening any stored result."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING

from .errors import InputError
from .io.names import POINTS_SUFFIX, RBF_SUFFIX, SREP_SUFFIX
from .io.storage import PathLike

if TYPE_CHECKING:
    from .points.model import SkeletalPoints
    from .rbf.model import RbfShape
    from .srep.model import SRep
    from .study.model import Study

CLASSES = {SREP_SUFFIX: "SRep", POINTS_SUFFIX: "SkeletalPoints", RBF_SUFFIX: "RbfShape"}


def stored_class(path: PathLike) -> str | None:
    """The name of the class that a file of this name holds, if any."""
    return next(
        (name for ending, name in CLASSES.items() if os.fspath(path).lower().endswith(ending)), None
    )


def load(path: PathLike) -> SRep | SkeletalPoints | RbfShape | Study:
    """Read what a result's `save` wrote, an s-rep of SlicerSALT's, or a study's folder. The result is in LPS."""
    name = "Study" if os.path.isdir(path) else stored_class(path)
    if name is None:
        raise InputError(
            f"{os.path.basename(path)} is not a stored result: its name does not end in {', '.join(CLASSES)}"
        )
    return getattr(import_module(__package__), name).load(path)
