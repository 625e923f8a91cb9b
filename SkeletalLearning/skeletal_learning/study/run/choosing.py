"""Choosing between s-reps and surfaces, for a study that was not told which to use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import FormError
from ...geometry.cleaning import count_handles
from ...surface.model import PosedSurface
from ..finished.model import CaseResult
from .drafting import Draft

GLANCED_AT = 4  # cases, whose form is looked at before any s-rep is refined
MANY_HANDLES = 10
MOST_FAILED = 0.2  # of the cases,
LEAST_FAILED = 3  # unless they are fewer than this
ROUNDEST = 1.5  # width over thickness; a rounder section lets the sheet turn inside it
THICKEST = 1.35  # the usual thickness over that of the balls that fit inside


class Choice(NamedTuple):
    """A representation's name, and why it was taken, unless the user asked for it."""

    name: str
    reason: str = ""


SREPS_FIT = Choice("srep", "they describe these shapes and fix their correspondence")


def choice_by_form(drafts: Sequence[Draft]) -> Choice | None:
    """Surfaces, if it is plain from each of these s-rep drafts that no sheet describes its case."""
    if all(isinstance(draft.error, FormError) for draft in drafts):
        return Choice("surface", "the shapes are open or in several pieces, which no s-rep is")
    if all(not draft.error and _has_tunnel(draft) for draft in drafts):
        return Choice("surface", "the shapes have tunnels through them, which no s-rep has")
    return None


def _has_tunnel(draft: Draft) -> bool:
    surface = draft.surface()
    if not count_handles(surface.mesh):
        return False
    posed = PosedSurface.of(surface)
    return posed.handles > MANY_HANDLES or posed.closed_samples is posed.samples


def choice_by_fits(results: Sequence[CaseResult]) -> Choice:
    """From every case's s-rep. A case that could not be read has no say."""
    tried = [result for result in results if result.fit or isinstance(result.error, FormError)]
    if not tried:
        return Choice("srep")
    doubted = [result for result in tried if _doubts_its_sheet(result)]
    failed = sum(not result.finished for result in doubted)
    if len(doubted) > len(tried) / 2 or (LEAST_FAILED <= failed > MOST_FAILED * len(tried)):
        share = f"{len(doubted) / len(tried):.0%}"
        return Choice("surface", f"an s-rep failed or was in doubt for {share} of the cases tried")
    finished = [result for result in tried if result.finished]
    if np.median([result.figures["thickness_ratio"] for result in finished]) > THICKEST:
        return Choice("surface", "the shapes have hollows, which their s-reps counted as thickness")
    sections = [each.measures["width_mm"] / each.measures["mean_thickness_mm"] for each in finished]
    if np.median(sections) < ROUNDEST:
        reason = "the shapes are round in section, so an s-rep's sheet could lie in them any way"
        return Choice("surface", reason)
    return SREPS_FIT


def _doubts_its_sheet(result: CaseResult) -> bool:
    if result.fit is None:
        return True
    findings = result.fit.quality.findings
    return any(finding.topic == "sheet" and finding.severity != "note" for finding in findings)
