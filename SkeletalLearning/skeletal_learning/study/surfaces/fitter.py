"""The fitter of a study's surfaces. `Fitter` says what each member is for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...findings import Finding
from ...geometry.arrays import Cloud
from ...geometry.mesh import Mesh
from ...geometry.neighbours import tree
from ...geometry.polydata import from_polydata
from ...geometry.remeshing import even_mesh
from ...geometry.spaces import conversion
from ...io.mesh_files import read_polydata
from ...io.names import MESH_SUFFIXES, suffix
from ...io.storage import file_digest
from ...network.weights_file import weights_path
from ...surface.loading import Accepted, load_surface
from ...surface.model import Surface
from ..seam.fit import Fit
from ..seam.protocols import DraftedCase, MatchStore, kept_matches
from ..seam.survey import cohort_findings, cohort_frames, template_side
from ..seam.template import Orientation, OrientedCase, Template
from .cohort import Cohort
from .fitting import finish_cases
from .frames import draft_of
from .template import adopted, find_template, is_symmetric, vertex_count, with_mesh

OWN_VERTICES = (1000, 16_000)  # a user's template keeps its vertices if they are so many


class SurfaceFitter:
    """Drafts each case as coarse patches, and then carries the cohort's mean mesh onto it."""

    accepted = Accepted(whole=True, unclosed=True)
    draft_key: object = "surface"
    fit_key: object = "surface"

    def __init__(self, scale: bool) -> None:
        self._scale = scale
        self.weights = file_digest(weights_path("points", None))

    def drafting(self) -> Callable[[Surface], Cloud]:
        return lambda surface: draft_of(surface.mesh)

    def read_template(self, path: Path) -> Template:
        mesh = load_surface(path, **asdict(self.accepted)).mesh
        if not OWN_VERTICES[0] <= len(mesh.vertices) <= OWN_VERTICES[1]:
            mesh = even_mesh(mesh, vertex_count(mesh))
        elif suffix(path) in MESH_SUFFIXES:
            mesh = _in_order_of(path, mesh)
        return with_mesh(Template(mesh.vertices), mesh)

    def oriented(
        self, drafts: Sequence[DraftedCase], template: Template | None, store: MatchStore
    ) -> tuple[Template, list[Orientation], list[Finding]]:
        """An excluded visit has no say in the template, which would move the other visits."""
        cases = [draft.case for draft in drafts]
        cohort = Cohort(drafts, template_side([case.side for case in cases]))
        rows = np.flatnonzero([not case.is_an_excluded_visit for case in cases])
        counting = cohort.only(rows) if 0 < len(rows) < len(cases) else cohort
        template = adopted(template, counting) if template else find_template(counting)
        if (cohort.side, False) != (template.side, template.sides_are_alike):
            cohort = Cohort(drafts, template.side, template.sides_are_alike)
        keys = [draft.key for draft in drafts]
        matches = kept_matches(store, template, keys, partial(cohort.matches, template))
        if not template.usual_misfit:
            template = replace(template, is_symmetric=is_symmetric(template, matches))
        orientations, template = cohort.oriented(template, matches, self._scale)
        frames = cohort.frames(template) or cohort_frames(cohort.silhouettes)
        ids = [case.id for case in cases]
        return template, orientations, cohort_findings(frames, cohort.hands, template, ids)

    def finished(self, cases: Sequence[OrientedCase], template: Template) -> list[Fit]:
        return finish_cases(cases, template)


def _in_order_of(path: Path, clean: Mesh) -> Mesh:
    """Cleaning sorts a mesh's vertices. If it kept them all, they get the file's order again."""
    polydata, space = read_polydata(path)
    given = from_polydata(polydata).transformed(conversion(space, "LPS")).vertices
    order = tree(clean.vertices).query(given)[1]
    if not np.array_equal(np.sort(order), np.arange(len(clean.vertices))):
        return clean
    return Mesh(clean.vertices[order], np.argsort(order)[clean.faces])
