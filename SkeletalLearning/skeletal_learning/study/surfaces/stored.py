"""A surface as a study's `Fit`, and that fit's stored form."""

from __future__ import annotations

from collections.abc import Callable
from sys import intern
from typing import Any

from ...findings import Finding
from ...geometry.arrays import Array, Faces, norm
from ...geometry.mesh import Mesh
from ...points.model import SkeletalPoints
from ...records import from_fields
from ..seam.fit import Fit, Shape
from ..seam.procrustes import MIRROR
from ..seam.protocols import Stored
from .model import FittedSurface
from .quality import SurfaceQuality


def native_surface(faces: Faces, fit: Fit) -> FittedSurface:
    """A fit's shape on its input."""
    mesh = Mesh(fit.points, faces)
    mesh = mesh.transformed(MIRROR) if fit.mirrored else mesh
    if "thickness" not in fit.arrays:
        return FittedSurface(mesh)
    spokes = fit.arrays["spokes"]
    skeleton = SkeletalPoints(fit.arrays["centres"], norm(spokes), spokes, "LPS")
    return FittedSurface(mesh, fit.thickness.astype(float), skeleton)


def stored(fit: Fit) -> Stored:
    """The header and the arrays of its file."""
    header = {
        "quality": dict(fit.quality.figures()),
        "findings": [finding.record() for finding in fit.quality.findings],
        "mirrored": fit.mirrored,
        "measures": fit.measures,
    }
    return header, dict(fit.arrays)


def restored(
    header: dict[str, Any], arrays: dict[str, Array], native: Callable[[Fit], Shape]
) -> Fit:
    """The inverse of `stored`."""
    findings = tuple(map(Finding.from_record, header["findings"]))
    quality = from_fields(SurfaceQuality, header["quality"], findings=findings)
    measures = {intern(name): value for name, value in header["measures"].items()}
    return Fit(quality, measures, header["mirrored"], arrays, native)
