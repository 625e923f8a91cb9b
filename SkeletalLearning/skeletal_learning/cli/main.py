"""The program's entry: choose a command, run it, and turn errors into one line and an exit code."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Sequence

from ..errors import Mistakes, describe
from ..version import __version__
from . import cohort, finetune, fit, points, rbf, train
from .console import complain

COMMANDS = (fit, cohort, points, rbf, train, finetune)


def parser() -> argparse.ArgumentParser:
    """The parser of every command. Each sets `run`, which returns the exit code."""
    top = argparse.ArgumentParser(
        prog="skeletal-learning",
        description="Skeletal and implicit models of anatomical shapes, from meshes and label maps.",
        epilog="Start with `skeletal-learning demo`. Every command has its own --help.",
    )
    top.add_argument("--version", action="version", version=f"skeletal-learning {__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        module.add_commands(commands)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # a console may lack the letters of a file's name
    args = parser().parse_args(argv)
    try:
        return int(args.run(args))
    except Mistakes as error:
        for line in str(error).splitlines():
            complain(line)
        return 1
    except Exception as error:  # noqa: BLE001  (the Python API gives the traceback)
        complain(describe(error))
        return 1
    except KeyboardInterrupt:
        complain("interrupted")
        return 130
