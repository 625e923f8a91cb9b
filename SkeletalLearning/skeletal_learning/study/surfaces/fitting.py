"""Fitting the mean mesh to one case, or to all the visits of one subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from ...errors import InputError
from ...findings import Finding
from ...geometry.arrays import Array, Points, dot
from ...geometry.cleaning import with_holes_closed
from ...geometry.distance import ClosestPoints
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...geometry.pose import kabsch_rotation
from ...io.storage import array_digest
from ...surface.model import PosedSurface
from ...surface.parts import MOST_PATCHED, hole_findings
from ..seam.fit import Fit
from ..seam.misses import Misses
from ..seam.procrustes import MIRROR
from ..seam.template import OrientedCase, Template
from ..seam.visits import shared_shapes
from .cohort import mesh_of
from .interior import Interior
from .laying import Layer
from .measures import measures
from .pictures import case_picture, pattern
from .quality import MISSED, SurfaceQuality, judged
from .registration import LANDING_FACING
from .stored import native_surface

FULLY_MISSED = 1.5 * MISSED  # is drawn in full red
RIGID_POINTS = 50  # of the shared mesh are kept, by which the visits are aligned as one
REACHING_ROUNDS = 3
LEAST_COSINE = 0.5  # between a vertex's line and the surface's normal, in a step along that line
SHARED_MESH = Finding("case.shared_sheet", "note", "it shares a mesh with its other visits")
UNMATCHED_VISIT = Finding(
    "case.visit",
    "check",
    "it could not be matched to the subject's other visits, so it was fitted alone",
)

_layers: dict[str, Layer] = {}


def finish_cases(cases: Sequence[OrientedCase], template: Template) -> list[Fit]:
    """The fits of one case, or of a subject's visits, in correspondence with the template."""
    fitters = [_CaseFitter(case, template) for case in cases]
    usable = [fitter for fitter in fitters if fitter.quality.verdict != "failed"]
    if len(usable) > 1:
        surfaces = [fitter.posed for fitter in usable]
        for fitter, shared in zip(
            usable, shared_shapes(surfaces, [each.points for each in usable])
        ):
            fitter.share(shared)
    return [fitter.finished() for fitter in fitters]


def _layer(template: Template) -> Layer:
    """A worker keeps the last template's, which takes as long to make as a fit does."""
    key = array_digest(template.points)
    if key not in _layers:
        _layers.clear()
        _layers[key] = Layer(mesh_of(template))
    return _layers[key]


class _CaseFitter:
    """Works in the frame in which the case lies as the template does, and is of unit size."""

    def __init__(self, case: OrientedCase, template: Template) -> None:
        self._template = template
        self._layer = _layer(template)
        self._orientation = case.orientation
        self._flip = MIRROR if case.orientation.mirrors else np.eye(4)
        self._is_closed = "centres" in template.arrays
        self._surface = case.surface
        self._findings = [*case.surface.findings, *case.orientation.findings]
        if self._is_closed:
            self._close()
        self._laid = self._layer.laid(self._surface.mesh, case.draft, case.orientation.matrix)
        self._closest = ClosestPoints(self._laid.case.mesh)
        self._fit = Mesh(self._laid.landed, template.arrays["faces"])
        self._shared: dict[str, Array] = {}
        self.quality = self._judged()

    def _close(self) -> None:
        """The study's shapes are closed, so an open one must be too."""
        mesh = with_holes_closed(self._surface.mesh)
        share = mesh.area / self._surface.mesh.area - 1
        if share > MOST_PATCHED:
            raise InputError(
                "the mesh is open, or much of it is missing, and the others are closed"
            )
        if mesh is not self._surface.mesh:
            self._surface = replace(self._surface, mesh=mesh)
            self._findings += hole_findings(share)

    def _judged(self) -> SurfaceQuality:
        laid = self._laid
        template = self._layer.template.mesh
        carried = Mesh(laid.carried, template.faces)
        return judged(self._fit, template, carried, self._closest, laid.samples, laid.case.size)

    @property
    def points(self) -> Points:
        """The fit's vertices where the case lies, after any mirroring."""
        return self._laid.case.to_world(self._fit.vertices) @ self._flip[:3, :3]

    @cached_property
    def posed(self) -> PosedSurface:
        """The case, in the space of `points`."""
        mesh = self._surface.mesh.transformed(self._flip)
        return PosedSurface.of(replace(self._surface, mesh=mesh))

    def share(self, shared: Points | None) -> None:
        """Reach the surface from the mesh that the visits share, along that mesh's normals."""
        if shared is None:
            self._findings.append(UNMATCHED_VISIT)
            return
        case = self._laid.case
        samples = self._laid.samples
        start = Mesh(case.to_unit(shared @ self._flip[:3, :3]), self._fit.faces)
        vertices, lines = start.vertices, start.vertex_normals
        index = tree(samples.lifted(LANDING_FACING))
        for _ in range(REACHING_ROUNDS):
            nearest = index.query(np.hstack([vertices, LANDING_FACING * lines]))[1]
            normals = samples.normals[nearest]
            gaps = dot(samples.points[nearest] - vertices, normals)
            vertices = vertices + (gaps / dot(lines, normals).clip(LEAST_COSINE))[:, None] * lines
        self._fit = Mesh(vertices, start.faces)
        self._shared = {"shared": shared[:: 1 + len(shared) // RIGID_POINTS]}
        self._findings.append(SHARED_MESH)
        self.quality = self._judged()

    def finished(self) -> Fit:
        """With its thickness, its skeleton, its measures and its picture."""
        case = self._laid.case
        template = self._layer.template
        turn = kabsch_rotation(template.mesh.vertices, self._fit.vertices)
        axes = turn.T @ template.principal_axes
        colours = pattern(template.mesh.vertices @ template.principal_axes)
        misses = Misses.of(case.mesh, self._fit, None, FULLY_MISSED)
        missed = case.to_world(misses.points) @ self._flip[:3, :3], case.size * misses.distances
        picture = case_picture(misses, self._fit, colours, axes.T, self._is_closed)
        arrays = {
            "points": self.points,
            "picture": np.frombuffer(picture, np.uint8),
            "missed": np.column_stack(missed).astype(np.float32),
            **self._shared,
        }
        if self._is_closed:
            arrays |= self._interior()
        native = self._fit.transformed(case.matrix)
        return Fit(
            self.quality.with_findings(self._findings),
            measures(self._surface, native, case.axes @ axes, arrays.get("thickness")),
            self._orientation.mirrors,
            arrays,
            partial(native_surface, self._fit.faces),
        )

    def _interior(self) -> dict[str, Array]:
        case = self._laid.case
        centres = self._layer.template.to_unit(self._template.arrays["centres"])
        centres = centres + self._layer.registration.field.basis(centres) @ self._laid.coefficients
        interior = Interior.of(case.mesh, self._closest, self._fit, centres)
        self._findings += interior.findings
        return {
            "thickness": (case.size * interior.thickness).astype(np.float32),
            "centres": case.to_world(interior.centres),
            "spokes": case.size * interior.spokes @ case.axes.T,
        }
