"""`cohort`."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from ..defaults import CASE_TIME_LIMIT
from .console import ProgressLines, complain
from .fit import add_fit_options
from .inputs import add_selection
from .options import add_command, add_output, positive

DETAILS = """\
A table needs a path column, relative to the table, and may have id, label, segment, side, group and
any covariates. Open DIR/report.html first; measures.csv and thickness.csv have a row for each case,
and slicersalt/ has the input files of SlicerSALT's statistics modules. After any stop, run the same
command again and it goes on. The exit code is 1 if any case failed.

examples:
  skeletal-learning cohort scans/ --label 1,2 -o study
  skeletal-learning cohort subjects.csv -o study
  skeletal-learning cohort later.csv --reference study -o study-2"""
OPTIONS = "label segment threshold part lines steps refine refit scale reference model device jobs time_limit scheduler"


def add_commands(commands: Any) -> None:
    """Register `cohort`."""
    parser = add_command(
        commands, "cohort", "fit corresponding s-reps to a whole study", DETAILS, run
    )
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="meshes, images, folders, or one CSV table",
    )
    add_output(parser)
    add_selection(parser)
    add_fit_options(parser, device="cpu")
    group = parser.add_argument_group("correspondence")
    group.add_argument(
        "--reference",
        type=Path,
        help="a finished study to add these cases to, or an s-rep to use as the mean",
    )
    group.add_argument(
        "--no-refit",
        dest="refit",
        action="store_false",
        help="do not fit again from the cohort's mean",
    )
    group.add_argument("--scale", action="store_true", help="remove size in alignment")
    group = parser.add_argument_group("running")
    group.add_argument(
        "--jobs", type=positive, metavar="N", help="worker processes (default: one for each core)"
    )
    group.add_argument(
        "--time-limit",
        type=float,
        default=CASE_TIME_LIMIT,
        metavar="SECONDS",
        help="for one fit (default: %(default)s)",
    )
    group.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, which must see the same files",
    )


def run(args: argparse.Namespace) -> int:
    """Run the study."""
    from ..srep.quality import FAILED, GOOD
    from ..study.running import fit_cohort

    study = fit_cohort(
        args.inputs,
        args.output,
        progress=ProgressLines(),
        **{name: getattr(args, name) for name in OPTIONS.split()},
    )
    for result in study.worst_first():
        if result.verdict != GOOD:
            complain(
                f"{result.case.id}: {result.reason}",
                "error" if result.verdict == FAILED else "warning",
            )
    print(f"{len(study.results)} cases: {study.summary()}\nopen {args.output / 'report.html'}")
    return int(study.count(FAILED) > 0)
