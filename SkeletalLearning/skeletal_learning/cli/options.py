"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any


def add_command(commands: Any, name: str, summary: str, details: str, run: Any) -> argparse.ArgumentParser:
    """A command's parser."""
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=details,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    return parser


def positive(text: str) -> int:
    """A whole number above zero."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def add_output(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """`-o DIR`."""
    text = "the folder to write to" + (" (default: %(default)s)" if default else "")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", required=not default, default=default, help=text)


def add_device(parser: Any) -> None:
    """`--device`."""
    parser.add_argument(
        "--device", default="auto", help="cpu, cuda, cuda:N or mps (default: a GPU if it works, else the CPU)"
    )
