"""What was noticed about an input, a fit or a case. Logic reads the fields, never the message."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeVar

from .records import from_fields

Verdict = Literal["good", "check", "failed"]
VERDICTS: tuple[Verdict, ...] = ("good", "check", "failed")
Severity = Literal["note", "check", "failed"]

Self = TypeVar("Self", bound="Judged")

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
    "sheet.hollow",
    "sheet.branch",
    "sheet.mean_distance",
    "sheet.max_distance",
    "sheet.volume",
    "sheet.thickness",
    "sheet.crossed",
    "sheet.outside",
    "rbf.tolerance",
    # Where a study's mean surface does not lie well on a case.
    "surface.missed",
    "surface.folded",
    "surface.stretched",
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
    # About norms, or one person against them.
    "norms.fit",
    "norms.private",
    "norms.range",
    "norms.side",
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


class Rule(NamedTuple):
    """A figure, the most that is good, the most that is usable, and what to say past the first."""

    code: Code
    value: float
    good: float
    usable: float
    message: str


def broken(rules: Iterable[Rule]) -> list[Finding]:
    """A finding for each rule whose figure is not good."""
    return [
        Finding(rule.code, "check" if rule.value <= rule.usable else "failed", rule.message)
        for rule in rules
        if not rule.value <= rule.good
    ]


class Judged:
    """A dataclass of a fit's figures, and of its `findings`."""

    findings: tuple[Finding, ...]

    @property
    def verdict(self) -> Verdict:
        """Either "good", "check" (usable, but look at it) or "failed"."""
        return verdict_of(self.findings)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was changed in the input, such as specks dropped."""
        return tuple(finding.message for finding in self.findings if finding.topic == "input")

    def with_findings(self: Self, findings: Iterable[Finding]) -> Self:
        """The same figures with further findings."""
        return replace(self, findings=(*self.findings, *findings))  # type: ignore[type-var]

    def figures(self) -> dict[str, float | None]:
        """The figures under the names that files and tables give them."""
        return {name: value for name, value in vars(self).items() if name != "findings"}
