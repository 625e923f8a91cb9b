"""The command lines behind a study's statistics and the sample study."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import slicer

from skeletal_learning.analysis.options import ModelOptions, QuestionOptions
from skeletal_learning.errors import counted
from skeletal_learning.io.names import safe_name

from .review import Review


def statistics_arguments(review: Review, formula: str, **options: Any) -> list[str]:
    """Each question has a folder of its own, under the study's."""
    model = ModelOptions(**options)
    name = safe_name(f"{model.test} in {formula}" if model.test else formula)
    output = review.folder / "statistics" / name
    asked = [*QuestionOptions(formula=formula).arguments(), *model.arguments()]
    return ["stats", str(review.folder), f"--output={output}", *asked]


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
