"""`demo`."""

from __future__ import annotations

import argparse
from typing import Any

from ..options import OutputOptions
from ..results import KINDS
from ..surface.selection import Selection
from . import fit
from .arguments import add_command, add_options
from .console import Console
from .inputs import source_of

NAME = "built-in-shape"


def register(commands: Any) -> None:
    """Add the command."""
    summary = "fit an s-rep to a built-in shape"
    parser = add_command(
        commands, "demo", summary, "Open the .vtk files in 3D Slicer.", run, "demo"
    )
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Write the built-in shape, and fit it as `fit` would."""
    from ..io.mesh_files import write_polydata
    from ..io.overwriting import Protection, ResultFiles
    from ..sample import sample_shape

    path = args.output.absolute() / f"{NAME}.vtk"
    fitted = KINDS["srep"].files(args.output, NAME, source_of(path, Selection()))
    files = ResultFiles([path, *fitted.paths], fitted.report, fitted.source)
    files.require_free(Protection(overwrite=args.overwrite))
    with files.writing({"unfinished": True}):
        write_polydata(path, sample_shape())
    return fit.run(argparse.Namespace(**vars(args), inputs=[path]), console)
