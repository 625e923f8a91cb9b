"""The options of norms, and of an assessment."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..options import CONDITIONS, Options, option, path, text, whole

NORMS_SUFFIX = ".norms.npz"
Z_REACH = 5  # of a map's colours. It is the same for everyone, so that maps can be compared.


@dataclass(frozen=True)
class ControlOptions(Options):
    """Whom norms are made from, or recalibrated by."""

    controls: tuple[str, ...] = option(
        "controls", (), CONDITIONS, "who the controls are, such as group=control, or all"
    )


@dataclass(frozen=True)
class NormsOptions(ControlOptions):
    """What norms are made from."""

    formula: str = option(
        "formula", "1", text("FORMULA"), 'what to allow for, such as "age + sex", or 1 for nothing'
    )
    classify: str | None = option(
        "classify", None, text("COLUMN"), "also learn to tell this column's other class from them"
    )
    where: tuple[str, ...] = option(
        "where", (), CONDITIONS, "use only the cases that have one of these levels"
    )


@dataclass(frozen=True)
class AssessOptions(Options):
    """How new scans are fitted."""

    person: tuple[str, ...] = option(
        "person",
        (),
        replace(CONDITIONS, metavar="COLUMN=VALUE"),
        "one person's values, in place of a table, such as age=63,sex=female,side=left",
    )
    model: str | None = option(
        "model", None, path("FILE"), "the fine-tuned weights, if the norms were made with some"
    )
    jobs: int | None = option(
        "jobs", None, whole(1), "worker processes; if not given, one for each core"
    )
