"""The command lines behind a study's statistics and the sample study."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import slicer

from skeletal_learning import Study, formula_of
from skeletal_learning.analysis.options import (
    ClassifierOptions,
    ModelOptions,
    QuestionOptions,
    variations_of,
)
from skeletal_learning.errors import counted
from skeletal_learning.io.names import safe_name
from skeletal_learning.norms.options import NORMS_SUFFIX, NormsOptions
from skeletal_learning.roster.options import TableOptions

from .review import Review


def statistics_arguments(review: Review, formula: str, **options: Any) -> list[str]:
    """Each question has a folder of its own, under the study's. `classify` may be an option."""
    classify = options.pop("classify", None)
    classifier = ClassifierOptions(
        adjust=options.pop("adjust", None), validate_by=options.pop("validate_by", None)
    )
    model = ModelOptions(**options)
    formula = formula.strip() or ("1" if model.asymmetry else formula_of(filter(None, [classify])))
    parts = [
        f"{model.test} in {formula}" if model.test else formula,
        *variations_of([model, classifier]),
    ]
    output = (
        review.folder
        / "statistics"
        / safe_name(", ".join([*parts, *[f"classify={classify}"] * bool(classify)]))
    )
    groups = QuestionOptions(formula, classify), model, classifier
    return [
        "stats",
        str(review.folder),
        f"--output={output}",
        *(word for group in groups for word in group.arguments()),
    ]


def norms_arguments(study: Study, **options: Any) -> list[str]:
    """The file goes under the study's folder, and is named by its controls and its formula."""
    settings = NormsOptions.of(options)
    name = safe_name(f"{','.join(settings.controls)} by {settings.formula}")
    output = study.folder / "norms" / f"{name}{NORMS_SUFFIX}"
    given = *settings.arguments(), *TableOptions.of(options).arguments()
    return ["norms", str(study.folder), f"--output={output}", *given]


def pending_words(review: Review) -> str:
    """That some decisions are not yet in the study's results; empty if all are."""
    count = len(review.pending())
    if not count:
        return ""
    return f"{counted(count, 'decision')} will count only once the study is run again"


def sample_folder() -> Path:
    """Where the sample study goes, unless another place is given."""
    return Path(slicer.app.temporaryPath, "SkeletalLearning-sample")


def sample_arguments(folder: Path) -> list[str]:
    """These make scans/, study/ and finding/ in the folder."""
    return ["demo", "--study", f"--output={folder}"]
