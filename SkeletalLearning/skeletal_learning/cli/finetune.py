"""`finetune`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..defaults import FINETUNE_RATE, FINETUNE_STEPS
from .console import ProgressLines, complain
from .inputs import add_selection
from .options import add_command, add_output, add_schedule

DETAILS = """\
A shape's labels come from STEM.srep.json beside it (SlicerSALT's files will do), or else from our own
refined fit. Writes DIR/srep.npz or DIR/points.npz, for --model. After a stop, run the same command
again and it goes on from its checkpoint.

example:
  skeletal-learning finetune my-hippocampi --label 1,2 -o tuned
  skeletal-learning fit new.nii.gz --label 1,2 --model tuned/srep.npz -o results"""


def add_commands(commands: Any) -> None:
    """Register `finetune`."""
    parser = add_command(
        commands, "finetune", "adapt a network to a folder of your own shapes", DETAILS, run
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="meshes or images")
    add_output(parser)
    parser.add_argument(
        "--sreps",
        type=Path,
        metavar="DIR",
        help="where their .srep.json files are, if not beside them",
    )
    parser.add_argument(
        "--validation",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="shapes held out (default: 0.2)",
    )
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="weights to start from instead of the shipped ones",
    )
    add_schedule(parser, str(FINETUNE_STEPS), FINETUNE_RATE)
    add_selection(parser)


def run(args: argparse.Namespace) -> int:
    """Fine-tune, and say whether it helped."""
    from ..training.finetuning import finetune
    from ..training.loop import Schedule

    names = (
        "network",
        "sreps",
        "label",
        "segment",
        "threshold",
        "part",
        "validation",
        "model",
        "device",
    )
    schedule = Schedule(
        args.steps or FINETUNE_STEPS, args.batch, args.rate, args.seed, args.bfloat16
    )
    options = {name: getattr(args, name) for name in names}
    result = finetune(
        args.folder, args.output, schedule=schedule, progress=ProgressLines(), **options
    )
    for name, cause in result.skipped.items():
        complain(f"{name} was left out: {cause}")
    print(
        f"trained on {len(result.training_shapes)} shapes and held out {len(result.validation_shapes)}; "
        f"{len(result.model_labelled)} were model-labelled\n"
        f"error on the held-out shapes: {result.error_before_mm:.3g} mm before, {result.error_after_mm:.3g} mm after\n"
        f"wrote {result.weights}"
    )
    if not result.improved:
        complain(
            "fine-tuning made things worse; keep the weights that you had, or try more shapes or a lower --rate",
            "warning",
        )
    return int(bool(result.skipped))
