"""What was noticed about an input, a fit or a case. Logic reads the fields, never the message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .records import from_fields

Verdict = Literal["good", "check", "failed"]
VERDICTS: tuple[Verdict, ...] = ("good", "check", "failed")
Severity = Literal["note", "check", "failed"]

Code = Literal[
    # What was changed in an input, or is doubtful about it.
    "input.border",
    "input.dropped",
    "input.filled",
    "input.header",
    "input.holes",
    "input.pinholes",
    "input.staircase",
    "input.smoothing",
    "input.units",
    "input.stored",  # any of those, from a file that kept only the words
    # Where one sheet does not describe the shape.
    "sheet.handles",
    "sheet.branch",
    "sheet.mean_distance",
    "sheet.max_distance",
    "sheet.volume",
    "sheet.thickness",
    "sheet.crossed",
    "sheet.outside",
    "rbf.tolerance",
    # How a case lies against a reference or a study.
    "case.ambiguous",
    "case.mirrored",
    "case.wrong_side",
    "case.size",
    "case.stranger",
    "case.pose",
    "case.settled",
    "case.visit",
    "case.shared_sheet",
    "case.own_fit",
    "case.stored",  # a verdict from a file that kept only the words
    # About a whole run.
    "run.passed_over",
    "run.missing",
    "run.changed",
    "run.whole_mesh",
    "run.labels",
    "run.table",
    "run.space",
    "run.sources",
    "run.code",
    "run.lookalike",
    "run.release",
    "run.sides",
    "run.poses",
    # About a statistical model.
    "model.interaction",
    "model.clock",
    "model.too_few",
]


@dataclass(frozen=True)
class Finding:
    """One thing that was noticed.

    Attributes:
        code: Its kind, as "topic.name".
        severity: A "note" changes no verdict; "check" and "failed" give that verdict.
        message: The same in plain words.
        excludes: Whether it keeps a study's case out of the mean and the statistics.
    """

    code: Code
    severity: Severity
    message: str
    excludes: bool = False

    @property
    def topic(self) -> str:
        """The code's first half."""
        return self.code.partition(".")[0]

    def record(self) -> dict[str, Any]:
        """The stored form."""
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Finding:
        """The inverse of `record`."""
        return from_fields(cls, record)


def with_doubts(text: str, findings: Iterable[Finding]) -> str:
    """A summary, followed by every finding that is more than a note."""
    return "; ".join([text, *(found.message for found in findings if found.severity != "note")])


def verdict_of(findings: Iterable[Finding]) -> Verdict:
    """The worst that any finding asks for."""
    severities = {finding.severity for finding in findings}
    if "failed" in severities:
        return "failed"
    return "check" if "check" in severities else "good"
