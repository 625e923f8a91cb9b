"""How to start the engine's command line from Slicer."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence

from .dependencies import MODULE_FOLDER


def engine_command(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The program with its arguments, and the variables that make it run the bundled engine."""
    search = os.pathsep.join(filter(None, [str(MODULE_FOLDER), os.environ.get("PYTHONPATH")]))
    program = shutil.which("PythonSlicer") or sys.executable
    return [program, "-m", "skeletal_learning", *arguments], {
        "PYTHONPATH": search,
        "PYTHONIOENCODING": "utf-8",
    }
