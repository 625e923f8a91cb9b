"""`points`."""

from __future__ import annotations

import argparse
from typing import Any

from ..network.options import NetworkOptions
from .arguments import add_command, add_options
from .console import Console
from .inputs import add_inputs, fit_each

DETAILS = """\
For each input it writes STEM.points.vtk, with the point arrays Radius and Spoke; STEM.spheres.vtk,
the surface rebuilt from the spheres; and STEM.points.json. The shape may have any topology. The
points do not correspond between shapes: for statistics, use `cohort`."""


def register(commands: Any) -> None:
    """Add the command."""
    parser = add_command(commands, "points", "find skeletal points, radii and spokes", DETAILS, run)
    add_inputs(parser)
    add_options(parser, "the network", NetworkOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Fit each input."""
    from ..points.fitting import PointsFitter
    from ..surface.loading import load_surface

    fitter = PointsFitter(NetworkOptions.of(vars(args)))
    return fit_each(
        args,
        console,
        "points",
        lambda path, selection: fitter.fit(load_surface(path, selection, whole=True)),
    )
