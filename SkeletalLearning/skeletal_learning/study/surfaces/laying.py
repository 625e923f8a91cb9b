"""Laying one template on cases: the pose, the smooth field, and the last steps onto the surface."""

from __future__ import annotations

from dataclasses import dataclass

from ...geometry.arrays import Array, Cloud, Matrix3, Points
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches, cube_side
from .frames import UnitSurface, unit_patches
from .registration import FINE_ROUNDS, Registration

SAMPLES_A_VERTEX = 1.6


@dataclass(frozen=True, eq=False)
class Laid:
    """A template on a case, in the frame in which the two lie alike.

    Attributes:
        case: The case in that frame.
        samples: Points of its surface.
        coefficients: The field's.
        carried: The template's vertices under the field,
        landed: and those on the case's surface.
    """

    case: UnitSurface
    samples: Patches
    coefficients: Array
    carried: Points
    landed: Points


class Layer:
    """Holds all that depends on the template alone."""

    def __init__(self, template: Mesh) -> None:
        self.template = UnitSurface.of(template)
        self.registration = Registration(self.template)

    def laid(self, surface: Mesh, draft: Cloud, matrix: Matrix3, rounds: int = FINE_ROUNDS) -> Laid:
        """On a case that this rotation or mirroring takes to about the template's pose."""
        matrix = self.registration.settled(unit_patches(draft), matrix)
        case = UnitSurface.of(surface, matrix.T)
        count = len(self.template.mesh.vertices)
        samples = case.sampled(int(SAMPLES_A_VERTEX * count))
        fine = samples.merged(cube_side(case.mesh.area, 2 * count))[0]
        coefficients = self.registration.coefficients(case.coarse(fine), fine, rounds)
        carried = self.registration.carried(coefficients)
        return Laid(
            case, samples, coefficients, carried, self.registration.landed(carried, samples)
        )
