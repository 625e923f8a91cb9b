"""`points`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .console import remark
from .inputs import add_inputs, for_each, selection
from .options import add_command, add_network, add_output

DETAILS = """\
For each input it writes STEM.points.vtk, with the point arrays Radius and Spoke, STEM.spheres.vtk,
the surface rebuilt from the spheres, and STEM.points.json. The shape may have any topology. The points
do not correspond between shapes: for statistics, use `fit` or `cohort`."""


def add_commands(commands: Any) -> None:
    """Register `points`."""
    parser = add_command(commands, "points", "find skeletal points, radii and spokes", DETAILS, run)
    add_output(parser)
    add_inputs(parser)
    add_network(parser)


def run(args: argparse.Namespace) -> int:
    """Fit each input."""
    from ..points.fitting import PointsFitter
    from ..points.outputs import SUFFIXES, write_outputs
    from ..surface.loading import load_surface

    chosen, fitter = selection(args), PointsFitter(args.refine, args.model, args.device)

    def job(path: Path, stem: str, source: dict[str, str]) -> str:
        result = fitter.fit(load_surface(path, chosen, whole=True))
        write_outputs(result, args.output, stem, source)
        remark(path, result.notes)
        return f"{len(result.points)} points, radii {result.radii.min():.3g} to {result.radii.max():.3g} mm"

    return for_each(args, SUFFIXES, job)
