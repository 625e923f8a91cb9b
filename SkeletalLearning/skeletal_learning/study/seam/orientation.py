"""Deciding how each case lies on the template, and whether that is in doubt.

Misfits are compared as ratios. docs/study.md gives the rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...findings import Code, Finding
from ...geometry.arrays import Array, Mask, Matrix3, Scalars
from ...roster.cases import Labelling
from .procrustes import MIRROR, degrees_between, size, unmirrored
from .silhouettes import AS_SCANNED, CLEAR, FRAMES, LEFT_FOR_RIGHT, OVERRULING, Frames
from .template import Orientation, Template

SAME_WAY = 45  # degrees
FARTHEST_SLIDE = 60  # degrees
NOISE = 0.004  # of the size: misfits that differ by less are equal
MIXED_SHARE = 0.15  # with this many clear mirror images, a case could be of either side
STRANGE_MISFIT = 2.2  # times the usual one, at least,
STRANGE_SPREADS = 3.5  # and this many deviations above it,
LEAST_STRANGE = 0.04  # and this share of the size
STRANGE_SIZE = 1.4  # a case of unusual size needs less
OTHER_UNITS = 5  # times larger or smaller
HALF_TURNS = {"swap-ends": (-1, -1, 1), "swap-faces": (1, -1, -1), "swap-both": (-1, 1, -1)}

SETTLE = "so it is left out of the statistics until its labelling is given"


def _doubt(code: Code, message: str) -> Finding:
    return Finding(code, "check", message, excludes=True)


AMBIGUOUS = _doubt("case.ambiguous", f"another orientation matches about as well, {SETTLE}")
EITHER_SIDE = _doubt(
    "case.ambiguous",
    "it could be of either side, so it is left out of the statistics; add a side column",
)
WRONG_SIDE = _doubt(
    "case.wrong_side",
    "it looks like a mirror image of the others on its side, so it is left out of the statistics; "
    "is its side right, or was its file mirrored already?",
)
STRANGER = _doubt(
    "case.stranger",
    "its shape is unlike the others', so it is left out of the statistics; "
    "is it another structure?",
)
OTHER_SIZE = _doubt(
    "case.size",
    "its size is far from the others', so it is left out of the statistics; "
    "is it in other units than mm?",
)
NO_COMMON_POSE = _doubt(
    "case.ambiguous",
    "its labelling is scanner, but the study's cases share no pose in the scanner, so it is left "
    "out of the statistics; give it another labelling, or give that one to every case",
)
MIRRORED = Finding(
    "case.mirrored",
    "check",
    "it looks like a mirror image of the others, so it was mirrored; "
    "if sides are pooled, add a side column",
)
OTHER_POSE = Finding(
    "case.pose", "note", "it lies otherwise in the scanner, so its shape placed it"
)


@dataclass(frozen=True, eq=False)
class PoseCandidates:
    """Where ICP took a case from each start. With a common pose, the last two started from that.

    Attributes:
        matrices: Rotations or mirrorings (n, 3, 3) from the case's space to the aligned one.
        misfits: The root mean square distance that is left, as a share of the size.
    """

    matrices: Array
    misfits: Scalars


@dataclass(frozen=True, eq=False)
class CohortEvidence:
    """What is known of a cohort's cases beside their poses' misfits.

    Attributes:
        hands: 1 for a case of the template's hand, -1 for a mirror image, and 0 if that is unknown.
        sizes: Their root mean square radii.
        typical: Those whose misfits say what is usual.
        frames: How they lie in the scanner against the template, if it has a pose there.
        axes: The template's, about which a labelling turns a case.
    """

    hands: Array
    sizes: Scalars
    typical: Mask
    frames: Frames | None
    axes: Matrix3


def orient_cases(
    cohort: CohortEvidence,
    template: Template,
    matches: Sequence[Array],
    labellings: Sequence[Labelling],
    scale: bool,
) -> tuple[list[Orientation], Template]:
    """Each case's orientation from its `best_matches`, and the template with its usual misfit."""
    hints = _hints(cohort, template)
    evidence = [_Evidence(of_case, template, hint) for of_case, hint in zip(matches, hints)]
    unsided = [case for case, hand in zip(evidence, cohort.hands) if not hand]
    mixed = sum(case.is_a_mirror_image for case in unsided) > MIXED_SHARE * len(unsided)
    orientations = [
        case.decided(hand, mixed, labelling == "scanner")
        for case, hand, labelling in zip(evidence, cohort.hands, labellings)
    ]
    misfits = np.array([orientation.misfit for orientation in orientations])
    log_sizes = np.log(cohort.sizes / size(template.points))
    usual_misfits = (
        misfits[cohort.typical] if cohort.typical.any() else np.array([LEAST_STRANGE / 2])
    )
    usual = template.usual_misfit or float(np.median(usual_misfits))
    limit = usual * max(
        STRANGE_MISFIT, np.exp(STRANGE_SPREADS * _lower_spread(np.log(usual_misfits)))
    )
    size_limit = max(np.log(STRANGE_SIZE), STRANGE_SPREADS * _lower_spread(log_sizes))
    for index, (orientation, labelling) in enumerate(zip(orientations, labellings)):
        # Unusual size, or a pose of its own, is some evidence already.
        suspect = abs(log_sizes[index]) > size_limit or OTHER_POSE in orientation.findings
        if orientation.misfit > max(np.sqrt(limit * usual) if suspect else limit, LEAST_STRANGE):
            orientation = replace(orientation, findings=(STRANGER,))
        if abs(log_sizes[index]) > np.log(OTHER_UNITS) and not scale:
            orientation = replace(orientation, findings=(*orientation.findings, OTHER_SIZE))
        if labelling == "scanner" and template.from_scanner is None:
            orientations[index] = replace(
                orientation, findings=(NO_COMMON_POSE, *orientation.findings)
            )
        else:
            orientations[index] = _as_labelled(orientation, labelling, cohort.axes)
    return orientations, replace(template, usual_misfit=usual)


class _Hint(NamedTuple):
    """What a case's silhouette says, if it does not lie in the scanner as the others do.

    Attributes:
        matrix: From the case's space to the aligned one.
        is_shared: Whether a cluster of cases lies otherwise, so that chance is no explanation.
        is_other_side: Whether it lies just as a case of the other side would.
    """

    matrix: Matrix3
    is_shared: bool
    is_other_side: bool

    @property
    def hand(self) -> int:
        return int(np.sign(np.linalg.det(self.matrix)))


def _hints(cohort: CohortEvidence, template: Template) -> list[_Hint | None]:
    frames = cohort.frames
    if frames is None or template.from_scanner is None:
        return [None] * len(cohort.hands)
    to_own_side = FRAMES[np.where(cohort.hands < 0, LEFT_FOR_RIGHT, AS_SCANNED)]
    matrices = template.from_scanner @ FRAMES[frames.best] @ to_own_side
    return [
        _Hint(matrix, frames.has_second_cluster, not is_turned) if lies_otherwise else None
        for matrix, lies_otherwise, is_turned in zip(
            matrices, frames.lie_otherwise, frames.are_turned
        )
    ]


def _lower_spread(values: Scalars) -> float:
    """A deviation that high values do not touch."""
    return float(np.subtract(*np.percentile(values, [50, 16])))


def _as_labelled(orientation: Orientation, labelling: Labelling, axes: Matrix3) -> Orientation:
    """A labelling in the table ends every doubt, and may turn the case."""
    if not labelling:
        return orientation
    signs = HALF_TURNS.get(labelling, (1, 1, 1))
    note = Finding("case.settled", "note", f"its labelling was settled: {labelling}")
    return replace(
        orientation, matrix=(axes * signs) @ axes.T @ orientation.matrix, findings=(note,)
    )


class _Match(NamedTuple):
    """How well a case of one hand lies on the template. Its stored form follows the best matrix.

    Attributes:
        misfit: That of the best way.
        rivalry: The same, as a share of that of the best other way.
        scanned_misfit: That of the way that starts from the scanner's axes.
        from_scanned: The degrees between that way and the best.
        from_scanner: The degrees between the scanner's axes themselves and the best way.
    """

    misfit: float
    rivalry: float
    scanned_misfit: float = 0.0
    from_scanned: float = 0.0
    from_scanner: float = 0.0


def best_matches(candidates: PoseCandidates, template: Template) -> Array:
    """All that the rules need of a case's candidates: a row as it is, and one for its mirror image.

    They depend on no other case, so they hold for as long as the template does.
    """
    rotations = unmirrored(candidates.matrices)
    hands = np.sign(np.linalg.det(candidates.matrices))
    rows = []
    for hand, scanned in ((1, -2), (-1, -1)):
        misfits = np.where(hands == hand, candidates.misfits + NOISE, np.inf)
        best = misfits.argmin()
        turns = degrees_between(rotations, rotations[best])
        match = _Match(misfits[best], misfits[best] / misfits[turns > SAME_WAY].min(initial=np.inf))
        if template.from_scanner is not None:
            match = match._replace(
                scanned_misfit=misfits[scanned],
                from_scanned=turns[scanned],
                from_scanner=float(degrees_between(rotations[best], template.from_scanner)),
            )
        rows.append([*candidates.matrices[best].flat, *match])
    return np.array(rows)


def best_matrices(matches: Array) -> tuple[Array, Scalars]:
    """From a case's `best_matches`, the best matrix of each hand, and its misfit."""
    return matches[:, :9].reshape(2, 3, 3), matches[:, 9]


def mirror_advantage(matches: Array) -> float:
    """From a case's `best_matches`, how many times better its mirror image matches than it does."""
    as_it_is, mirrored = best_matrices(matches)[1]
    return float(as_it_is / mirrored)


class _Evidence:
    """One case's `best_matches`, and any hint from its pose."""

    def __init__(self, matches: Array, template: Template, hint: _Hint | None) -> None:
        self._matches = matches
        self._from_scanner = template.from_scanner
        self._hint = hint
        self._is_symmetric = template.is_symmetric
        self._advantage = 1.0 if template.is_symmetric else mirror_advantage(matches)

    @property
    def is_a_mirror_image(self) -> bool:
        """Whether its shape clearly says so, or leans that way and its pose agrees."""
        return self._advantage > (1 if self._hint and self._hint.is_other_side else CLEAR)

    def decided(self, hand: int, mixed: bool, trust_scanner: bool) -> Orientation:
        """The orientation for the table's `hand`. Without one, the shape decides that too."""
        hint = self._hint
        if hand:
            evidence_needed = 1 if hint and hint.hand != hand else OVERRULING
            if self._advantage**hand > evidence_needed:
                return replace(self._as_hand(hand, trust_scanner), findings=(WRONG_SIDE,))
            return self._as_hand(hand, trust_scanner)
        if mixed:
            hand = -1 if self._advantage > 1 else 1
            pose_agrees = self._from_scanner is not None and hand == (hint.hand if hint else 1)
            is_sure = pose_agrees or not 1 / CLEAR < self._advantage < CLEAR
        else:
            hand = -1 if self.is_a_mirror_image and not trust_scanner else 1
            # Its shape cannot say whether one that lies as the other side would is of that side.
            is_sure = trust_scanner or not (self._is_symmetric and hint and hint.is_other_side)
        findings = [MIRRORED] * (hand < 0) if is_sure else [EITHER_SIDE]
        orientation = self._as_hand(hand, trust_scanner)
        return replace(orientation, findings=(*findings, *orientation.findings))

    def _as_hand(self, hand: int, trust_scanner: bool) -> Orientation:
        row = self._matches[0 if hand > 0 else 1]
        best = _Match(*row[9:].tolist())
        is_clear = CLEAR * best.rivalry < 1
        by_shape = Orientation(row[:9].reshape(3, 3), () if is_clear else (AMBIGUOUS,), best.misfit)
        if self._from_scanner is None:
            return by_shape
        as_scanned = self._from_scanner if hand > 0 else self._from_scanner @ MIRROR[:3, :3]
        if trust_scanner:
            return Orientation(as_scanned, (), best.scanned_misfit)
        hint = self._hint
        if hint and not np.allclose(hint.matrix, as_scanned):
            pose_agrees = (
                hand == hint.hand and degrees_between(by_shape.matrix, hint.matrix) < SAME_WAY
            )
            if hint.is_shared and (is_clear or pose_agrees):
                return replace(by_shape, findings=(OTHER_POSE,))
            if not is_clear:
                return by_shape  # it does not lie as the others do, so the scanner breaks no tie
        disadvantage = best.scanned_misfit / best.misfit
        if best.from_scanned <= SAME_WAY:
            if best.from_scanner > FARTHEST_SLIDE and not hint:
                # A round shape can slide that far, though its silhouette lies as the others do.
                return replace(by_shape, findings=(AMBIGUOUS,))
            # Starting from the scanner's own axes keeps the refit smooth in the template.
            is_near = best.from_scanner < SAME_WAY / 2
            return Orientation(as_scanned if is_near else by_shape.matrix, (), best.misfit)
        if disadvantage < CLEAR:
            return Orientation(as_scanned, (), best.scanned_misfit)
        if is_clear and disadvantage > OVERRULING:
            return replace(by_shape, findings=(OTHER_POSE,))
        return replace(by_shape, findings=(AMBIGUOUS,))
