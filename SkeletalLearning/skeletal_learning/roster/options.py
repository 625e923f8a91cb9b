"""The options that make cases of the inputs."""

from __future__ import annotations

from dataclasses import dataclass

from ..options import Options, names, option, path, text


@dataclass(frozen=True)
class TableOptions(Options):
    """Where more columns come from, and how their cells are read."""

    table: str | None = option("table", None, path("FILE"), "more columns for the cases")
    key: str | None = option(
        "key", None, text("COLUMN"), "the table's column that identifies the scans, if two could"
    )
    missing: tuple[str, ...] = option(
        "missing",
        (),
        names("CODE"),
        "cells that stand for no value, such as 999 or iq=999; none says that the rest are real",
    )


@dataclass(frozen=True)
class CaseOptions(TableOptions):
    """How the inputs become cases."""

    structures: tuple[str, ...] = option(
        "structures",
        (),
        names("NAME"),
        "make a study of each of these, or of all, with both sides of every scan",
    )
