"""Results and errors in the panel's words."""

from __future__ import annotations

from skeletal_learning.errors import describe
from skeletal_learning.results import KINDS, Result

# Where the panel has a control for an engine's option.
CONTROLS = {
    "part": "Part, under Advanced",
    "lines": "Lines, under Advanced",
    "steps": "Steps, under Advanced",
    "label": "Label or segment",
    "segment": "Label or segment",
    "where": "Only, under Further questions",
    "controls": "Controls, under Norms",
    "person": "Person, under Against norms",
}


def with_control(text: str, option: str | None) -> str:
    """A message, and the control that would mend it."""
    return f"{text} ({CONTROLS[option]})" if option in CONTROLS else text


def error_words(error: BaseException) -> str:
    """What went wrong, and the control that would mend it."""
    return with_control(describe(error), getattr(error, "option", None))


def in_words(result: Result) -> str:
    """The outcome, with anything that was changed in the input."""
    notes = [finding.message for finding in result.findings if finding.severity == "note"]
    return f"{KINDS[result.kind].title}. {'; '.join([result.summary(), *notes])}."
