"""`norms`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..norms.options import AssessOptions, ControlOptions, NormsOptions
from ..options import Options, OutputOptions
from ..roster.options import CaseOptions, TableOptions
from ..surface.selection import Selection
from .arguments import Once, add_command, add_options, keywords
from .console import Console

DETAILS = """\
The file holds the study's template and a model of its controls, and no person's ID, path or shape.
Give it to `assess`. A site that scans or segments differently should first recalibrate it with five
or more of its own controls; the input is then those scans or their table.

examples:
  skeletal-learning norms study --formula "age + sex" --controls group=control -o h.norms.npz
  skeletal-learning norms study --controls dx=CN --classify dx --where dx=CN,AD -o ad.norms.npz
  skeletal-learning norms ours.csv --recalibrate h.norms.npz --controls all -o ours.norms.npz"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "make one small file of what is usual among a study's controls"
    parser = add_command(commands, "norms", summary, DETAILS, run, file="FILE.norms.npz")
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="STUDY", help="a folder that `cohort` wrote"
    )
    add_options(parser, "making norms", NormsOptions, TableOptions)
    parser.add_argument(
        "--recalibrate", action=Once, metavar="FILE", help="move these norms to the local controls"
    )
    add_options(parser, "the local controls' scans", Selection, CaseOptions, AssessOptions)
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Make or recalibrate the norms, and save them."""
    from ..norms.file import require_free, save_norms
    from ..norms.making import make_norms
    from ..norms.recalibrating import recalibrate

    require_free(args.output, None, args.overwrite)
    if args.recalibrate:
        if args.output.exists() and args.output.samefile(args.recalibrate):
            raise InputError("the results would overwrite the input; choose another name", "output")
        options = _only(args, ControlOptions, Selection, CaseOptions, AssessOptions)
        norms = recalibrate(args.recalibrate, args.inputs, progress=console.progress, **options)
    elif len(args.inputs) > 1:
        raise InputError("norms are made from one study's folder")
    else:
        norms = make_norms(args.inputs[0], **_only(args, NormsOptions, TableOptions))
    path = save_norms(args.output, norms, args.overwrite)
    console.findings(norms.findings)
    console.say(norms.summary())
    console.say(f"wrote {args.output}")
    console.finished(path=str(path))
    return 0


def _only(args: argparse.Namespace, *groups: type[Options]) -> dict[str, Any]:
    """These groups' options. Any other that was given belongs to the command's other use."""
    used = {option.name for group in groups for option in group.declared().values()}
    for group in (NormsOptions, Selection, CaseOptions, AssessOptions):
        for option in group.declared().values():
            if option.name not in used and getattr(args, option.name) != option.default:
                use = "when norms are made" if args.recalibrate else "with --recalibrate"
                raise InputError(f"this option is used only {use}", option.name)
    return {name: value for name, value in keywords(args).items() if name in used}
