"""Options that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any


def add_command(
    commands: Any, name: str, summary: str, details: str, run: Any
) -> argparse.ArgumentParser:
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
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=not default, default=default, help=text
    )


def add_schedule(parser: argparse.ArgumentParser, steps: str, rate: float) -> None:
    """The options of a training run. `steps` describes the default, which depends on the network."""
    parser.add_argument(
        "--network",
        choices=("srep", "points"),
        default="srep",
        help="which one (default: %(default)s)",
    )
    parser.add_argument("--steps", type=positive, help=f"optimiser steps (default: {steps})")
    parser.add_argument(
        "--batch", type=positive, default=16, help="shapes a step (default: %(default)s)"
    )
    parser.add_argument(
        "--rate", type=float, default=rate, help="the highest learning rate (default: %(default)s)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="decides everything random (default: 0)"
    )
    parser.add_argument(
        "--bfloat16", action="store_true", help="mixed precision: faster where the processor has it"
    )
    add_device(parser)


def add_network(parser: Any, device: str = "auto") -> None:
    """The options of a fit that starts from a network's prediction."""
    parser.add_argument(
        "--no-refine",
        dest="refine",
        action="store_false",
        help="keep the network's prediction as it is",
    )
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="weights to use instead of the shipped ones"
    )
    add_device(parser, device)


def add_device(parser: Any, default: str = "auto") -> None:
    """`--device`."""
    text = "cpu, cuda, cuda:N, mps, or auto: a GPU if it works, else the CPU (default: %(default)s)"
    parser.add_argument("--device", default=default, help=text)
