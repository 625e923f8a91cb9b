"""What a cohort's poses and hands say as a whole, before any case is judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ...errors import listed
from ...findings import Finding
from ...geometry.arrays import Array, Scalars
from ...grouping import sampling_step
from ...sides import Side
from .silhouettes import AS_SCANNED, CLEAR, LEFT_FOR_RIGHT, Frames
from .template import Template

SURVEYED = 300  # cases; the clusters of a larger cohort are found among so many
COMMON_POSE_SHARE = 0.7  # of a cohort: so many cases must lie alike,
ENOUGH = 8  # and be at least so many, if their shapes would fit in other poses too
LEAST_OF_A_SIDE = 3  # cases; fewer that have the other's hand are taken for mistakes in the table

SIDES_ARE_ALIKE = Finding(
    "run.sides",
    "check",
    "the left and the right cases have the same hand, as if one side's files had been mirrored "
    "already, so none was mirrored here; which way is lateral is not known",
)


def template_side(sides: Sequence[Side]) -> Side:
    """The left, unless every case that has a side is of the right."""
    return min(filter(None, sides), default="")


def hands_of(sides: Sequence[Side], side: Side, are_alike: bool) -> Array:
    """1 for a case of the template's hand, -1 for a mirror image, and 0 if that is unknown."""
    other_side = 1 if are_alike else -1
    return np.array([(1 if own == side else other_side) if own else 0 for own in sides])


def cohort_frames(silhouettes: Array) -> Frames:
    """How the cases lie against the cohort's largest cluster."""
    if len(silhouettes) <= SURVEYED:
        return Frames.of_cohort(silhouettes)
    some = silhouettes[:: sampling_step(len(silhouettes), SURVEYED)]
    return Frames.against(_typical(some), silhouettes)


def _typical(silhouettes: Array) -> Scalars:
    lie_alike = ~Frames.of_cohort(silhouettes).lie_otherwise
    return silhouettes[lie_alike | ~lie_alike.any()].mean(0)


def sides_are_alike(
    hands: Array, silhouettes: Array, mirror_advantages: Callable[[], Sequence[float]]
) -> bool:
    """Whether the other side's cases have the hand of the template's side.

    Their shapes must say so clearly, or lean that way while they also lie alike unmirrored.
    `mirror_advantages` gives how many times better some of one side match the other when mirrored.
    """
    sides = [hands > 0, hands < 0]
    if min(side.sum() for side in sides) < LEAST_OF_A_SIDE:
        return False
    this, other = (silhouettes[side][:SURVEYED] for side in sides)
    frames = Frames.against(_typical(this), other)
    if np.mean(frames.share_the_pose & (frames.chosen == AS_SCANNED)) >= COMMON_POSE_SHARE:
        return False  # mirrored as the table says, they lie as the template's side does
    as_told, unmirrored = frames.distances[:, [AS_SCANNED, LEFT_FOR_RIGHT]].T
    lie_alike = np.median(as_told / unmirrored) > CLEAR
    return bool(np.median(mirror_advantages()) < (1 if lie_alike else 1 / CLEAR))


def cohort_findings(
    frames: Frames, hands: Array, template: Template, ids: Sequence[str]
) -> list[Finding]:
    """What the user must hear of the cases' hands and poses as a whole."""
    findings = [SIDES_ARE_ALIKE] * template.sides_are_alike
    others = frames.lie_otherwise & (frames.are_turned | (hands != 0))
    if frames.has_second_cluster and others.sum() > 1:
        message = (
            f"the cases fall into clusters: {others.sum():,} of {len(ids):,} "
            f"lie turned or mirrored against the rest ({listed(list(compress(ids, others)), 4)}); "
            "were they saved in another space, or mirrored already?"
        )
        findings.append(Finding("run.poses", "check", message))
    return findings
