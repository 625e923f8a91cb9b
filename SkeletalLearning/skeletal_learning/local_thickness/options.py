"""The options of a thickness map."""

from __future__ import annotations

from dataclasses import dataclass

from ..options import Options, option, path


@dataclass(frozen=True)
class ThicknessOptions(Options):
    """How the map is summed up."""

    regions: str | None = option(
        "regions",
        None,
        path("FILE"),
        "a label map in the same space, for the mean of each of its labels",
    )
