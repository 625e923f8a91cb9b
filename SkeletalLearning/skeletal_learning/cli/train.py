"""`train`."""

from __future__ import annotations

import argparse
from typing import Any

from ..errors import InputError
from .console import ProgressLines
from .options import add_command, add_output, add_schedule, positive

DETAILS = """\
Writes DIR/srep.npz or DIR/points.npz, for --model. A checkpoint is kept in DIR: after a stop,
run the same command again and it goes on from there, to the same result."""
FAMILIES = ("anatomy", "slab", "arch", "crescent", "leaflet", "round", "paper")
STEPS = {"srep": 14000, "points": 4000}
SHAPES = {"srep": 20000, "points": 8000}


def _loss_weight(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, int(value) if name == "contacts" else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not TERM=NUMBER") from None


def add_commands(commands: Any) -> None:
    """Register `train`."""
    parser = add_command(
        commands, "train", "train a network from scratch on generated shapes", DETAILS, run
    )
    add_output(parser)
    add_schedule(parser, "{srep} for srep, {points} for points".format(**STEPS), 4e-3)
    parser.add_argument(
        "--shapes",
        type=positive,
        help="shapes to generate (default: {srep} or {points})".format(**SHAPES),
    )
    parser.add_argument(
        "--family", choices=FAMILIES, default="anatomy", help="their kind (default: anatomy, a mix)"
    )
    points = parser.add_argument_group("the points network")
    points.add_argument("--preset", choices=("small", "paper"), help="its size (default: small)")
    points.add_argument(
        "--points",
        type=positive,
        dest="count",
        metavar="N",
        help="skeletal points it gives (default: 100)",
    )
    points.add_argument(
        "--loss",
        type=_loss_weight,
        action="append",
        default=[],
        metavar="TERM=WEIGHT",
        help="such as spread=0; may be repeated",
    )


def run(args: argparse.Namespace) -> int:
    """Train."""
    from ..training.loop import Schedule
    from ..training.points_loss import LossWeights
    from ..training.points_training import train_points
    from ..training.srep_training import train_srep

    schedule = Schedule(
        args.steps or STEPS[args.network], args.batch, args.rate, args.seed, args.bfloat16
    )
    common = (
        args.output,
        schedule,
        args.shapes or SHAPES[args.network],
        args.device,
        ProgressLines(),
    )
    if args.network == "points":
        unknown = set(dict(args.loss)) - set(vars(LossWeights()))
        if unknown:
            raise InputError(
                f"there is no loss term {min(unknown)!r}; the terms are {', '.join(vars(LossWeights()))}"
            )
        weights = LossWeights(**dict(args.loss))
        path = train_points(
            *common,
            family=args.family,
            preset=args.preset or "small",
            count=args.count or 100,
            weights=weights,
        )
    elif args.preset or args.count or args.loss:
        raise InputError("--preset, --points and --loss need --network points")
    else:
        path = train_srep(*common, family=args.family)
    print(f"wrote {path}")
    return 0
