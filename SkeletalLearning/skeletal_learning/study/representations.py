"""The representations that a study can have. Only this module knows which there are."""

from __future__ import annotations

from .options import StudyOptions
from .seam.protocols import Representation
from .sreps.representation import SReps


def representation_of(settings: StudyOptions) -> Representation:
    """That of a study with these settings."""
    return SReps(settings)
