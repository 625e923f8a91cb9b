"""The options of a study."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..errors import InputError
from ..options import SWITCH, OutputOptions, number, one_of, option, path, text, whole
from ..srep.options import SRepOptions

OF_SREPS = ("lines", "steps", "refine", "refit", "model")


@dataclass(frozen=True)
class StudyOptions(SRepOptions):
    """All that decides a study's results. They are stored with it."""

    representation: str = option(
        "representation",
        "auto",
        one_of("auto", "srep", "surface"),
        "s-reps, for slabs such as the hippocampus, or surfaces, for any form; auto chooses",
    )
    refit: bool = option("refit", True, SWITCH, "fit each case again, from the cohort's mean")
    scale: bool = option("scale", False, SWITCH, "remove size in alignment")

    def decided(self) -> StudyOptions:
        """An option that only s-reps have chooses them, and is refused for surfaces."""
        defaults = StudyOptions().record()
        given = [name for name in OF_SREPS if self.record()[name] != defaults[name]]
        if given and self.representation == "surface":
            raise InputError(
                "this option is for s-reps, and the study is one of surfaces", given[0]
            )
        return replace(self, representation="srep") if given else self


@dataclass(frozen=True)
class RunOptions(OutputOptions):
    """How one run of a study goes."""

    reference: str | None = option(
        "reference",
        None,
        path("PATH"),
        "a finished study to add these cases to, or an s-rep or a mesh to use as the mean",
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
