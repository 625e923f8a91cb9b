"""`thickness`."""

from __future__ import annotations

import argparse
from typing import Any

from ..local_thickness.options import ThicknessOptions
from .arguments import add_command, add_options
from .console import Console
from .inputs import add_inputs, fit_each

DETAILS = """\
For each input it writes STEM.thickness.vtk, the input's surface with the point array Thickness;
STEM.thickness.csv, with figures for the whole and for each region; and STEM.thickness.json. The
shape may have any form. Vertices do not correspond between shapes: for that, use `cohort`.

examples:
  skeletal-learning thickness mandible.stl -o results
  skeletal-learning thickness heart.nii.gz --label 2 --regions segments.nii.gz -o results"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "map the local thickness of any closed shape"
    parser = add_command(commands, "thickness", summary, DETAILS, run)
    add_inputs(parser)
    add_options(parser, "the figures", ThicknessOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Measure each input."""
    from ..local_thickness.measuring import thickness

    options = ThicknessOptions.of(vars(args)).record()
    return fit_each(
        args,
        console,
        "thickness",
        lambda path, selection: thickness(
            path, **(selection.record() | options | {"lut": args.lut})
        ),
        settings=options,
    )
