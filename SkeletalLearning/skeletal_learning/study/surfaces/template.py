"""A cohort's template: the mean of its surfaces, with a mesh of its own.

One typical case starts it. That case is laid on a sample of the others, and the mean of those fits
is meshed afresh, so that neither the first case's shape nor its triangles remain.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.arrays import Array, Indices, Matrix3, Scalars, norm
from ...geometry.cleaning import euler_characteristic, with_holes_closed
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches
from ...geometry.pose import kabsch_rotation, third_moments
from ...geometry.remeshing import even_mesh
from ...network.options import NetworkOptions
from ...points.fitting import PointsFitter
from ...sides import Side
from ...surface.model import Surface
from ...surface.parts import NOTABLE
from ..seam.orientation import STRANGER, best_matches, best_matrices, mirror_advantage
from ..seam.procrustes import (
    MIRROR,
    SAME_POSE,
    degrees_between,
    nearest_orthogonal,
    shared_rotation,
    unmirrored,
)
from ..seam.silhouettes import CLEAR, Frames
from ..seam.survey import COMMON_POSE_SHARE, ENOUGH, cohort_frames, sides_are_alike
from ..seam.template import Orientation, Template
from .cohort import Cohort, mesh_of
from .frames import UnitSurface, centre_and_size
from .laying import Layer
from .pose_search import PoseSearch

SAMPLE = 24  # cases, whose mean is the template
ROUNDS = 3  # of fine matching, which are enough for a mean
CANDIDATES = 5  # of the most typical shapes, among which the one of the usual topology starts it
COMPARED = 8  # cases of one side, whose shapes say which hand that side has
VERTICES = 7000  # for a surface whose area is that of a ball of its size,
VERTEX_COUNTS = (5000, 12_000)  # and the limits for any other


def find_template(cohort: Cohort) -> Template:
    """The mean of the cohort, lying as the cases do if they share a pose."""
    cohort = replace(cohort, sides_are_alike=_sides_are_alike(cohort))
    frames = cohort_frames(cohort.silhouettes)
    keys = np.argsort([draft.key for draft in cohort.drafts], kind="stable")
    if frames.has_second_cluster:
        keys = keys[~frames.lie_otherwise[keys]]
    sample = cohort.only(keys[:SAMPLE])
    first = _first_guess(sample)
    matches = list(sample.matches(first))
    first = replace(first, is_symmetric=is_symmetric(first, matches))
    as_scanned = np.array([draft.case.labelling == "scanner" for draft in cohort.drafts])
    is_pose_of_most = np.mean(~frames.are_turned | as_scanned) >= COMMON_POSE_SHARE
    lie_alike = (
        frames.has_second_cluster
        or _lie_alike(frames, as_scanned)
        or (is_pose_of_most and _are_posed_alike(sample, matches))
    )
    first = first if lie_alike else replace(first, from_scanner=None)
    mean = _mean(sample, first, sample.oriented(first, matches, scale=True)[0])
    return replace(
        with_mesh(first, even_mesh(mean, vertex_count(mean))),
        cases=len(cohort.drafts),
        has_directions=bool(is_pose_of_most or not frames.has_second_cluster),
    )


def adopted(template: Template, cohort: Cohort) -> Template:
    """A template from elsewhere, with whatever it lacks of its side and pose from these cases."""
    if template.cases and (template.side or not cohort.side):
        return template
    sample = cohort.only(np.argsort([draft.key for draft in cohort.drafts])[:SAMPLE])
    matches = list(sample.matches(replace(template, from_scanner=None)))
    if cohort.side and not template.side:
        evidence = np.log(list(map(mirror_advantage, matches))) @ sample.hands
        other: Side = "right" if cohort.side == "left" else "left"
        is_other = evidence > 0 and not is_symmetric(template, matches)
        side = other if is_other else cohort.side
        template = replace(template, side=side, sides_are_alike=_sides_are_alike(cohort))
    if template.cases or len(sample.drafts) < 3:
        return template
    cohort = replace(cohort, side=template.side, sides_are_alike=template.sides_are_alike)
    frames = cohort.frames(replace(template, from_scanner=np.eye(3)))
    if frames and frames.share_the_pose.mean() >= COMMON_POSE_SHARE:
        return replace(template, from_scanner=np.eye(3))
    hands = replace(cohort, drafts=sample.drafts).hands
    rotations = _rotations(hands, matches)
    pose = shared_rotation(rotations, rotations[:, None])
    is_common = pose is not None and _share_near(rotations, pose) >= COMMON_POSE_SHARE
    return replace(template, from_scanner=pose if is_common else None)


def vertex_count(mesh: Mesh) -> int:
    """More for a surface that has much area for its size, as a skull has."""
    balls = mesh.area / (4 * np.pi * np.trace(mesh.covariance()))
    return int(np.clip(VERTICES * np.sqrt(balls), *VERTEX_COUNTS))


def with_mesh(template: Template, mesh: Mesh) -> Template:
    """The template with this mesh and, if it is closed, the network's skeletal points in it."""
    arrays = {"faces": mesh.faces}
    if not _is_open(mesh):
        closed = Surface(with_holes_closed(mesh), "LPS")
        arrays["centres"] = PointsFitter(NetworkOptions()).fit(closed).points
    return replace(template, points=mesh.vertices, arrays=arrays)


def _is_open(mesh: Mesh) -> bool:
    return with_holes_closed(mesh).area > (1 + NOTABLE) * mesh.area


def _first_guess(sample: Cohort) -> Template:
    """A typical case, as it lies in the scanner."""
    row = _typical_row(sample)
    mesh = sample.drafts[row].surface().mesh
    mesh = mesh.transformed(MIRROR) if sample.hands[row] < 0 else mesh
    mesh = even_mesh(mesh, vertex_count(mesh))
    return Template(
        mesh.vertices,
        np.eye(3),
        sample.side,
        sides_are_alike=sample.sides_are_alike,
        arrays={"faces": mesh.faces},
    )


def _typical_row(sample: Cohort) -> int:
    """Of the cases whose proportions are most usual, the one whose topology is."""
    rows = range(len(sample.drafts))
    proportions = np.array([_proportions(sample.on_own_side(row)) for row in rows])
    oddness = norm(proportions - np.median(proportions, axis=0))
    candidates = np.argsort(oddness, kind="stable")[:CANDIDATES]
    meshes = (sample.drafts[row].surface().mesh for row in candidates)
    is_open, euler = np.array([(_is_open(mesh), euler_characteristic(mesh)) for mesh in meshes]).T
    usual = np.median(euler)
    differences = np.floor(np.abs(euler - usual) / (1 + 0.1 * abs(usual)))
    return int(candidates[np.lexsort([differences, np.abs(is_open - np.median(is_open))])[0]])


def _proportions(patches: Patches) -> Scalars:
    """The spreads of its points and of its normals, and of its radii, in any pose."""
    moments = (
        np.linalg.eigvalsh(values.T @ (patches.weights[:, None] * values))
        for values in (patches.points, patches.normals)
    )
    radii = norm(patches.points)
    return np.sqrt(np.abs([*next(moments), *next(moments), 1 - (patches.weights @ radii) ** 2]))


def _sides_are_alike(cohort: Cohort) -> bool:
    def mirror_advantages() -> list[float]:
        this, other = (np.flatnonzero(cohort.hands == hand)[:COMPARED] for hand in (1, -1))
        template = replace(_first_guess(cohort.only(this)), from_scanner=None)
        return list(map(mirror_advantage, cohort.matches(template, other)))

    return sides_are_alike(cohort.hands, cohort.silhouettes, mirror_advantages)


def is_symmetric(template: Template, matches: Sequence[Array]) -> bool:
    """Whether it is more like its own mirror image than like the other cases."""
    search = PoseSearch(UnitSurface.of(mesh_of(template)), None)
    own = best_matches(search.candidates(search.patches), replace(template, from_scanner=None))
    usual = np.median([best_matrices(of_case)[1].min() for of_case in matches])
    return bool(best_matrices(own)[1][1] < usual)


def _lie_alike(frames: Frames, as_scanned: Array) -> bool:
    """Whether their silhouettes, or the user, say that the cases share a pose."""
    lie_alike = as_scanned | (frames.share_the_pose & (len(as_scanned) >= ENOUGH))
    return bool(lie_alike.mean() >= COMMON_POSE_SHARE)


def _are_posed_alike(sample: Cohort, matches: Sequence[Array]) -> bool:
    """Whether their shapes say so: the first guess lies in the scanner, and they are laid on it."""
    return _share_near(_rotations(sample.hands, matches), np.eye(3)) >= COMMON_POSE_SHARE


def _rotations(hands: Array, matches: Sequence[Array]) -> Array:
    """Each case's best rotation, after any mirroring that its side or else its shape asks for."""
    best = [
        best_matrices(of_case)[0][int(hand < 0 if hand else mirror_advantage(of_case) > CLEAR)]
        for hand, of_case in zip(hands, matches)
    ]
    return unmirrored(np.array(best))


def _share_near(rotations: Array, pose: Matrix3) -> float:
    return float(np.mean(degrees_between(rotations, pose) < SAME_POSE))


def _mean(sample: Cohort, first: Template, orientations: Sequence[Orientation]) -> Mesh:
    """The first guess's mesh at the mean of its fits, at the cases' usual size."""
    rows = _trusted(orientations)
    layer = Layer(mesh_of(first))
    unit = layer.template.mesh
    total = np.zeros_like(unit.vertices)
    matrices = []
    for row in rows:
        draft = sample.drafts[row]
        laid = layer.laid(draft.surface().mesh, draft.points, orientations[row].matrix, ROUNDS)
        turn = kabsch_rotation(laid.landed, unit.vertices)
        total += laid.landed @ turn
        matrices.append((laid.case.axes @ turn).T)
    mean = Mesh(total / len(rows), unit.faces)
    is_mirrored = np.linalg.det(matrices) < 0
    flip = MIRROR[:3, :3] if not sample.hands.any() and is_mirrored.mean() > 0.5 else np.eye(3)
    if first.from_scanner is None:
        axes, centre = _own_axes(UnitSurface.of(mean, flip).mesh), np.zeros(3)
        axes = flip @ axes
    else:
        axes = nearest_orthogonal(unmirrored(np.array(matrices)).mean(0)) @ flip
        centres = np.array([centre_and_size(sample.drafts[row].points)[0] for row in rows])
        centres[is_mirrored] = centres[is_mirrored] @ MIRROR[:3, :3]
        centre = np.median(centres, axis=0) @ flip
    placed = UnitSurface.of(mean, axes).mesh
    return Mesh(np.median(sample.sizes[rows]) * placed.vertices + centre, placed.faces)


def _trusted(orientations: Sequence[Orientation]) -> Indices:
    """The cases whose poses are not in doubt or, if those are few, all but the strangers."""
    sure = [not any(found.excludes for found in each.findings) for each in orientations]
    if np.mean(sure) < 0.5:
        sure = [STRANGER not in each.findings for each in orientations]
    return np.flatnonzero(sure)


def _own_axes(mesh: Mesh) -> Matrix3:
    """A centred shape's principal axes, each pointing as its third moments say."""
    axes = UnitSurface.of(mesh).principal_axes
    moments = third_moments(mesh.vertices @ axes, mesh.vertex_areas)
    signs = np.where(moments < 0, -1, 1)
    signs[np.abs(moments).argmin()] *= signs.prod()
    return axes * signs
