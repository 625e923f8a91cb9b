"""Running a study: fit each case, find the mean, refit from it, align, and write everything."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..io.overwriting import Protection, locked
from ..io.storage import PathLike
from ..options import takes
from ..parallel.executors import Workers, cluster_workers, core_count, local_workers
from ..parallel.threads import one_thread
from ..progress import Progress, silent
from ..srep.prediction import srep_network
from ..surface.selection import Selection
from .cases import named
from .continuity import Inheritance, continue_study, from_reference, require_still_finished
from .export.folder import StudyFolder
from .gathering import gather
from .inputs import Inputs
from .manifest import DamagedManifest, last_study
from .model import Study
from .options import RunOptions, StudyOptions
from .pipeline import Pipeline


@takes(Selection, StudyOptions, RunOptions)
def fit_cohort(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Study:
    """Fit corresponding s-reps to a whole study, and write its tables, files and report.

    A case that fails is a result, not an error. After any stop, the same call goes on from the fits
    that were finished.

    Args:
        inputs: Meshes, images and folders of them, or one table.
        output: The study's folder.
        progress: Called with the stage, the cases done, the cases in all, and a remark.
        **options: Those below. A table's own label, segment, threshold and part come first.

    Raises:
        InputError: A setting cannot be used, the table has mistakes, or the run would lose a
            finished case. The study in `output` is then as it was.
    """
    settings = StudyOptions.of(options)
    running = RunOptions.of(options)
    paths = list(map(Path, [inputs] if isinstance(inputs, (str, os.PathLike)) else inputs))
    folder = Path(os.path.abspath(output))
    finished = _finished_paths(folder)
    request = gather(paths, Selection.of(options), folder, finished)
    srep_network(settings.model, "cpu" if running.scheduler else settings.device)
    given = [*paths, *(case.path for case in request.cases), running.reference, settings.model]
    protection = Protection(given, running.overwrite)

    with locked(folder), one_thread():
        last = _last_study(folder, protection)
        files = Inputs(request.cases)
        inheritance = Inheritance()
        if running.reference:
            inheritance = from_reference(Path(running.reference), settings, files, protection)
        if last:
            continue_study(last, request, settings, files, inheritance, protection)
        kept_cases = {result.case.id: result.case for result in inheritance.kept.values()}
        cases = named(list((files.by_id | kept_cases).values()))
        study_folder = StudyFolder(folder, last)
        study_folder.require_free(cases, protection)

        with _workers(running, len(request.cases), progress) as workers:
            pipeline = Pipeline(folder, settings, files, workers, progress)
            study = pipeline.study(cases, inheritance)
        study = replace(study, findings=(*request.findings, *inheritance.findings))
        if last:
            require_still_finished(last, study.results, files, protection)
        study_folder.write(study, progress)
        pipeline.cache.keep_only(pipeline.keys_used)
    return study


def _last_study(folder: Path, protection: Protection) -> Study | None:
    try:
        return last_study(folder)
    except DamagedManifest as error:
        protection.require_consent(error.message)
        return None


def _finished_paths(folder: Path) -> set[Path]:
    last = _last_study(folder, Protection(overwrite=True))
    return {result.case.path for result in last.results if result.finished} if last else set()


def _workers(
    running: RunOptions, cases: int, progress: Progress
) -> AbstractContextManager[Workers]:
    if running.scheduler:
        return cluster_workers(running.scheduler, running.time_limit, progress)
    return local_workers(min(running.jobs or core_count(), cases), running.time_limit)
