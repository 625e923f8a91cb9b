"""The options of an s-rep fit."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..network.options import NetworkOptions
from ..options import Check, Options, option, whole

SALT_LINES = 24  # SlicerSALT's default grid
SALT_STEPS = 2


@dataclass(frozen=True)
class SRepOptions(NetworkOptions):
    """All that decides one shape's s-rep. A study takes these too."""

    lines: int = option("lines", SALT_LINES, whole(6, 64), "lines from spine to crest; even")
    steps: int = option("steps", SALT_STEPS, whole(1, 6), "intervals on each line")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lines % 2:
            raise InputError(f"a grid needs an even number of lines, not {self.lines}", "lines")


def _srep_or_path(value: Any) -> Any:
    return value if hasattr(value, "tips") else os.path.abspath(value)


@dataclass(frozen=True)
class ReferenceOptions(Options):
    """What a single fit's labelling follows."""

    reference: Any = option(
        "reference",
        None,
        Check(_srep_or_path, "an s-rep or its file", "SREP"),
        "an s-rep whose labelling of ends and faces to follow",
    )
