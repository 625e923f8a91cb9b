"""`cohort`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..roster.options import CaseOptions
from ..study.options import RunOptions, StudyOptions
from ..surface.selection import Selection
from .arguments import add_command, add_options, keywords
from .console import Console

DETAILS = """\
A table needs a path column, relative to the table, and may have id, label, segment, side, group,
subject, time, structure, exclude, labelling and any covariates. A folder may be laid out by
FreeSurfer, FastSurfer, SynthSeg, FIRST, BIDS, HippUnfold or TotalSegmentator. Check who is who with
--dry-run, and afterwards open DIR/report.html. After any stop, run the same command again and it
goes on. The exit code is 1 if any case failed.

examples:
  skeletal-learning cohort scans/ --label 1,2 -o study
  skeletal-learning cohort subjects.csv -o study
  skeletal-learning cohort femurs.csv --representation surface -o study
  skeletal-learning cohort freesurfer/ --structures hippocampus,amygdala --table people.tsv -o study
  skeletal-learning cohort "fs/{subject}_{session}/mri/aseg.mgz" --label 17 --dry-run -o study
  skeletal-learning cohort later.csv --reference study -o study-2"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "fit corresponding s-reps or surfaces to a whole study"
    parser = add_command(commands, "cohort", summary, DETAILS, run)
    kinds = "meshes, images, folders, patterns with fields, or one table"
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=kinds)
    add_options(parser, "choosing the objects", Selection, CaseOptions)
    add_options(parser, "the shapes and their correspondence", StudyOptions)
    add_options(parser, "running", RunOptions)
    parser.add_argument("--dry-run", action="store_true", help="show who is who, and fit nothing")


def run(args: argparse.Namespace, console: Console) -> int:
    """Run the study, or only show its roster."""
    command = show_roster if args.dry_run else run_study
    return command(args.inputs, args.output, keywords(args), console)


def show_roster(
    inputs: list[Path], output: Path, options: Mapping[str, Any], console: Console
) -> int:
    """Print the whole roster, as CSV."""
    from ..io.tables import table_text
    from ..study.run.running import draft_roster

    roster, path = draft_roster(inputs, Path(os.path.abspath(output)), options)
    console.say(table_text(roster.rows()).rstrip("\n"))
    console.say(f"roster: {roster.summary()}", "note")
    console.findings(roster.findings)
    if path:
        console.say(f"to mend a mistake, edit {path} and give it as the input", "note")
    return 0


def run_study(
    inputs: list[Path], output: Path, options: Mapping[str, Any], console: Console
) -> int:
    """The same, for these inputs."""
    from ..cohort import fit_cohort
    from ..study.finished.model import Studies, each_study

    whole = fit_cohort(inputs, output, progress=console.progress, **options)
    if isinstance(whole, Studies):
        console.findings(whole.findings)
    for study in each_study(whole):
        structure = study.structure
        lead = f"{structure}: " if structure else ""
        console.findings(study.findings, structure)
        for result in study.worst_first():
            if result.error:
                console.error(result.error, lead + result.case.id)
            elif result.verdict != "good":
                text = f"{lead}{result.case.id}: {result.reason}"
                console.say(text, "error" if result.verdict == "failed" else "warning")
        if study.why_chosen:
            console.say(lead + study.choice(), "note")
        left_out = sum(result.finished and not result.included for result in study.results)
        remark = f"; {left_out} left out of the statistics" if left_out else ""
        console.say(f"{lead}{len(study.results)} cases: {study.summary()}{remark}")
    console.say(f"open {output / 'report.html'}")
    console.finished(folder=str(whole.folder))
    return int(whole.count("failed") > 0)
