"""The options of a study."""

from __future__ import annotations

from dataclasses import dataclass

from ..options import SWITCH, OutputOptions, number, option, path, text, whole
from ..srep.options import SRepOptions


@dataclass(frozen=True)
class StudyOptions(SRepOptions):
    """All that decides a study's results. They are stored with it."""

    refit: bool = option("refit", True, SWITCH, "fit each case again, from the cohort's mean")
    scale: bool = option("scale", False, SWITCH, "remove size in alignment")


@dataclass(frozen=True)
class RunOptions(OutputOptions):
    """How one run of a study goes."""

    reference: str | None = option(
        "reference",
        None,
        path("PATH"),
        "a finished study to add these cases to, or an s-rep to use as the mean",
    )
    jobs: int | None = option(
        "jobs", None, whole(1), "worker processes; if not given, one for each core"
    )
    time_limit: float = option(
        "time_limit",
        300,
        number("positive", "SECONDS", lambda seconds: seconds > 0),
        "the seconds that one fit may take, or inf",
    )
    scheduler: str | None = option(
        "scheduler", None, text("ADDRESS"), "a Dask cluster to run on; it must see the same files"
    )
