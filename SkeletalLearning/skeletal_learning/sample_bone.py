"""Scans of a generated bone with a blade, a ring and a knob, and a thinning of the blade."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import logsumexp

from .geometry.arrays import Matrix3, Points, Scalars, norm
from .geometry.spaces import affine
from .io.markups import Landmarks
from .sample import SampleScan

PEOPLE = 16
VOXEL = 0.9  # mm
REACH = 54  # mm: of a scan, from the bone's middle
BLEND = 1.2  # mm, over which two parts run into each other
THIN_PLACE = np.array([0.0, 20, 0])  # the middle of the blade
THINNING = 1.5  # mm of its thickness, there
THIN_RADIUS = 7.0  # mm: the Gaussian's deviation
LANDMARKS = Landmarks(
    ["blade tip", "ring tip", "knob", "spur"],
    np.array([[0.0, 41, 0], [0, -37.5, 0], [17, -2, 13], [-22, -4, 0]]),
)


@dataclass(frozen=True, eq=False)
class Bone:
    """One person's: the built-in bone, bent, stretched and turned.

    Attributes:
        bend: How far its ends rise, in mm for each mm squared along it.
        linear: The stretch and the turn.
        thinning: In mm, at `THIN_PLACE`.
    """

    bend: float
    linear: Matrix3
    thinning: float = 0.0

    @classmethod
    def drawn(cls, random: np.random.Generator, thinning: float = 0.0) -> Bone:
        """One of a population."""
        turn = Rotation.from_rotvec(random.normal(0, 0.1, 3)).as_matrix()
        return cls(random.normal(0, 0.001), turn * random.normal(1, [0.05, 0.04, 0.02]), thinning)

    def placed(self, points: Points) -> Points:
        """Where points of the built-in bone are in this one."""
        return (points + self.bend * points[..., 1:2] ** 2 * [0, 0, 1]) @ self.linear.T

    def holds(self, points: Points) -> Scalars:
        """Whether each point is inside."""
        points = points @ np.linalg.inv(self.linear).T
        points[..., 2] -= self.bend * points[..., 1] ** 2
        thinning = self.thinning * np.exp(-(norm(points - THIN_PLACE) ** 2) / (2 * THIN_RADIUS**2))
        return distances(points) + thinning / 2 < 0

    def scan(self, row: dict[str, object]) -> SampleScan:
        """Its label map."""
        corner = np.array([0.7, 1, 0.5]) * -REACH
        nodes = np.moveaxis(np.indices((-2 * corner / VOXEL).astype(int)), 0, -1)
        return SampleScan(
            row, self.holds(corner + VOXEL * nodes), affine(VOXEL * np.eye(3), corner)
        )


def distances(points: Points) -> Scalars:
    """About how far each point is outside the built-in bone."""
    x, y, z = np.moveaxis(points, -1, 0)
    parts = [
        np.hypot(np.maximum(np.hypot(x, y - 20) - 18, 0), z) - 3,  # the blade
        np.hypot(np.hypot(x, y + 22) - 12, z) - 3.5,  # the ring
        _from_rod(points, (0, -9, 0), (0, 2, 0)) - 5,  # the neck
        _from_rod(points, (2, -2, 0), (13, -2, 10)) - 5,  # the knob
        _from_rod(points, (0, -4, 0), (-19, -4, 0)) - 3,  # the spur
    ]
    return -BLEND * logsumexp(np.array(parts, dtype=np.float32) / -BLEND, axis=0)


def _from_rod(points: Points, start: tuple[int, ...], end: tuple[int, ...]) -> Scalars:
    along = np.subtract(end, start)
    shares = np.clip((points - start) @ along / (along @ along), 0, 1)
    return norm(points - start - shares[..., None] * along)


def sample_bones(people: int = PEOPLE, seed: int = 0) -> Iterator[tuple[Bone, dict[str, object]]]:
    """Controls and patients in turn, each with their row of the table."""
    random = np.random.default_rng(seed)
    for number in range(people):
        is_patient = number % 2
        row: dict[str, object] = {
            "subject": f"sub-{number + 1:02}",
            "group": ("control", "patient")[is_patient],
            "age": int(random.integers(50, 85)),
        }
        yield Bone.drawn(random, is_patient * THINNING), row
