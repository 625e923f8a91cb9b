"""`carry`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..errors import counted
from ..options import OutputOptions
from .arguments import Once, add_command, add_options
from .console import Console

DETAILS = """\
Landmarks are Slicer's .mrk.json or .fcsv. Regions are a label map, a segmentation, or a mesh with a
point array of labels. Make them on one case and give its ID with --from, or make them on the
study's mean.boundary.vtk. DIR gets a file for each case in that case's own space, and a table of
the distances between the landmarks, or of each region's area and thickness.

examples:
  skeletal-learning carry study points.mrk.json --from sub-01 -o landmarks
  skeletal-learning carry study head-body-tail.seg.nrrd --from sub-01 -o parts"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "take landmarks or regions from one shape to every case of a study"
    parser = add_command(commands, "carry", summary, DETAILS, run)
    parser.add_argument("study", type=Path, metavar="STUDY", help="a folder that `cohort` wrote")
    parser.add_argument("source", type=Path, metavar="LANDMARKS_OR_LABELS", help="their file")
    parser.add_argument(
        "--from",
        dest="made_on",
        action=Once,
        metavar="ID",
        help="the case that they were made on; if not given, the mean",
    )
    parser.add_argument("--lut", action=Once, metavar="FILE", help="a table that names the labels")
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Carry them, and save them."""
    from ..carrying.carry import carry
    from ..carrying.folder import save_carried

    carried = carry(args.study, args.source, args.made_on, lut=args.lut)
    table = save_carried(args.output, carried, args.overwrite)
    left_out = len(carried.study.results) - len(carried.ids)
    if left_out:
        console.say(
            f"nothing was carried to {counted(left_out, 'case')} that the study leaves out", "note"
        )
    console.say(carried.summary())
    console.say(f"open {args.output / table.name}")
    console.finished(folder=str(table.parent))
    return 0
