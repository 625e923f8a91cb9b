"""`train`."""

from __future__ import annotations

import argparse
from typing import Any

from .console import ProgressLines
from .options import add_command, add_device, add_output, positive

DETAILS = """\
Writes DIR/srep.npz, for `fit --model`. A checkpoint is kept in DIR: after a stop, run the same
command again and it goes on from there, to the same result."""


def add_commands(commands: Any) -> None:
    """Register `train`."""
    parser = add_command(commands, "train", "train a network from scratch on generated shapes", DETAILS, run)
    add_output(parser)
    parser.add_argument("--steps", type=positive, default=14000, help="optimiser steps (default: %(default)s)")
    parser.add_argument("--shapes", type=positive, default=20000, help="shapes to generate (default: %(default)s)")
    parser.add_argument("--batch", type=positive, default=16, help="shapes a step (default: %(default)s)")
    parser.add_argument("--rate", type=float, default=4e-3, help="the highest learning rate (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="decides the shapes and the first weights (default: 0)")
    parser.add_argument("--bfloat16", action="store_true", help="mixed precision: faster where the processor has it")
    add_device(parser)


def run(args: argparse.Namespace) -> int:
    """Train."""
    from ..training.loop import Schedule
    from ..training.srep_training import train_srep

    schedule = Schedule(args.steps, args.batch, args.rate, args.seed, args.bfloat16)
    print(f"wrote {train_srep(args.output, schedule, args.shapes, args.device, ProgressLines(10))}")
    return 0
