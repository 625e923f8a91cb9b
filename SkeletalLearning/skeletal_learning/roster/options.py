"""The options that make cases of the inputs."""

from __future__ import annotations

from dataclasses import dataclass

from ..options import Options, names, option, path


@dataclass(frozen=True)
class CaseOptions(Options):
    """How the inputs become cases."""

    structures: tuple[str, ...] = option(
        "structures",
        (),
        names("NAME"),
        "make a study of each of these, or of all, with both sides of every scan",
    )
    table: str | None = option(
        "table", None, path("FILE"), "more columns for the cases, joined by id or by subject"
    )
