"""`stats`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.options import (
    ClassifierOptions,
    ModelOptions,
    QuestionOptions,
    SampleOptions,
    variations_of,
)
from ..errors import InputError, counted
from ..options import OutputOptions
from ..report.statistics.options import FigureOptions
from .arguments import add_command, add_options, keywords
from .console import Console

if TYPE_CHECKING:
    from ..report.statistics.sections import Asked
    from ..study.finished.model import Study

DETAILS = """\
A formula names columns of the study's table. Rows of one subject, or of one family, are never taken
as independent. If the formula has the column that is classified, its other terms are the
classification's covariates too, unless --adjust is given. Open DIR/report.html first.

examples:
  skeletal-learning stats study --formula "group + age + sex" -o finding
  skeletal-learning stats study --formula "group * time + age" --test group:time -o decline
  skeletal-learning stats study --formula "diagnosis + age" --test "MCI minus control" -o early
  skeletal-learning stats study --formula "group + age" --correction tfce --where sex=f -o women
  skeletal-learning stats study --formula "group + age" --asymmetry -o one-sided
  skeletal-learning stats study --formula "group + age" --power 0.5 -o next-study
  skeletal-learning stats study --classify diagnosis --validate-by site -o elsewhere
  skeletal-learning stats study --classify diagnosis --adjust "age + C(site)" -o classes"""


def register(commands: Any) -> None:
    """Add the command."""
    summary = "find where a study's shapes differ between groups, or change over time"
    parser = add_command(commands, "stats", summary, DETAILS, run)
    parser.add_argument("study", type=Path, metavar="STUDY", help="a folder that `cohort` wrote")
    add_options(parser, "what to ask", QuestionOptions)
    add_options(parser, "how", ModelOptions, ClassifierOptions)
    add_options(parser, "the figures", FigureOptions)
    add_options(parser, "replacing files", OutputOptions)


def run(args: argparse.Namespace, console: Console) -> int:
    """Answer the questions, and save the answers."""
    return answer(args.study, args.output, keywords(args), console)


def answer(folder: Path, output: Path, options: Mapping[str, Any], console: Console) -> int:
    """The same, for the study in a folder."""
    from ..analysis import questions
    from ..report.statistics.folder import require_free, save_statistics
    from ..report.statistics.sections import sections
    from ..report.views import views
    from ..study.finished.model import each_study
    from ..study.folder.manifest import read_folder

    options = _completed(options)
    asked = QuestionOptions.of(options)
    study = read_folder(folder.absolute())
    overwrite = OutputOptions.of(options).overwrite
    require_free(output, [_asked(structure, options) for structure in each_study(study)], overwrite)
    drawing = FigureOptions.of(options)
    for structure in each_study(study) if drawing.views else ():
        views(structure, structure.data.mean_points, drawing.views)  # a mistake costs no waiting
    answers: list[Any] = []
    if asked.formula:
        answers.append(questions.analyse(study, asked.formula, **ModelOptions.of(options).record()))
    if asked.classify:
        answers.append(
            questions.classify(study, asked.classify, **ClassifierOptions.of(options).record())
        )
    if asked.reliability:
        answers.append(questions.reliability(study, **SampleOptions.of(options).record()))
    report = save_statistics(output, *answers, overwrite=overwrite, **drawing.record())
    for section in sections(answers):
        lead = f"{section.structure}: " if section.structure else ""
        for kind, result in section.answers.items():
            console.findings(result.findings, section.structure)
            reasons = Counter(result.sample.left_out.values())
            for reason, count in reasons.items():
                console.say(
                    f"{lead}{counted(count, 'case')} left out of the {kind}: {reason}", "note"
                )
            first, *others = result.lines()
            for line in [first, *(f"  {other}" for other in others)]:
                console.say(lead + line)
    console.say(f"open {output / report.name}")
    console.finished(folder=str(report.parent))
    return 0


def _completed(options: Mapping[str, Any]) -> Mapping[str, Any]:
    """With what goes without saying. An option of a question that is not asked is refused."""
    from ..analysis.formula import covariates_of

    if QuestionOptions.of(options) == QuestionOptions():
        if not options.get("asymmetry"):
            raise InputError("give --formula, --classify, --reliability or --asymmetry")
        options = {**options, "formula": "1"}
    asked = QuestionOptions.of(options)
    if options.get("test") and not asked.formula:
        raise InputError("a term can be tested only in a formula", "formula")
    if options.get("adjust") and not asked.classify:
        raise InputError(
            "only a classification is adjusted so; a model's covariates go in its formula", "adjust"
        )
    if options.get("validate_by") and not asked.classify:
        raise InputError("only a classification can be validated so", "classify")
    for name in ("carried", "power", "correction"):
        if options.get(name) not in (None, getattr(ModelOptions, name)) and not asked.formula:
            raise InputError(f"--{name} belongs to a model, so it needs a formula", "formula")
    if asked.formula and asked.classify and not options.get("adjust"):
        return {**options, "adjust": covariates_of(asked.formula, asked.classify)}
    return options


def _asked(study: Study, options: Mapping[str, Any]) -> Asked:
    from ..analysis.formula import what_is_tested
    from ..report.statistics.sections import Asked

    asked = QuestionOptions.of(options)
    model = ModelOptions.of(options)
    kinds = asked.formula, asked.classify, asked.reliability
    return Asked(
        structure=study.structure,
        study=study.folder,
        formula=asked.formula or None,
        term=what_is_tested(asked.formula, model.test) if asked.formula else None,
        classified=asked.classify or None,
        adjusted=ClassifierOptions.of(options).adjust,
        reliability=asked.reliability,
        tables=[model.table for kind in kinds if kind],
        variations=variations_of([model, ClassifierOptions.of(options)]),
    )
