"""`assess`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..norms.options import AssessOptions
from ..options import OutputOptions
from ..roster.options import CaseOptions
from ..surface.selection import Selection
from .arguments import Once, add_command, add_options, keywords
from .console import Console

MOST_LINES = 10  # of results; the table has those of more cases
DETAILS = """\
The scans are named as for `cohort`, and need the columns of the norms' formula. DIR gets
assessment.csv, and for each case a page to print and a mesh with its maps. It is for research, and
not for clinical decisions. The exit code is 1 if any case could not be assessed.

examples:
  skeletal-learning assess new.csv --norms h.norms.npz -o assessed
  skeletal-learning assess s1.vtk --person age=63,sex=f,side=left --norms h.norms.npz -o one"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "say whether a new person's shape is unusual, and where"
    parser = add_command(commands, "assess", summary, DETAILS, run)
    kinds = "meshes, images, folders, patterns with fields, or one table"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=kinds)
    parser.add_argument(
        "--norms", action=Once, required=True, metavar="FILE", help="a file that `norms` wrote"
    )
    add_options(parser, "choosing the objects", Selection, CaseOptions)
    add_options(parser, "fitting them", AssessOptions)
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Assess the scans, and save the results."""
    from ..norms.assessing import assess
    from ..report.assessment.folder import save_assessment

    options = keywords(args)
    overwrite = options.pop("overwrite")
    assessment = assess(args.inputs, args.norms, progress=console.progress, **options)
    report = save_assessment(args.output, assessment, overwrite)
    console.findings(assessment.findings)
    for case_id, case in assessment.cases.items():
        console.findings(case.findings, case_id)
        if case.why_not or len(assessment.cases) <= MOST_LINES:
            console.say(
                f"{case_id}: {assessment.line(case)}", "error" if case.why_not else "result"
            )
    console.say(f"{assessment.summary()}, for research and not for clinical decisions")
    console.say(f"open {args.output / report.name}")
    console.finished(folder=str(report.parent))
    return int(any(case.why_not for case in assessment.cases.values()))
