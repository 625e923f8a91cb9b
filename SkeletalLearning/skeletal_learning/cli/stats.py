"""`stats`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, counted
from ..options import OutputOptions
from ..study.analysis.options import InferenceOptions, ModelOptions, QuestionOptions, TableOptions
from .arguments import add_command, add_options, keywords
from .console import Console

if TYPE_CHECKING:
    from ..study.analysis.export.asked import Asked
    from ..study.model import Study

DETAILS = """\
A formula names columns of the study's table. Rows of one subject are never taken as independent.
Open DIR/report.html first.

examples:
  skeletal-learning stats study --formula "group + age + sex" -o finding
  skeletal-learning stats study --formula "group * time + age" --test group:time -o decline
  skeletal-learning stats study --formula side -o asymmetry
  skeletal-learning stats study --classify diagnosis --table participants.tsv -o classes"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "find where a study's shapes differ between groups, or change over time"
    parser = add_command(commands, "stats", summary, DETAILS, run)
    parser.add_argument("study", type=Path, metavar="STUDY", help="a folder that `cohort` wrote")
    add_options(parser, "what to ask", QuestionOptions)
    add_options(parser, "how", ModelOptions)
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Answer the questions, and save the answers."""
    return answer(args.study, args.output, keywords(args), console)


def answer(folder: Path, output: Path, options: Mapping[str, Any], console: Console) -> int:
    """The same, for the study in a folder."""
    from ..study.analysis import questions
    from ..study.analysis.export.folder import free_files, save_statistics
    from ..study.analysis.export.sections import sections
    from ..study.manifest import read_folder
    from ..study.model import by_structure

    asked = QuestionOptions.of(options)
    if asked == QuestionOptions():
        raise InputError("give --formula, --classify or --reliability")
    if options.get("test") and not asked.formula:
        raise InputError("a term can be tested only in a formula", "formula")
    study = read_folder(folder.absolute())
    overwrite = OutputOptions.of(options).overwrite
    free_files(output, [_asked(own, options) for own in by_structure(study).values()], overwrite)
    answers: list[Any] = []
    if asked.formula:
        answers.append(questions.analyse(study, asked.formula, **ModelOptions.of(options).record()))
    if asked.classify:
        answers.append(
            questions.classify(study, asked.classify, **InferenceOptions.of(options).record())
        )
    if asked.reliability:
        answers.append(questions.reliability(study, **TableOptions.of(options).record()))
    report = save_statistics(output, *answers, overwrite=overwrite)
    for section in sections(answers):
        lead = f"{section.structure}: " if section.structure else ""
        for kind, found in section.answers.items():
            console.findings(found.findings, section.structure)
            reasons = Counter(found.sample.left_out.values())
            for reason, count in reasons.items():
                console.say(
                    f"{lead}{counted(count, 'case')} left out of the {kind}: {reason}", "note"
                )
            console.say(lead + found.summary())
    console.say(f"open {output / report.name}")
    console.finished(folder=str(report.parent))
    return 0


def _asked(study: Study, options: Mapping[str, Any]) -> Asked:
    from ..study.analysis.export.asked import Asked
    from ..study.analysis.formula import tested_term

    asked = QuestionOptions.of(options)
    model = ModelOptions.of(options)
    kinds = asked.formula, asked.classify, asked.reliability
    return Asked(
        structure=study.structure,
        study=study.folder,
        formula=asked.formula or None,
        term=tested_term(asked.formula, model.test) if asked.formula else None,
        classified=asked.classify or None,
        reliability=asked.reliability,
        tables=[model.table for kind in kinds if kind],
    )
