"""What a user can do about a case that is in doubt."""

from __future__ import annotations

from ..study.finished.model import CaseResult

LOOK = "Look at the fit. If it is wrong, give a reason in the table's exclude column."
SETTLE = "Look at it, and settle it in the table's labelling column or in Slicer's review."
BY_CODE = {
    "case.ambiguous": SETTLE,
    "case.mirrored": "Give the table a side column.",
    "case.wrong_side": "Correct its side. If that is right, set its labelling to accept.",
    "case.stranger": "Check its file and label. If they are right, set its labelling to accept.",
    "case.size": "Save it in mm, or make a study in which size is removed.",
    "case.visit": "Check that its subject and side are those of the other visits.",
    "input.border": "Exclude it, unless the scan has cut off only a sliver.",
}
BY_TOPIC = {"input": "Look at its segmentation, and mend it or exclude it."}
FAILED = "Look at its segmentation. Mend it and run the study again, or go on without it."
UNREAD = "Mend the file or its row of the table, and run the study again."


def advice(result: CaseResult) -> str:
    """For a case that is not good. One that is excluded needs nothing."""
    if result.case.exclude:
        return ""
    if result.fit is None:
        return UNREAD
    if not result.finished:
        return FAILED
    doubts = [finding for finding in result.fit.quality.findings if finding.severity != "note"]
    steps = (BY_CODE.get(finding.code) or BY_TOPIC.get(finding.topic, LOOK) for finding in doubts)
    return " ".join(dict.fromkeys(steps))
