"""How to start the engine's command line from Slicer."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from skeletal_learning.errors import InputError, WouldOverwrite

from .dependencies import MODULE_FOLDER, ensure, for_command

Event = dict[str, Any]


def engine_command(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The program with its arguments, and the variables that make it run the bundled engine."""
    search = os.pathsep.join(filter(None, [str(MODULE_FOLDER), os.environ.get("PYTHONPATH")]))
    program = shutil.which("PythonSlicer") or sys.executable
    return [program, "-m", "skeletal_learning", *arguments], {
        "PYTHONPATH": search,
        "PYTHONIOENCODING": "utf-8",
    }


def message(text: str, level: str = "result") -> Event:
    """An event like those in which a command says something."""
    return {"event": "message", "text": text, "level": level, "option": None}


def event_of(line: bytes) -> Event:
    """A line of a command's output. What a library or Python itself printed becomes a message."""
    text = line.decode(errors="replace").rstrip()
    if text.startswith('{"event"'):
        with suppress(ValueError):
            return dict(json.loads(text))
    return message(text)


def run_command(arguments: Sequence[str]) -> Event:
    """Run a command to its end, and return its outcome."""
    ensure(for_command(arguments))
    command, variables = engine_command([*arguments, "--events"])
    child = subprocess.run(
        command,
        env={**os.environ, **variables},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    last = {event["event"]: event for event in map(event_of, child.stdout.splitlines())}
    if "would overwrite" in last:
        raise WouldOverwrite(last["would overwrite"]["text"])
    if "finished" not in last:
        raise InputError(last.get("message", message(f"{arguments[0]} stopped"))["text"])
    return last["finished"]
