"""`finetune`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..options import OutputOptions
from ..surface.selection import Selection
from ..training.options import FinetuneOptions, Schedule
from .arguments import add_command, add_options, keywords
from .console import Console

DETAILS = """\
A shape's labels come from STEM.srep.json beside it (SlicerSALT's files will do), or else from our
own refined fit. Writes DIR/srep.npz or DIR/points.npz, for --model. After a stop, run the same
command again and it goes on from its checkpoint.

example:
  skeletal-learning finetune my-hippocampi --label 1,2 -o tuned
  skeletal-learning fit new.nii.gz --label 1,2 --model tuned/srep.npz -o results"""
WORSE = (
    "fine-tuning made things worse; keep your earlier weights, or try more shapes or a lower rate"
)


def register(commands: Any) -> None:
    """Add the command."""
    summary = "adapt a network to a folder of your own shapes"
    parser = add_command(commands, "finetune", summary, DETAILS, run)
    shapes = "a folder of meshes or images, or a pattern in quotes"
    parser.add_argument("folder", type=Path, metavar="FOLDER", help=shapes)
    add_options(parser, "training", FinetuneOptions, Schedule)
    add_options(parser, "choosing the object", Selection)
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Fine-tune, and say whether it helped."""
    from ..training.finetuning import finetune

    result = finetune(args.folder, args.output, progress=console.progress, **keywords(args))
    console.findings(result.findings)
    for name, cause in result.skipped.items():
        console.say(f"{name} was left out: {cause}", "error")
    console.say(
        f"trained on {len(result.training_shapes)} shapes and held out "
        f"{len(result.validation_shapes)}; {len(result.model_labelled)} were model-labelled"
    )
    console.say(
        f"error on the held-out shapes: {result.error_before_mm:.3g} mm before, "
        f"{result.error_after_mm:.3g} mm after"
    )
    console.say(f"wrote {result.weights}")
    if not result.improved:
        console.say(WORSE, "warning")
    console.finished(**result.report())
    return int(bool(result.skipped))
