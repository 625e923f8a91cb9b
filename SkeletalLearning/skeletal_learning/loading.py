"""Opening any stored result."""

from __future__ import annotations

from pathlib import Path

from .errors import InputError
from .io.names import SREP_SUFFIX, suffix
from .srep.model import SRep
from .storage import PathLike


def load(path: PathLike) -> SRep:
    """Read what a result's `save` wrote, or an s-rep of SlicerSALT's. The result is in LPS."""
    if suffix(Path(path)) == SREP_SUFFIX:
        return SRep.load(path)
    raise InputError(f"{Path(path).name} is not a stored result: its name does not end in {SREP_SUFFIX}")
