"""A whole study, from its inputs to its folder and its report."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from .io.folders import Inputs, as_paths
from .io.storage import PathLike
from .options import takes
from .progress import Progress, silent
from .report.study import REPORTS
from .roster.gathering import Roster
from .roster.options import CaseOptions
from .study.finished.model import Studies, Study
from .study.options import RunOptions, StudyOptions
from .study.run.running import draft_roster, run_study
from .surface.selection import Selection


@takes(Selection, CaseOptions, StudyOptions, RunOptions)
def fit_cohort(
    inputs: Inputs,
    output: PathLike,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Study | Studies:
    """Fit corresponding s-reps or surfaces to a study, and write its tables, files and report.

    A case that fails is a result, not an error. After any stop, the same call goes on from the fits
    that were finished.

    Args:
        inputs: Meshes, images, folders and patterns, or one table.
        output: The study's folder.
        progress: Called with the stage, the cases done, the cases in all, and a remark.
        **options: Those below. A table's own label, segment, threshold and part come first.

    Returns:
        The study or, where the cases have structures, each structure's by its name.

    Raises:
        InputError: A setting cannot be used, the table has mistakes, or the run would lose a
            finished case. The study in `output` is then as it was.
    """
    return run_study(as_paths(inputs), Path(os.path.abspath(output)), options, REPORTS, progress)


@takes(Selection, CaseOptions, StudyOptions, RunOptions)
def read_roster(inputs: Inputs, output: PathLike, **options: Any) -> Roster:
    """Who is who in the study that `fit_cohort` would make of the same arguments.

    Nothing is fitted. If `output` holds no study yet, the roster is written there as roster.csv.

    Raises:
        InputError: The inputs or the tables have mistakes, or could mean two things.
    """
    return draft_roster(as_paths(inputs), Path(os.path.abspath(output)), options)[0]
