"""The representations that a study can have. Only this module knows which there are."""

from __future__ import annotations

from pathlib import Path

from ..io.names import MESH_SUFFIXES, suffix
from .options import StudyOptions
from .seam.protocols import Representation
from .seam.template import Template

NAMES = ("srep", "surface")


def representation_of(settings: StudyOptions, template: Template | None = None) -> Representation:
    """That of a study with these settings. Until the choice is made, "auto" tries s-reps."""
    if settings.representation == "surface":
        from .surfaces.representation import Surfaces

        return Surfaces(settings.scale, template)
    from .sreps.representation import SReps

    return SReps(settings)


def name_of_template(path: Path) -> str:
    """The representation that a file which is given as the template belongs to."""
    return "surface" if suffix(path) in MESH_SUFFIXES else "srep"
