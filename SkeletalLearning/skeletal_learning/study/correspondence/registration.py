"""Fitting one case again, starting from the cohort's template."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from ...findings import Finding
from ...geometry.arrays import Array, unit
from ...geometry.icp import Icp
from ...geometry.mesh import Mesh
from ...geometry.spaces import affine, transform_points
from ...srep.grid import Grid
from ...srep.orientation import is_ambiguous, symmetry_misfits
from ...srep.refinement import refine
from ...surface.model import PosedSurface
from .template import alignment, best_turn, looks_mirrored, mirrored

SMOOTHING = (
    15  # the template follows only the broad bends of the first fit; refinement does the rest
)
APPROACH = 3
MOST_STRETCH = 1.25
CLEARLY_BETTER = 0.85
AS_GOOD = 1.0  # a quarter turn's surface distance, over that of the fit's own pose
QUARTER_TURNS = Rotation.from_rotvec(
    np.pi / 2 * np.array([[1, 0, 0], [0, 0, 1]])
).as_matrix()  # about length and up


class TemplateRegistration:
    """The ways in which the template can lie on a case's surface, judged by the surface itself.

    All is canonically posed.

    Where width is close to thickness, or to length, a fit's own sheet can lie either way, so its
    control_points cannot tell.
    """

    def __init__(self, grid: Grid, template: Array, first: Array, posed: PosedSurface) -> None:
        self.grid = grid
        self.template = template
        self.posed = posed
        self.misfits = symmetry_misfits(grid, first, template)
        self.first = first[grid.symmetries[self.misfits.argmin()]]
        self._looks_mirrored = looks_mirrored(grid, first, template)
        self._icp = Icp(posed.samples.points, posed.samples.normals)
        self._covariance = posed.mesh.covariance()
        plain, self._plain_distance = self._placed(template, self.first)
        extents = template.std(0)
        quarters = QUARTER_TURNS[: 1 + (extents[1] > 0.7 * extents[0])]
        turned = [
            self._placed(template, first[turn], quarter)
            for quarter in quarters
            for turn in grid.symmetries
        ]
        turned = [each for each in turned if _angle(each[0], plain) > np.pi / 4]
        self._quarter, self._quarter_distance = min(
            turned, key=lambda each: each[1], default=(plain, np.inf)
        )

    def _placed(self, shape: Array, onto: Array, turn: Array | None = None) -> tuple[Array, float]:
        """The matrix that lays a shape on the surface, starting from these nodes and a further turn, and what is left."""
        start = alignment(shape, onto, scale=True) @ affine(
            np.eye(3) if turn is None else turn, np.zeros(3)
        )
        tips = shape[self.grid.sheet_size :]
        inverse = np.linalg.inv(start[:3, :3])
        # Proportions are matched first, or else they would decide, and they are what turned the
        # sheet.
        ratios = (inverse @ self._covariance @ inverse.T).diagonal() / Mesh(
            tips, self.grid.boundary_faces
        ).covariance().diagonal()
        stretch = np.clip(np.sqrt(ratios), 1 / MOST_STRETCH, MOST_STRETCH)
        return self._icp(tips, start @ np.diag([*stretch, 1]), 6)

    def is_mirror_image(self) -> bool:
        """Whether the template's mirror image clearly suits both the fit and the surface better."""
        if not self._looks_mirrored:
            return False
        mirror = mirrored(self.grid, self.template)
        distance = self._placed(mirror, best_turn(self.grid, self.first, mirror)[0])[1]
        return distance < CLEARLY_BETTER * min(self._plain_distance, self._quarter_distance)

    def refit(self, refit: bool) -> tuple[Array, list[Finding]]:
        """The case's nodes in correspondence with the template, and any doubts about that."""
        ratio = self._quarter_distance / self._plain_distance
        doubts = []
        if ratio < CLEARLY_BETTER:
            remedy = ", so it was refitted from the mean" if refit else ""
            message = f"its own sheet lay a quarter turn from the cohort's{remedy}"
            doubts.append(Finding("case.quarter_turn", "check", message))
        elif (
            ratio < AS_GOOD
            or is_ambiguous(self.misfits)
            or (self._looks_mirrored and not self.is_mirror_image())
        ):
            message = "its labelling is ambiguous: another way of laying the grid matches the cohort about as well"
            doubts.append(Finding("case.ambiguous", "check", message))
        if not refit:
            return self.first, doubts
        if ratio < CLEARLY_BETTER:
            start = transform_points(self.template, self._quarter)
            approach = 2 * APPROACH
        else:
            placed = transform_points(
                self.template, alignment(self.template, self.first, scale=True)
            )
            approach = APPROACH
            start = RBFInterpolator(
                placed, self.first, kernel="linear", degree=1, smoothing=SMOOTHING
            )(placed)
        return refine(self.grid, start, self.posed.mesh, self.posed.samples, approach), doubts


def _angle(a: Array, b: Array) -> float:
    cosine = (np.sum(unit(a[:3, :3].T) * unit(b[:3, :3].T)) - 1) / 2
    return float(np.arccos(np.clip(cosine, -1, 1)))
