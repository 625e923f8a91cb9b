"""Looking at a cohort's poses and hands first, so that its template never blends two kinds."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.arrays import Mask
from ...sides import Side
from ..seam.orientation import best_matches, mirror_advantage
from ..seam.survey import COMMON_POSE_SHARE, ENOUGH, SURVEYED, cohort_frames, sides_are_alike
from ..seam.template import Template
from .pose_search import PoseSearch
from .template import Cohort, template_by_shape, template_in_scanner, typical_shape

COMPARED = 24  # cases of one side, whose shapes say which hand that side has


def find_template(cohort: Cohort, as_scanned: Mask) -> Template:
    """The typical shape of the largest cluster, lying as the cases do if they share a pose.

    `as_scanned` marks the cases that the user says to take as they lie.
    """
    if _sides_are_alike(cohort):
        cohort = replace(cohort, sides_are_alike=True)
    frames = cohort_frames(cohort.silhouettes)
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


def _sides_are_alike(cohort: Cohort) -> bool:
    def mirror_advantages() -> list[float]:
        one_side = cohort.only(cohort.hands > 0).subset(SURVEYED)
        template = template_by_shape(one_side, typical_shape(one_side))
        search = PoseSearch(cohort.grid, template)
        return [
            mirror_advantage(best_matches(search.candidates(shape), template))
            for shape in cohort.only(cohort.hands < 0).subset(COMPARED).shapes
        ]

    return sides_are_alike(cohort.hands, cohort.silhouettes, mirror_advantages)
