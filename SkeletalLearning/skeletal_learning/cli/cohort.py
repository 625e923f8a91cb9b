"""`cohort`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..study.options import RunOptions, StudyOptions
from ..surface.selection import Selection
from .arguments import add_command, add_options, keywords
from .console import Console

DETAILS = """\
A table needs a path column, relative to the table, and may have id, label, segment, side, group and
any covariates. Open DIR/report.html first; measures.csv and thickness.csv have a row for each case,
and slicersalt/ has the input files of SlicerSALT's statistics modules. After any stop, run the same
command again and it goes on. The exit code is 1 if any case failed.

examples:
  skeletal-learning cohort scans/ --label 1,2 -o study
  skeletal-learning cohort subjects.csv -o study
  skeletal-learning cohort later.csv --reference study -o study-2"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "fit corresponding s-reps to a whole study"
    parser = add_command(commands, "cohort", summary, DETAILS, run)
    kinds = "meshes, images, folders, or one table"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=kinds)
    add_options(parser, "choosing the object", Selection)
    add_options(parser, "the s-reps and their correspondence", StudyOptions)
    add_options(parser, "running", RunOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Run the study."""
    from ..study.running import fit_cohort

    study = fit_cohort(args.inputs, args.output, progress=console.progress, **keywords(args))
    console.findings(study.findings)
    for result in study.worst_first():
        if result.error:
            console.error(result.error, result.case.id)
        elif result.verdict != "good":
            text = f"{result.case.id}: {result.reason}"
            console.say(text, "error" if result.verdict == "failed" else "warning")
    console.say(f"{len(study.results)} cases: {study.summary()}")
    console.say(f"open {args.output / 'report.html'}")
    console.finished(folder=str(study.folder))
    return int(study.count("failed") > 0)
