"""`demo`."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import Any

from ..options import SWITCH, OutputOptions, option
from ..results import KINDS
from ..surface.selection import Selection
from . import cohort, fit, stats
from .arguments import add_command, add_options
from .console import Console
from .inputs import source_of

NAME = "built-in-shape"
DETAILS = """\
Open the .vtk files in 3D Slicer. With --study, DIR gets scans/, study/ and finding/; open
DIR/finding/report.html."""


@dataclass(frozen=True)
class DemoOptions(OutputOptions):
    """Which demonstration."""

    study: bool = option(
        "study",
        False,
        SWITCH,
        "generate scans with a planted thinning, and go through to the figure",
    )


def register(commands: Any) -> None:
    """Add the command."""
    summary = "fit an s-rep to a built-in shape, or run a whole study"
    parser = add_command(commands, "demo", summary, DETAILS, run, "demo")
    add_options(parser, "options", DemoOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Run the one that was asked for."""
    return _whole_study(args, console) if args.study else _one_shape(args, console)


def _one_shape(args: argparse.Namespace, console: Console) -> int:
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


def _whole_study(args: argparse.Namespace, console: Console) -> int:
    from ..io.images import write_mask
    from ..io.overwriting import Protection, ResultFiles
    from ..io.tables import write_table
    from ..sample import sample_scans

    folder = args.output / "scans"
    table = folder / "participants.csv"
    scans = {f"{scan.row['subject']}.nii.gz": scan for scan in sample_scans()}
    files = ResultFiles(
        [table, *(folder / name for name in scans)], folder / "generated.json", {"source": "demo"}
    )
    files.require_free(Protection(overwrite=args.overwrite))
    with files.writing({}):
        for name, scan in scans.items():
            write_mask(folder / name, scan.mask, scan.matrix)
        rows = [{"path": name, **scan.row} for name, scan in scans.items()]
        write_table(table, [list(rows[0]), *(list(row.values()) for row in rows)])
    replacing = {"overwrite": args.overwrite}
    status = cohort.run_study([table], args.output / "study", replacing, console)
    asked = {"formula": "group + age", "classify": "group", **replacing}
    return stats.answer(args.output / "study", args.output / "finding", asked, console) or status
