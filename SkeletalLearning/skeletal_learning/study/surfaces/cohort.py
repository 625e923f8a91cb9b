"""The drafts of a study's surfaces, and how they lie on a template."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.arrays import Array, Indices, Scalars
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches
from ...sides import Side
from ..seam.orientation import CohortEvidence, best_matches, orient_cases
from ..seam.procrustes import MIRROR
from ..seam.protocols import DraftedCase
from ..seam.silhouettes import Frames, silhouette
from ..seam.survey import hands_of
from ..seam.template import Orientation, Template
from .frames import UnitSurface, centre_and_size, unit_patches
from .pose_search import PoseSearch


def mesh_of(template: Template) -> Mesh:
    """A template's mesh."""
    return Mesh(template.points, template.arrays["faces"])


@dataclass(frozen=True, eq=False)
class Cohort:
    """Some drafted cases, for a template of this side."""

    drafts: Sequence[DraftedCase]
    side: Side
    sides_are_alike: bool = False

    @cached_property
    def hands(self) -> Array:
        """1 for a case of the template's hand, -1 for a mirror image, and 0 if that is unknown."""
        return hands_of([draft.case.side for draft in self.drafts], self.side, self.sides_are_alike)

    @cached_property
    def sizes(self) -> Scalars:
        """Their root mean square radii."""
        return np.array([centre_and_size(draft.points)[1] for draft in self.drafts])

    @cached_property
    def silhouettes(self) -> Array:
        """As they lie in the scanner, with the other side mirrored."""
        shapes = map(self.on_own_side, range(len(self.drafts)))
        return np.array([silhouette(shape.points, shape.weights) for shape in shapes], "f4")

    def on_own_side(self, row: int) -> Patches:
        """A case's unit patches, mirrored if it is known to be of the other side."""
        patches = unit_patches(self.drafts[row].points)
        return patches.turned(MIRROR[:3, :3]) if self.hands[row] < 0 else patches

    def only(self, rows: Indices) -> Cohort:
        """Some of the cases."""
        return replace(self, drafts=[self.drafts[row] for row in rows])

    def matches(self, template: Template, rows: Iterable[int] | None = None) -> Iterator[Array]:
        """The `best_matches` of some cases, or of all."""
        search = PoseSearch(UnitSurface.of(mesh_of(template)), template.from_scanner)
        for row in range(len(self.drafts)) if rows is None else rows:
            yield best_matches(search.candidates(unit_patches(self.drafts[row].points)), template)

    def frames(self, template: Template) -> Frames | None:
        """How the cases lie against a template that has a pose in the scanner."""
        if template.from_scanner is None:
            return None
        mesh = UnitSurface.of(mesh_of(template), template.from_scanner).mesh
        return Frames.against(silhouette(mesh.vertices, mesh.vertex_areas), self.silhouettes)

    def oriented(
        self, template: Template, matches: Sequence[Array], scale: bool
    ) -> tuple[list[Orientation], Template]:
        """How each case lies on the template, which is returned with its usual misfit."""
        evidence = CohortEvidence(
            self.hands,
            self.sizes,
            typical=np.ones(len(self.drafts), dtype=bool),
            frames=self.frames(template),
            axes=UnitSurface.of(mesh_of(template)).principal_axes,
        )
        labellings = [draft.case.labelling for draft in self.drafts]
        return orient_cases(evidence, template, matches, labellings, scale)
