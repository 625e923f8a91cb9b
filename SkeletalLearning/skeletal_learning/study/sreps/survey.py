"""Looking at a cohort's poses and hands first, so that its template never blends two kinds."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress

import numpy as np

from ...errors import listed
from ...findings import Finding
from ...geometry.arrays import Mask, Scalars
from ...grouping import sampling_step
from ...sides import Side
from ..seam.silhouettes import AS_SCANNED, CLEAR, LEFT_FOR_RIGHT, Frames
from ..seam.template import Template
from .orientation import best_matches, mirror_advantage
from .pose_search import PoseSearch
from .template import (
    COMMON_POSE_SHARE,
    ENOUGH,
    Cohort,
    template_by_shape,
    template_in_scanner,
    typical_shape,
)

SURVEYED = 300  # cases; the clusters of a larger cohort are found among so many
COMPARED = 24  # cases of one side, whose shapes say which hand that side has
LEAST_OF_A_SIDE = 3  # cases; fewer that have the other's hand are taken for mistakes in the table

SIDES_ARE_ALIKE = Finding(
    "run.sides",
    "check",
    "the left and the right cases have the same hand, as if one side's files had been mirrored "
    "already, so none was mirrored here; which way is lateral is not known",
)


def find_template(cohort: Cohort, as_scanned: Mask) -> Template:
    """The typical shape of the largest cluster, lying as the cases do if they share a pose.

    `as_scanned` marks the cases that the user says to take as they lie.
    """
    if _sides_are_alike(cohort):
        cohort = replace(cohort, sides_are_alike=True)
    frames = _frames(cohort)
    is_pose_of_most = np.mean(~frames.are_turned | as_scanned) >= COMMON_POSE_SHARE
    if frames.has_second_cluster:
        template = template_in_scanner(cohort.only(~frames.lie_otherwise), None)
        return replace(template, cases=len(as_scanned), has_directions=bool(is_pose_of_most))
    shape = typical_shape(cohort)
    pose = cohort.common_pose(shape) if is_pose_of_most else None
    if pose is not None:
        return template_in_scanner(cohort, shape @ pose)
    lie_alike = as_scanned | (frames.share_the_pose & (len(as_scanned) >= ENOUGH))
    if lie_alike.mean() >= COMMON_POSE_SHARE:
        return template_in_scanner(cohort, None)
    return template_by_shape(cohort, shape)


def adopted(template: Template, cohort: Cohort) -> Template:
    """A template from elsewhere, with whatever it lacks of its side and pose from these cases."""
    if cohort.side and not template.side:
        template = replace(template, sides_are_alike=_sides_are_alike(cohort))

        def misfit(side: Side) -> float:
            of_side = cohort.for_template(replace(template, side=side))
            return float(of_side.matches(template.points)[1].min(1).sum())

        template = replace(template, side="left" if misfit("left") <= misfit("right") else "right")
    if template.from_scanner is not None or template.cases or len(cohort.shapes) < 3:
        return template
    cohort = cohort.for_template(template)
    pose = cohort.common_pose(template.points)
    if pose is None:
        frames = cohort.frames(replace(template, from_scanner=np.eye(3)))
        if frames and frames.share_the_pose.mean() >= COMMON_POSE_SHARE:
            pose = np.eye(3)
    return replace(template, from_scanner=pose)


def cohort_findings(cohort: Cohort, template: Template, ids: list[str]) -> list[Finding]:
    """What the user must hear of the cases' hands and poses as a whole."""
    findings = [SIDES_ARE_ALIKE] * template.sides_are_alike
    frames = cohort.frames(template) or _frames(cohort)
    others = frames.lie_otherwise & (frames.are_turned | (cohort.hands != 0))
    if frames.has_second_cluster and others.sum() > 1:
        message = (
            f"the cases fall into clusters: {others.sum():,} of {len(ids):,} "
            f"lie turned or mirrored against the rest ({listed(list(compress(ids, others)), 4)}); "
            "were they saved in another space, or mirrored already?"
        )
        findings.append(Finding("run.poses", "check", message))
    return findings


def _frames(cohort: Cohort) -> Frames:
    """Against the cohort's largest cluster."""
    if len(cohort.shapes) <= SURVEYED:
        return Frames.of_cohort(cohort.silhouettes)
    some = cohort.silhouettes[:: sampling_step(len(cohort.shapes), SURVEYED)]
    return Frames.against(_typical(some), cohort.silhouettes)


def _typical(silhouettes: Scalars) -> Scalars:
    return silhouettes[~Frames.of_cohort(silhouettes).lie_otherwise].mean(0)


def _sides_are_alike(cohort: Cohort) -> bool:
    """Whether the other side's cases have the hand of the template's side.

    Their shapes must say so clearly, or lean that way while they also lie alike unmirrored.
    """
    sides = [cohort.hands > 0, cohort.hands < 0]
    if min(side.sum() for side in sides) < LEAST_OF_A_SIDE:
        return False
    this, other = (cohort.silhouettes[side][:SURVEYED] for side in sides)
    frames = Frames.against(_typical(this), other)
    if np.mean(frames.share_the_pose & (frames.chosen == AS_SCANNED)) >= COMMON_POSE_SHARE:
        return False  # mirrored as the table says, they lie as the template's side does
    as_told, unmirrored = frames.distances[:, [AS_SCANNED, LEFT_FOR_RIGHT]].T
    lie_alike = np.median(as_told / unmirrored) > CLEAR
    one_side = cohort.only(sides[0]).subset(SURVEYED)
    template = template_by_shape(one_side, typical_shape(one_side))
    search = PoseSearch(cohort.grid, template)
    advantages = [
        mirror_advantage(best_matches(search.candidates(shape), template))
        for shape in cohort.only(sides[1]).subset(COMPARED).shapes
    ]
    return bool(np.median(advantages) < (1 if lie_alike else 1 / CLEAR))
