"""`train`."""

from __future__ import annotations

import argparse
from typing import Any

from ..errors import InputError
from ..options import OutputOptions
from ..training.options import PointsNetOptions, Schedule, ScratchOptions
from .arguments import add_command, add_options
from .console import Console

DETAILS = """\
Writes DIR/srep.npz or DIR/points.npz, for --model. A checkpoint is kept in DIR: after a stop,
run the same command again and it goes on from there, to the same result."""


def _loss_weight(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, int(value) if name == "contacts" else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not TERM=NUMBER") from None


def register(commands: Any) -> None:
    """Add the command."""
    summary = "train a network from scratch on generated shapes"
    parser = add_command(commands, "train", summary, DETAILS, run)
    add_options(parser, "training", ScratchOptions, Schedule)
    add_options(parser, "the points network", PointsNetOptions)
    add_options(parser, "replacing files", OutputOptions)
    parser.add_argument(
        "--loss",
        type=_loss_weight,
        action="append",
        default=[],
        metavar="TERM=WEIGHT",
        help="a weight in the points network's loss, such as spread=0; may be repeated",
    )


def run(args: argparse.Namespace, console: Console) -> int:
    """Train."""
    from ..training.from_scratch import train
    from ..training.points_loss import LossWeights

    options = ScratchOptions.of(vars(args))
    size = PointsNetOptions.of(vars(args))
    if options.network != "points" and (args.loss or size != PointsNetOptions()):
        raise InputError("--preset, --points and --loss need --network points")
    terms = LossWeights().record()
    for name, _ in args.loss:
        if name not in terms:
            raise InputError(f"there is no loss term {name!r}; the terms are {', '.join(terms)}")
    path = train(
        args.output,
        options,
        Schedule(batch=args.batch, seed=args.seed, bfloat16=args.bfloat16),
        size=size,
        losses=LossWeights(**dict(args.loss)),
        overwrite=args.overwrite,
        progress=console.progress,
    )
    console.say(f"wrote {path}")
    return 0
