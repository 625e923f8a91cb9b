"""`rbf`."""

from __future__ import annotations

import argparse
from typing import Any

from ..rbf.options import RbfOptions
from .arguments import add_command, add_options
from .console import Console
from .inputs import add_inputs, fit_each

DETAILS = """\
For each input it writes STEM.rbf.npz, the function; STEM.rbf.vtk, its surface; and STEM.rbf.json,
the error reached. The shape may have several parts, handles, cavities and holes, or be a bare point
cloud.

examples:
  skeletal-learning rbf liver.nii.gz -o results
  skeletal-learning rbf liver.obj --tolerance 0.5 --spacing 2 -o results"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "describe each shape by a small smooth function"
    parser = add_command(commands, "rbf", summary, DETAILS, run)
    add_inputs(parser)
    add_options(parser, "the function and its mesh", RbfOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Fit each input."""
    from ..rbf.fitting import RbfFitter
    from ..surface.loading import load_surface

    fitter = RbfFitter(RbfOptions.of(vars(args)))
    return fit_each(
        args,
        console,
        "rbf",
        lambda path, selection: fitter.fit(load_surface(path, selection, whole=True, bare=True)),
    )
