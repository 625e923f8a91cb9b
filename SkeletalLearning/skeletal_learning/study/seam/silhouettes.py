"""How cases lie in the scanner, judged from their surfaces and not from their grids.

A round organ's grid has arbitrary axes, and its surface does not. So each surface is blurred onto a
small lattice, its silhouette. A wrong header or a mirrored file swaps and reverses axes, which only
reorders the lattice: those are the 48 frames that a case is tried in.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from ...geometry.arrays import Array, Indices, Mask, Points, Scalars
from .procrustes import MIRROR

NODES = 7  # along each axis of the lattice,
REACH = 1.35  # out to this many root mean square radii
BLUR = 0.3  # in the same radii
CLEAR = 1.25  # an orientation is accepted if its error is this many times below the next best's,
OVERRULING = 1.5  # and this many times below, if it is to overrule the scanner or the table
CLUSTER_SHARE = 0.08  # of a cohort: so many cases in one frame are a cluster,
CLUSTERED_SHARE = 0.8  # if the clusters together hold so many
NEAREST_SHARE = 0.3  # of a cohort: the neighbours of one case that give the first mean
ROUNDS = 4
NOISE = 0.02  # of a silhouette's length: distances that differ by less are equal

# Every way to match three axes to three others.
_TURNS = Rotation.create_group("O").as_matrix().round()
TURNS = _TURNS[np.argsort(-np.trace(_TURNS, axis1=1, axis2=2), kind="stable")]  # none comes first
FRAMES = np.concatenate([TURNS, TURNS @ MIRROR[:3, :3]])
AS_SCANNED = 0
LEFT_FOR_RIGHT = len(TURNS)


def _orders() -> Indices:
    """For each frame, the nodes (frames, nodes) that give the silhouette of a case moved by it."""
    nodes = np.indices((NODES,) * 3).reshape(3, -1).T - NODES // 2
    sources = (nodes @ FRAMES).astype(np.intp) + NODES // 2
    return sources @ NODES ** np.arange(3)[::-1]


ORDERS = _orders()


def silhouette(points: Points, areas: Scalars) -> Scalars:
    """A surface's density at the lattice's nodes. It lies about the origin, and is of unit size."""
    x, y, z = np.exp(-(((points.T[..., None] - np.linspace(-REACH, REACH, NODES)) / BLUR) ** 2) / 2)
    planes = (x[:, :, None] * y[:, None]).reshape(len(points), -1)
    density = (planes.T @ (areas[:, None] * z)).ravel()
    return density / np.linalg.norm(density)


@dataclass(frozen=True, eq=False)
class Frames:
    """How far each case's silhouette is from a typical one, in each frame: (cases, frames)."""

    distances: Array

    @classmethod
    def against(cls, typical: Scalars, silhouettes: Array) -> Frames:
        """For silhouettes (cases, nodes) as they lie in the scanner."""
        return cls(cdist(silhouettes, typical[np.argsort(ORDERS)]) + NOISE)

    @classmethod
    def of_cohort(cls, silhouettes: Array) -> Frames:
        """Against the mean of the largest cluster, in which no case is compared with itself."""
        between = cdist(silhouettes, silhouettes)
        nearest = np.argsort(between)[:, : 1 + int(np.ceil(NEAREST_SHARE * (len(between) - 1)))]
        central = np.take_along_axis(between, nearest, 1).mean(1).argmin()
        members = np.isin(np.arange(len(between)), nearest[central])
        for _ in range(ROUNDS):
            chosen = cls.against(silhouettes[members].mean(0), silhouettes).chosen
            members = chosen == np.bincount(chosen).argmax()
        frames = cls.against(silhouettes[members].mean(0), silhouettes)
        for case in np.flatnonzero(members) if members.sum() > 1 else ():
            others = (silhouettes[members].sum(0) - silhouettes[case]) / (members.sum() - 1)
            frames.distances[case] = cls.against(others, silhouettes[case, None]).distances[0]
        return frames

    @property
    def best(self) -> Indices:
        """Each case's frame."""
        return self.distances.argmin(1)

    @property
    def advantages(self) -> Scalars:
        """How many times better each case matches in that frame than as it was scanned."""
        return self.distances[:, AS_SCANNED] / self.distances.min(1)

    @property
    def chosen(self) -> Indices:
        """Each case's best frame, if that is clearly better than the one that it was scanned in."""
        return np.where(self.advantages > CLEAR, self.best, AS_SCANNED)

    @cached_property
    def has_second_cluster(self) -> bool:
        """Whether many cases clearly lie in one other way, and the rest are not in any pose."""
        sizes = np.bincount(self.chosen)[self.chosen]
        is_clustered = sizes >= max(2, CLUSTER_SHARE * len(sizes))
        others = self.advantages[is_clustered & (self.chosen != AS_SCANNED)]
        is_clear = len(others) > 0 and np.median(others) > OVERRULING
        return bool(is_clear and is_clustered.mean() >= CLUSTERED_SHARE)

    @cached_property
    def lie_otherwise(self) -> Mask:
        """The cases that are not in the typical frame. Less evidence will do in a cluster."""
        return self.advantages > (CLEAR if self.has_second_cluster else OVERRULING)

    @property
    def share_the_pose(self) -> Mask:
        """The cases that lie as the typical one does, or as its mirror image would."""
        frames = np.where(self.lie_otherwise, self.best, AS_SCANNED)
        distances = np.take_along_axis(self.distances, frames[:, None], 1)[:, 0]
        is_no_chance = CLEAR * distances < np.median(self.distances, axis=1)
        return is_no_chance & ~self.are_turned

    @property
    def are_turned(self) -> Mask:
        """The cases that lie otherwise, and not merely with left and right exchanged."""
        return self.lie_otherwise & (self.best != LEFT_FOR_RIGHT)
