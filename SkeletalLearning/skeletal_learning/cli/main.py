"""The program's entry: choose a command, run it, and turn errors into a line and an exit code."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence

from ..version import __version__
from . import (
    assess,
    carry,
    cohort,
    compare,
    demo,
    finetune,
    fit,
    norms,
    points,
    rbf,
    stats,
    thickness,
    train,
)
from .console import Console, EventConsole

COMMANDS = (
    demo,
    fit,
    cohort,
    stats,
    carry,
    norms,
    assess,
    thickness,
    points,
    rbf,
    compare,
    train,
    finetune,
)


def parser() -> argparse.ArgumentParser:
    """The parser of every command. Each sets `run`, which returns the exit code."""
    top = argparse.ArgumentParser(
        prog="skeletal-learning",
        description="Skeletal and implicit models of anatomy, from meshes and label maps.",
        epilog="Start with `skeletal-learning demo`. Every command has its own --help.",
    )
    top.add_argument("--version", action="version", version=f"skeletal-learning {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    args = parser().parse_args(argv)
    console = EventConsole() if args.events else Console()
    try:
        return int(args.run(args, console))
    except Exception as error:  # noqa: BLE001  (the Python API gives the traceback)
        console.error(error)
        return 1
    except KeyboardInterrupt:
        console.say("interrupted", "error")
        return 130
