"""The versions and the weights that a methods section names."""

from __future__ import annotations

import platform
from importlib import import_module

from ..io.storage import file_digest
from ..network.weights_file import weights_path
from ..version import __version__
from .options import StudyOptions


def provenance(settings: StudyOptions) -> dict[str, str]:
    """Each name, with its version."""
    from vtkmodules.vtkCommonCore import vtkVersion

    weights_digest = file_digest(weights_path("srep", settings.model))[:16]
    return {
        "SkeletalLearning": __version__,
        "Python": platform.python_version(),
        "VTK": vtkVersion.GetVTKVersion(),
        **{name: str(import_module(name).__version__) for name in ("numpy", "scipy")},
        "weights": f"{settings.model or 'shipped'}, SHA-256 {weights_digest}",
    }
