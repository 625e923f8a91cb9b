"""`demo`."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..options import SWITCH, OutputOptions, option
from ..results import KINDS
from ..surface.selection import Selection
from . import cohort, fit, stats
from .arguments import add_command, add_options
from .console import Console
from .inputs import source_of

if TYPE_CHECKING:
    from ..sample import SampleScan

NAME = "built-in-shape"
DETAILS = """\
Open the .vtk files in 3D Slicer. With --study, DIR gets scans/, study/ and finding/; open
DIR/finding/report.html. With --bones, DIR gets the scans, their table and landmarks."""


@dataclass(frozen=True)
class DemoOptions(OutputOptions):
    """Which demonstration."""

    study: bool = option(
        "study",
        False,
        SWITCH,
        "generate scans with a planted thinning, and go through to the figure",
    )
    bones: bool = option(
        "bones", False, SWITCH, "generate scans of a bone with a handle, and landmarks on the first"
    )


def register(commands: Any) -> None:
    """Add the command."""
    summary = "fit an s-rep to a built-in shape, run a whole study, or generate scans of a bone"
    parser = add_command(commands, "demo", summary, DETAILS, run, "demo")
    add_options(parser, "options", DemoOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Run the one that was asked for."""
    if args.bones and args.study:
        raise InputError("give --bones or --study, and not both")
    if args.bones:
        return _bones(args, console)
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


def _write_scans(
    folder: Path, scans: Iterable[SampleScan], source: str, overwrite: bool, *others: Path
) -> Path:
    """Write them and their table, which is returned. The `others` are the caller's to write."""
    from ..io.images import write_mask
    from ..io.overwriting import Protection, ResultFiles
    from ..io.tables import write_table

    table = folder / "participants.csv"
    named = {f"{scan.row['subject']}.nii.gz": scan for scan in scans}
    paths = [table, *others, *(folder / name for name in named)]
    files = ResultFiles(paths, folder / "generated.json", {"source": source})
    files.require_free(Protection(overwrite=overwrite))
    with files.writing({}):
        for name, scan in named.items():
            write_mask(folder / name, scan.mask, scan.matrix)
        rows = [{"path": name, **scan.row} for name, scan in named.items()]
        write_table(table, [list(rows[0]), *(list(row.values()) for row in rows)])
    return table


def _bones(args: argparse.Namespace, console: Console) -> int:
    from ..io.markups import write_landmarks
    from ..sample_bone import LANDMARKS, sample_bones

    bones = list(sample_bones())
    landmarks = args.output / "landmarks.mrk.json"
    scans = (bone.scan(row) for bone, row in bones)
    table = _write_scans(args.output, scans, "demo of bones", args.overwrite, landmarks)
    write_landmarks(landmarks, LANDMARKS._replace(points=bones[0][0].placed(LANDMARKS.points)))
    console.say(f"wrote {len(bones)} scans, which {table} lists, and {landmarks} for the first")
    return 0


def _whole_study(args: argparse.Namespace, console: Console) -> int:
    from ..sample import sample_scans

    table = _write_scans(args.output / "scans", sample_scans(), "demo", args.overwrite)
    replacing = {"overwrite": args.overwrite}
    status = cohort.run_study([table], args.output / "study", replacing, console)
    asked = {"formula": "group + age", "classify": "group", **replacing}
    return stats.answer(args.output / "study", args.output / "finding", asked, console) or status
